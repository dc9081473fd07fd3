//go:build e2e

package faults

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

var watches = []string{"GET pods?watch", "GET events?watch", "GET jobs?watch"}

// watch starts a function that feeds itself, and waits until its first sweep is over.
func (s *stage) watch(sweepEvery string) *lab.Function {
	s.t.Helper()
	f := s.start("--watch", "-n", s.namespace, "--sweep-every", sweepEvery)
	s.awaitWatches(0, http.StatusOK)
	f.Ping(s.namespace)
	return f
}

// awaitWatches waits until each kind's watch has had this answer, in a request after the first few.
func (s *stage) awaitWatches(after, status int) {
	s.t.Helper()
	for _, watch := range watches {
		s.Eventually(patience, fmt.Sprintf("%s to get %d", watch, status), func() bool {
			return slices.ContainsFunc(s.proxy.Requests()[after:], func(r proxy.Record) bool {
				return describe(&r.Request) == watch && r.Status == status && (status != http.StatusOK || r.Upstream == status)
			})
		})
	}
}

// breakWatches cuts the connection and refuses every new watch.
func (s *stage) breakWatches() {
	s.t.Helper()
	s.spoil(is(watches...), refuse(apierrors.NewInternalError(errors.New("the watch cache is restarting")), ""))
	s.proxy.Disconnect()
	s.awaitWatches(0, http.StatusInternalServerError)
}

func TestABrokenWatchResumesWhereItStopped(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	f := s.watch("1h")
	s.breakWatches()
	// The scheduler complains once, so only the changes of the gap can lead to this Job.
	missed := jobWithoutClaim("missed")
	s.add(missed)
	s.awaitDue()
	require.Empty(t, s.actions())

	s.proxy.Intercept(nil)
	s.Eventually(patience, "the watch alone to resolve the Job", func() bool { return missed.resolved(s) })
	s.finish(f)
}

func TestAnExpiredWatchStartsAfreshAndASweepFillsTheGap(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	f := s.watch("1h")
	s.breakWatches()
	s.add(jobWithoutClaim("missed"))
	s.awaitDue()

	old := map[string]string{}
	for _, r := range s.seen(is(watches...)) {
		old[describe(&r.Request)] = r.Query.Get("resourceVersion")
	}
	tooOld := func(r *proxy.Request) bool {
		return r.IsWatch() && r.Query.Get("resourceVersion") == old[describe(r)]
	}
	before := len(s.proxy.Requests())
	// An API server accepts such a watch, and then sends the error as its only event.
	fired := s.spoil(tooOld, func(*proxy.Request, proxy.Forward) (*http.Response, error) {
		status := statusJSON(apierrors.NewResourceExpired("too old resource version"))
		return answer(http.StatusOK, runtime.ContentTypeJSON, fmt.Appendf(nil, `{"type":"ERROR","object":%s}`, status)), nil
	})
	s.awaitWatches(before, http.StatusOK)
	require.Equal(t, len(watches), fired(), "each watch expires once")

	// The Job controller repeats its complaint, so a hint comes after the grace.
	later := jobWithoutAccount("later")
	s.add(later)
	s.Eventually(patience, "the new watch alone to resolve a Job", func() bool { return later.resolved(s) })
	s.finish(f)
}

func TestAForbiddenWatchComesBackWithItsPermission(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	f := s.watch("2s")
	s.withdraw("unstick-observe", "watch")
	s.proxy.Disconnect()
	s.Eventually(patience, "a watch to be forbidden", func() bool { return s.answered(is(watches...), http.StatusForbidden) })
	missed := jobWithoutClaim("missed")
	s.add(missed)
	s.awaitDue()
	require.Empty(t, s.actions())

	before := len(s.proxy.Requests())
	s.Enrol(s.namespace, policy.Enforce)
	s.awaitWatches(before, http.StatusOK)
	s.Eventually(patience, "the function to resolve the Job unasked", func() bool { return missed.resolved(s) })
	s.finish(f)
}
