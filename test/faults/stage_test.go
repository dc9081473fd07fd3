//go:build e2e

package faults

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

// patience is for a loaded machine. No test depends on anything being quicker.
const patience = 4 * time.Minute

const shortGraces = lab.SideBySide + `
causes:
  claim-missing: {grace: 2s}
  image-invalid: {grace: 2s}
  pods-refused: {grace: 2s}
piles: {keep: 1}
`

// The bystanders. Only the patient's Job knows its grace, so that a Job which cannot be read
// tempts unstick to act. The grace outlasts any test, but not a clock that is ten minutes wrong.
const (
	healthy, patient = "healthy", "patient"
	patientGrace     = wellknown.Grace + ": 9m"
)

// stage is one test's namespace, with the bystanders in it, and the proxy on the way there.
type stage struct {
	*lab.Cluster
	t         *testing.T
	namespace string
	policy    *lab.Policy
	proxy     *proxy.Proxy
	stuck     []workload
	// raced names what was stuck when unstick read it, and no longer is.
	raced []string
	// landed is a write that reached it while it was still stuck, and that by itself ends nothing.
	landed string
}

func newStage(t *testing.T, stuck ...workload) *stage {
	t.Helper()
	c := lab.Connect(t)
	s := &stage{
		Cluster: c, t: t, namespace: c.Namespace("faults", policy.Enforce),
		policy: lab.NewPolicy(t, shortGraces), proxy: proxy.Start(t, c.Account()), stuck: stuck,
	}
	manifests := jobManifest(healthy, "", "", running) + jobManifest(patient, patientGrace, "", missingClaim(patient))
	for _, w := range stuck {
		manifests += w.manifest
	}
	s.Apply(s.namespace, manifests)
	s.Eventually(patience, "the healthy Job to run", func() bool { return s.runs(healthy) })
	return s
}

func (s *stage) add(w workload) {
	s.t.Helper()
	s.stuck = append(s.stuck, w)
	s.Apply(s.namespace, w.manifest)
}

func (s *stage) start(args ...string) *lab.Function {
	s.t.Helper()
	return lab.Start(s.t, s.proxy.Config(), s.policy, args...)
}

// awaitDue waits, past the proxy, until a remedy is due for each workload that is stuck or named.
func (s *stage) awaitDue(names ...string) {
	s.t.Helper()
	for _, w := range s.stuck {
		names = append(names, w.name)
	}
	s.Eventually(patience, "remedies to be due for "+strings.Join(names, ", "), func() bool {
		findings := lab.Report(s.t, "scan", "-n", s.namespace, "--policy", s.policy.Path).Findings
		notDue := func(name string) bool {
			return !slices.ContainsFunc(findings, func(f finding.Finding) bool {
				// A pile is whole once its Job has counted every pod.
				return f.Owner.Name == name && f.State == finding.Stuck && f.Remedy.Status == finding.Planned && (f.Pods == 0 || s.isAtRest(name))
			})
		}
		return !slices.ContainsFunc(names, notDue) &&
			slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Owner.Name == patient && f.State == finding.Waiting })
	})
}

// isAtRest reports whether a Job has ended, and each of its pods is past the pile's grace.
func (s *stage) isAtRest(job string) bool {
	const longAgo = 4 * time.Second
	return slices.ContainsFunc(s.job(job).Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Type == batchv1.JobFailed && time.Since(c.LastTransitionTime.Time) > longAgo
	})
}

// sweepUntil pings the function until something holds.
func (s *stage) sweepUntil(f *lab.Function, what string, holds func() bool) {
	s.t.Helper()
	s.Eventually(patience, what, func() bool {
		s.sweep(f)
		return holds()
	})
}

// sweep asks for one sweep, which a fault may fail, and returns the status of the answer.
func (s *stage) sweep(f *lab.Function) int {
	s.t.Helper()
	status, err := f.Attempt(apiserversource.NewPing(s.namespace, time.Now()))
	require.NoError(s.t, err)
	require.Contains(s.t, []int{http.StatusNoContent, http.StatusServiceUnavailable}, status)
	return status
}

// finish ends the fault, sweeps until all that was stuck is resolved, and audits the whole test.
func (s *stage) finish(f *lab.Function) {
	s.t.Helper()
	s.proxy.Intercept(nil)
	for _, w := range s.stuck {
		s.sweepUntil(f, w.name+" to be resolved", func() bool { return w.resolved(s) })
	}
	// A remedy that is repeated would show now.
	f.Ping(s.namespace)
	s.audit()
}

func (s *stage) job(name string) *batchv1.Job {
	s.t.Helper()
	job := lab.Get[*batchv1.Job](s.Cluster, kube.Jobs, s.namespace, name)
	require.NotNil(s.t, job, "Job %s is gone", name)
	return job
}

func (s *stage) pod(name string) *corev1.Pod {
	s.t.Helper()
	pod := lab.Get[*corev1.Pod](s.Cluster, kube.Pods, s.namespace, name)
	require.NotNil(s.t, pod, "Pod %s is gone", name)
	return pod
}

// podsOf returns a bare pod, or the pods of a Job.
func (s *stage) podsOf(name string) []*corev1.Pod {
	s.t.Helper()
	return lab.List[*corev1.Pod](s.Cluster, kube.Pods, s.namespace, name)
}

func (s *stage) runs(name string) bool {
	s.t.Helper()
	return slices.ContainsFunc(s.podsOf(name), func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil
	})
}

// kubectl acts in the stage's namespace, as the administrator.
func (s *stage) kubectl(args ...string) {
	s.t.Helper()
	s.Kubectl(append(args, "-n", s.namespace)...)
}
