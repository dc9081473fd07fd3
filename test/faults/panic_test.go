//go:build e2e

package faults

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/test/proxy"
)

// No object that an API server accepts is known to make unstick panic. A list of the wrong kind
// does, in the judging of the first pod that needs its Events.
func TestAPanicOverOneObjectDoesNotStopASweep(t *testing.T) {
	t.Parallel()
	s := newStage(t, jobWithoutClaim("stuck"), jobWithoutClaim("twin"))
	s.awaitDue()
	f := s.start()
	s.spoil(once(is("GET events")), func(r *proxy.Request, forward proxy.Forward) (*http.Response, error) {
		r.HTTP.URL.Path = strings.TrimSuffix(r.Path, "events") + "pods"
		return forward()
	})
	f.Ping(s.namespace)

	panics := f.Lines("Recovered from a panic")
	require.Len(t, panics, 1)
	for _, w := range s.stuck {
		if !strings.Contains(panics[0].Object, w.name) {
			assert.Contains(t, s.actions(), w.remedy[0], "the same sweep goes on")
		}
	}
	s.finish(f)
}
