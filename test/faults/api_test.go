//go:build e2e

package faults

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

// stepsOfFailJob is every request on which a sweep's fail-job of jobWithoutClaim("stuck") rests:
// the lists, the second reading, the reservations, the last look at the pods, and the write.
var stepsOfFailJob = []string{
	"GET namespace", "GET pods", "GET jobs", "GET events", "GET persistentvolumeclaims",
	"GET pods/stuck-*", "GET jobs/stuck", "GET events?fieldSelector", "GET persistentvolumeclaims/stuck",
	"GET leases/unstick-budget", "GET leases/unstick-cluster", reserve, share, "GET pods?labelSelector", "PATCH jobs/stuck/status",
}

func TestARemedyWaitsWhileAnyOfItsRequestsFails(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault proxy.Interceptor
		flags []string
	}{
		"429 beyond every retry": {fault: refuse(apierrors.NewTooManyRequests("too many requests", 0), "0")},
		"500":                    {fault: refuse(apierrors.NewInternalError(errors.New("etcdserver: leader changed")), "")},
		"504":                    {fault: refuse(apierrors.NewTimeoutError("the request did not complete", 0), "")},
		"no answer":              {fault: hang, flags: []string{"--request-timeout", "1s"}},
		"cut connection":         {fault: cut},
		"404 from a gateway": {fault: func(*proxy.Request, proxy.Forward) (*http.Response, error) {
			return answer(http.StatusNotFound, "text/plain", []byte("no route")), nil
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, jobWithoutClaim("stuck"))
			s.awaitDue()
			f := s.start(c.flags...)
			for _, step := range stepsOfFailJob {
				fired := s.spoil(is(step), c.fault)
				s.sweepUntil(f, step, func() bool { return fired() > 0 })
				require.Empty(t, s.actions(), "unstick acted although %s failed", step)
			}
			s.finish(f)
		})
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	t.Parallel()
	s := newStage(t, jobWithoutClaim("stuck"))
	s.awaitDue()
	f := s.start()
	steps := []string{"GET pods", reserve, "PATCH jobs/stuck/status"}
	fired := s.spoil(once(is(steps...)), refuse(apierrors.NewTooManyRequests("too many requests", 1), "1"))
	f.Ping(s.namespace)

	require.Equal(t, len(steps), fired())
	for _, step := range steps {
		tries := s.seen(is(step))
		require.Len(t, tries, 2, "one sweep tries %s again", step)
		assert.GreaterOrEqual(t, tries[1].Arrived.Sub(tries[0].Arrived), time.Second, step)
	}
	s.finish(f)
}

func TestASweepGivesUpOnASilentAPIServer(t *testing.T) {
	t.Parallel()
	s := newStage(t, jobWithoutClaim("stuck"), podWithoutClaim("bare"))
	s.awaitDue()
	f := s.start()
	fired := s.spoil(is("GET pods"), hang)

	assert.Equal(t, http.StatusServiceUnavailable, s.sweep(f), "the sender is to try again")
	assert.Positive(t, fired())
	assert.Empty(t, s.proxy.Writes())
	s.finish(f)
}

func TestAWriteThatArrivesAfterItsTimeoutIsNotDoneTwice(t *testing.T) {
	t.Parallel()
	s := newStage(t, jobWithoutClaim("stuck"))
	s.awaitDue()
	f := s.start("--request-timeout", "1s")
	write, overtaken := is("PATCH jobs/stuck/status"), make(chan struct{})
	fired := s.spoil(once(write), func(_ *proxy.Request, forward proxy.Forward) (*http.Response, error) {
		select {
		case <-overtaken:
		case <-t.Context().Done():
		}
		return forward()
	})
	s.sweepUntil(f, "a second try to overtake the first", func() bool { return s.answered(write, http.StatusOK) })
	close(overtaken)

	require.Equal(t, 1, fired())
	s.Eventually(patience, "the late write to be refused", func() bool { return s.seen(write)[0].Upstream == http.StatusConflict })
	s.finish(f)
}

