package reconciletest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

// assertWrites compares writes in their order. Only the pods of a pile are deleted concurrently.
func assertWrites(t *testing.T, want, got []string, findings []finding.Finding) {
	t.Helper()
	if slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Cause == "failed-pile" }) {
		want, got = sortDeletions(want), sortDeletions(got)
	}
	assert.Equal(t, strings.Join(want, "\n"), strings.Join(got, "\n"), "the writes, in order")
}

// assertDocumented checks that a finding's action is among those that the manual lists for its cause.
func assertDocumented(t *testing.T, f *finding.Finding, given ct.Scene) {
	t.Helper()
	action := cmp.Or(f.Remedy.Next, f.Remedy.Action)
	failedPod := slices.ContainsFunc(given, func(obj kube.Object) bool {
		pod, ok := obj.(*corev1.Pod)
		return ok && pod.Name == f.Name && pod.Status.Phase == corev1.PodFailed
	})
	// An Airflow pod that unstick has failed is deleted later, under its first cause. The table of owners says so.
	if action == finding.None || action == finding.DeletePod && failedPod {
		return
	}
	causes := registry.Causes()
	cause := causes[slices.IndexFunc(causes, func(c *analyzer.CauseSpec) bool { return c.Name == f.Cause })]
	assert.Contains(t, cause.Remedies, action, "the Remedies of %s", f.Cause)
}

// sortDeletions sorts each unbroken run of deletions of pods, and leaves every other write in its place.
func sortDeletions(writes []string) []string {
	writes = slices.Clone(writes)
	start := 0
	for i, write := range writes {
		if !strings.HasPrefix(write, "delete Pod/") {
			slices.Sort(writes[start:i])
			start = i + 1
		}
	}
	slices.Sort(writes[start:])
	return writes
}

// assertEvents checks that findings have left their Events, and that there is no other.
// Of those that share a write any one is recorded, and of those that share a workload and a cause any three.
func assertEvents(t *testing.T, got []string, findings []finding.Finding) {
	t.Helper()
	type group struct {
		target   finding.Ref
		workload string
		cause    finding.Cause
	}
	all, recorded := map[group]int{}, map[group]int{}
	var want []string
	for _, f := range findings {
		if f.State != finding.Stuck || f.Remedy.Guard == finding.GuardOptOut {
			continue
		}
		g, limit := group{workload: f.Workload, cause: f.Cause}, 3
		if f.Remedy.Status == finding.Applied {
			g, limit = group{target: *f.Remedy.Target}, 1
		}
		all[g] = min(all[g]+1, limit)
		if events := eventsOf(&f); slices.Contains(got, events[0]) {
			want = append(want, events...)
			recorded[g]++
		}
	}
	assert.Equal(t, all, recorded, "the findings that have an Event, among %q", got)
	assert.ElementsMatch(t, want, got)
}

// eventsOf returns the Events of a finding: one on the object, and one on its top-level owner.
func eventsOf(f *finding.Finding) []string {
	reason := map[finding.Status]string{"": "Stuck", finding.Held: "RemedyHeld", finding.Applied: "RemedyApplied"}[f.Remedy.Status]
	return slices.Compact([]string{
		fmt.Sprintf("create Event %s on %s", reason, f.Object()),
		fmt.Sprintf("create Event %s on %s", reason, f.Owner),
	})
}
