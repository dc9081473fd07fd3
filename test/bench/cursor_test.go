//go:build e2e

package bench

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/proxy"
)

// BenchmarkCursor has an API server that is too slow to list 40,000 pods in one sweep. Each ping goes to a new
// replica, and etcd is compacted before it, so that the token of the sweep before has expired.
func BenchmarkCursor(b *testing.B) {
	const pageDelay = 8 * time.Second
	s := newStage(b, policy.Enforce)
	healthy := barePod("web", running)
	healthy.old = true
	s.multiply(b, healthy, 40_000)

	slow := proxy.Start(b, s.account)
	slow.Intercept(func(r *proxy.Request, forward proxy.Forward) (*http.Response, error) {
		if strings.HasSuffix(r.Path, "/pods") && r.Query.Has("continue") {
			time.Sleep(pageDelay)
		}
		return forward()
	})
	s.account, s.beforePing = slow.Config(), compactEtcd
	for _, name := range []string{"a-first", "z-last"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				pings := s.pingUntilFailed(b, name, s.fill(b, stuckJob(name))[0])
				require.Greater(b, pings, 1, "no cursor was needed")
			}
		})
	}
}

// compactEtcd drops every revision but the newest, as the API server has etcd do every five minutes.
func compactEtcd(b *testing.B) {
	var status struct {
		Header struct{ Revision string }
	}
	require.NoError(b, json.Unmarshal(postToEtcd(b, "/v3/maintenance/status", []byte("{}")), &status))
	postToEtcd(b, "/v3/kv/compaction", []byte(`{"revision":`+status.Header.Revision+`}`))
}