func TestAConflictIsJudgedAgain(t *testing.T) {
	t.Parallel()
	s := newStage(t, jobWithoutClaim("stuck"), podWithoutClaim("bare"))
	s.awaitDue()
	f := s.start()
	// Someone else gets in first, so the refusals are the API server's own.
	overtake := func(r *proxy.Request, forward proxy.Forward) (*http.Response, error) {
		_, path, _ := strings.Cut(describe(r), " ")
		_, err := lab.Kubectl("", "annotate", "-n", s.namespace, "--overwrite", strings.TrimSuffix(path, "/status"), "touched="+time.Now().String())
		assert.NoError(t, err)
		return forward()
	}
	s.spoil(isAction, overtake)
	s.sweepUntil(f, "a conflict for each workload", func() bool {
		return s.answered(is("PATCH jobs/stuck/status"), http.StatusConflict) && s.answered(is("PATCH pods/bare/status"), http.StatusConflict)
	})
	require.Empty(t, s.actions())

	// A new workload needs a place on the Lease, which exists by now.
	s.add(jobWithoutClaim("later"))
	s.awaitDue()
	fired := s.spoil(once(is(reserve, "PATCH jobs/later/status")), overtake)
	f.Ping(s.namespace)
	assert.Equal(t, 2, fired())
	assert.True(t, s.answered(is(reserve), http.StatusConflict))
	assert.Contains(t, s.actions(), "PATCH jobs/later/status", "one conflict does not cost a whole sweep")
	s.finish(f)
}

func TestAListWhoseTokenExpiresStartsOver(t *testing.T) {
	t.Parallel()
	s := newStage(t, jobWithoutClaim("stuck"), podWithoutClaim("bare"))
	s.awaitDue()
	f := s.start()
	// With pages of two, the first page of pods holds a stuck one, and the second page expires.
	expire := func(which matcher) {
		gone := refuse(apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result."), "")
		s.proxy.Intercept(func(r *proxy.Request, forward proxy.Forward) (*http.Response, error) {
			if r.Query.Has("continue") && which(r) {
				return gone(r, forward)
			}
			if query := r.HTTP.URL.Query(); query.Has("limit") {
				query.Set("limit", "2")
				r.HTTP.URL.RawQuery = query.Encode()
			}
			return forward()
		})
	}
	expired := func(list string) int {
		return len(slices.DeleteFunc(s.seen(is(list)), func(r proxy.Record) bool { return r.Status != http.StatusGone }))
	}

	expire(is("GET pods"))
	f.Ping(s.namespace)
	before := expired("GET pods")
	require.Positive(t, before)
	require.Empty(t, s.proxy.Writes(), "half a list is no ground for anything")

	expire(once(is("GET pods", "GET jobs", "GET events")))
	f.Ping(s.namespace)
	assert.Equal(t, []int{before + 1, 1, 1}, []int{expired("GET pods"), expired("GET jobs"), expired("GET events")})
	assert.Len(t, s.actions(), 2, "the same sweep goes on to its remedies")
	s.finish(f)
}

func TestAWithdrawnPermissionOnlyPostponesARemedy(t *testing.T) {
	t.Parallel()
	s := newStage(t, jobWithoutClaim("stuck"))
	s.awaitDue()
	f := s.start()
	write := is("PATCH jobs/stuck/status")

	s.sweepAround(f, write, func() { s.withdraw("unstick-enforce", "patch") })
	require.True(t, s.answered(write, http.StatusForbidden), "in the middle of a remedy")
	s.sweepUntil(f, "the budget to be forbidden", func() bool { return s.answered(is("GET leases/unstick-budget"), http.StatusForbidden) })
	s.withdraw("unstick-observe", "list")
	s.sweepUntil(f, "the list to be forbidden", func() bool { return s.answered(is("GET pods"), http.StatusForbidden) })
	require.Empty(t, s.actions())

	s.Enrol(s.namespace, policy.Enforce)
	s.finish(f)
}

// withdraw deletes a RoleBinding, and waits until the API server no longer allows a verb on pods.
func (s *stage) withdraw(binding, verb string) {
	s.t.Helper()
	s.kubectl("delete", "rolebinding", binding)
	s.Eventually(patience, fmt.Sprintf("%s to be forbidden", verb), func() bool {
		// It exits with 1 when it says no.
		out, _ := lab.Kubectl("", "auth", "can-i", verb, "pods", "-n", s.namespace, "--as", "system:serviceaccount:unstick:unstick")
		return strings.HasPrefix(out, "no")
	})
}
