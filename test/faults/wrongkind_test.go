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

func TestAListOfTheWrongKindIsNoAnswer(t *testing.T) {
	t.Parallel()
	s := newStage(t, jobWithoutClaim("stuck"), jobWithoutClaim("twin"))
	s.awaitDue()
	f := s.start()
	s.spoil(once(is("GET events")), func(r *proxy.Request, forward proxy.Forward) (*http.Response, error) {
		r.HTTP.URL.Path = strings.TrimSuffix(r.Path, "events") + "pods"
		return forward()
	})
	f.Ping(s.namespace)

	sweeps := f.Lines("Sweep ended")
	require.NotEmpty(t, sweeps)
	assert.Empty(t, sweeps[0].Namespaces, "it must not pass for a namespace without Events")
	assert.Empty(t, f.Lines("Recovered from a panic"))
	s.finish(f)
}
