//go:build e2e

package bench

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/kube"
)

// call is a request of unstick's ServiceAccount, as the API server's audit log has it.
type call struct {
	Verb     string
	URI      string                          `json:"requestURI"`
	Object   struct{ Resource, Name string } `json:"objectRef"`
	Received time.Time                       `json:"requestReceivedTimestamp"`
}

func (c call) is(verb string, kind kube.Kind) bool {
	return c.Verb == verb && c.Object.Resource == kind.Resource
}

type calls []call

func (all calls) where(match func(call) bool) calls {
	return slices.DeleteFunc(slices.Clone(all), func(c call) bool { return !match(c) })
}

func (all calls) count(verb string, kind kube.Kind) int {
	return len(all.where(func(c call) bool { return c.is(verb, kind) }))
}

// audit returns the calls that some work makes, in order. Unlike a proxy, the log slows nothing down.
func (s *stage) audit(b *testing.B, work func()) calls {
	b.Helper()
	log, err := os.Open(filepath.Join(filepath.Dir(os.Getenv("KUBECONFIG")), "audit.log"))
	require.NoError(b, err, "calls are counted in the audit log of test/lab/cluster")
	defer log.Close()
	_, err = log.Seek(0, io.SeekEnd)
	require.NoError(b, err)
	began := time.Now()
	work()

	// A line is written after its answer. That of one more request shows that the log has caught up.
	const marker = "end-of-audit-"
	last := marker + strings.ToLower(rand.Text())
	_ = newClient(b, s.account, "bench").Get().AbsPath(pathOf(kube.Pods, s.namespace), last).Do(b.Context()) // There is no such pod.
	var written bytes.Buffer
	s.For(b).Eventually(patience, "the audit log", func() bool {
		_, err := written.ReadFrom(log)
		require.NoError(b, err)
		return bytes.Contains(written.Bytes(), []byte(last)) && bytes.HasSuffix(written.Bytes(), []byte("\n"))
	})
	var all calls
	// The first line may be the end of one that was being written.
	for i, line := range slices.Collect(bytes.Lines(written.Bytes())) {
		var c call
		if err := json.Unmarshal(line, &c); i > 0 {
			require.NoError(b, err)
		}
		if c.Received.After(began) && !strings.HasPrefix(c.Object.Name, marker) {
			all = append(all, c)
		}
	}
	slices.SortFunc(all, func(a, b call) int { return a.Received.Compare(b.Received) })
	return all
}
