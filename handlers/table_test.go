package handlers_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
)

// row is a cluster, and all that the pipeline may make of it. It is tried by a sweep, by a hint
// about its first object, by explain and in observe mode, so each must come to the same.
type row struct {
	name   string
	policy string
	given  ct.Scene
	// want is the verdict, and is empty for no finding. Several are joined by " | ", in order of name.
	want string
	// writes lists every write but the Events, which follow from the verdict. Any other fails the row.
	writes []string
	// says is part of the finding's summary, fix or reason.
	says string
	// sweepOnly marks a finding that no one object shows.
	sweepOnly bool
	// followed marks a remedy after which the next pass has more to write.
	followed bool
}

const reserve = "put Lease/unstick-budget"

func failsJob(name string) []string {
	return []string{reserve, "patch Job/" + name + "/status FailureTarget"}
}

// endsJob is for the Job "etl" when a container of it has ended.
func endsJob(verdict batchv1.JobConditionType) []string {
	return []string{reserve, fmt.Sprintf("patch Job/etl/status %s evidence", verdict)}
}

var failsPod = []string{reserve, "patch Pod/etl-1 deadline"}

func failsMisconfiguredPod(name string) []string {
	return []string{reserve, "patch Pod/" + name + "/status ConfigIssue", "patch Pod/" + name + " deadline"}
}

func deletesPod(name string) []string { return []string{reserve, "delete Pod/" + name} }

// verdicts puts findings in the words of a row.
func verdicts(findings []finding.Finding) string {
	var all []string
	for _, f := range slices.SortedFunc(slices.Values(findings), func(a, b finding.Finding) int { return cmp.Compare(a.Name, b.Name) }) {
		outcome := string(f.Remedy.Action)
		switch {
		case f.State == finding.Waiting:
			outcome = "waiting"
		case f.Remedy.Action == finding.None:
			outcome = "explained"
		case f.Remedy.Status == finding.Held:
			outcome += " held by " + string(f.Remedy.Guard)
		case f.Remedy.Status == finding.Failed:
			outcome += " failed"
		}
		all = append(all, fmt.Sprintf("%s: %s", f.Cause, outcome))
	}
	return strings.Join(all, " | ")
}

func times(n int, verdict string) string {
	return strings.Join(slices.Repeat([]string{verdict}, n), " | ")
}

func run(t *testing.T, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.name, r.run)
	}
}

// aroundGrace tries a row with the scene of a trouble as old as its grace, and with one that is a second younger.
func aroundGrace(t *testing.T, grace time.Duration, scene func(age time.Duration) ct.Scene, due row) {
	t.Helper()
	cause, _, _ := strings.Cut(due.want, ":")
	early := row{name: "a second before its grace ends", policy: due.policy, given: scene(grace - time.Second), want: cause + ": waiting", sweepOnly: due.sweepOnly}
	due.name, due.given = "as its grace ends", scene(grace)
	run(t, []row{early, due})
}

func (r row) run(t *testing.T) {
	t.Run("sweep", func(t *testing.T) { r.check(t, (*world).sweep) })
	t.Run("observe", func(t *testing.T) {
		w := newWorld(t, r.policy, r.given.With(ct.Namespace(ct.Home, policy.Observe)))
		w.sweep()
		w.look(r.given[0])
		assert.Empty(t, w.changes())
	})
	if r.sweepOnly || strings.Contains(r.want, "|") {
		return
	}
	t.Run("hint", func(t *testing.T) { r.check(t, func(w *world) *finding.Report { return w.look(r.given[0]) }) })
	t.Run("explain", func(t *testing.T) {
		w := newWorld(t, r.policy, r.given)
		story, err := w.pipeline().Explain(t.Context(), kube.KindOf(r.given[0]), ct.Home, r.given[0].GetName())
		require.NoError(t, err)
		assert.Equal(t, r.want, verdicts(story.Findings))
		assert.Empty(t, w.Writes())
	})
}

func (r row) check(t *testing.T, pass func(*world) *finding.Report) {
	w := newWorld(t, r.policy, r.given)
	report := pass(w)
	require.Equal(t, r.want, verdicts(report.Findings), "%+v", report.Findings)
	assert.ElementsMatch(t, r.writes, w.changes())
	if len(r.writes) > 0 {
		assert.Equal(t, r.writes[0], w.changes()[0], "the budget or the evidence comes first")
	}
	if !strings.Contains(r.want, "unknown") {
		assert.Empty(t, report.Errors)
	}
	switch len(report.Findings) {
	case 0:
		assert.Empty(t, w.events())
	case 1:
		f := &report.Findings[0]
		assert.Contains(t, f.Summary+"\n"+f.Fix+"\n"+f.Remedy.Reason, r.says)
		assert.NotEmpty(t, f.Summary)
		assert.NotEmpty(t, f.Fix)
		assert.ElementsMatch(t, traceOf(f), w.events())
	}
	if !r.followed {
		w.Forget()
		pass(w)
		assert.Empty(t, slices.Concat(w.changes(), w.events()), "a second pass writes nothing")
	}
}

// traceOf returns the Events that a finding must leave: one on the object, and one on its top-level owner.
func traceOf(f *finding.Finding) []string {
	if f.State != finding.Stuck || f.Remedy.Guard == finding.GuardOptOut {
		return nil
	}
	reason := map[finding.Status]string{"": "Stuck", finding.Held: "RemedyHeld", finding.Applied: "RemedyApplied"}[f.Remedy.Status]
	return slices.Compact([]string{
		fmt.Sprintf("create Event %s on %s", reason, f.Object()),
		fmt.Sprintf("create Event %s on %s", reason, f.Owner),
	})
}
