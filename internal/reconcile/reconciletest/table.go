package reconciletest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
)

// BySweepAndHint runs a test once with a sweep and once with a hint about the scene's first object.
func BySweepAndHint(t *testing.T, policyFile string, given ct.Scene, test func(t *testing.T, env *Env, reconcile func() *finding.Report)) {
	t.Run("sweep", func(t *testing.T) {
		env := NewEnv(t, policyFile, given)
		test(t, env, env.Sweep)
	})
	t.Run("hint", func(t *testing.T) {
		env := NewEnv(t, policyFile, given)
		test(t, env, func() *finding.Report { return env.Reconcile(given[0]) })
	})
}

// Row is a cluster, and all that the pipeline may make of it. It is tried by a sweep, by a hint
// about its first object, by explain and in observe mode, so each must come to the same.
// A row with several findings gets a hint about each of its objects, and no explain.
type Row struct {
	Name   string
	Policy string
	Given  ct.Scene
	// Want is the verdict, and is empty for no finding. Several are joined by " | ", in order of name.
	Want string
	// Writes lists every write in its order, but for the Events, which follow from the verdict. Any other fails the row.
	Writes []string
	// Says is part of a finding's summary, fix or reason.
	Says string
	// SweepOnly marks a finding that no one object shows.
	SweepOnly bool
	// Followed marks a remedy after which the next reconcile has more to write.
	Followed bool
}

// Verdicts puts findings in the words of a row.
func Verdicts(findings []finding.Finding) string {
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

// Times is the Want of n findings with one verdict.
func Times(n int, verdict string) string {
	return strings.Join(slices.Repeat([]string{verdict}, n), " | ")
}

// Run tries each row as a subtest.
func Run(t *testing.T, rows []Row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.Name, r.Run)
	}
}

// AroundGrace tries a row with the scene of a failure as old as its grace, and with one that is a second younger.
func AroundGrace(t *testing.T, grace time.Duration, scene func(age time.Duration) ct.Scene, due Row) {
	t.Helper()
	cause, _, _ := strings.Cut(due.Want, ":")
	early := Row{Name: "a second before its grace ends", Policy: due.Policy, Given: scene(grace - time.Second), Want: cause + ": waiting", SweepOnly: due.SweepOnly}
	due.Name, due.Given = "as its grace ends", scene(grace)
	Run(t, []Row{early, due})
}

// Run tries the row in each way.
func (r Row) Run(t *testing.T) {
	t.Run("sweep", func(t *testing.T) { r.check(t, (*Env).Sweep) })
	t.Run("observe", func(t *testing.T) {
		env := NewEnv(t, r.Policy, r.Given.With(ct.Namespace(ct.Home, policy.Observe)))
		env.Sweep()
		env.Reconcile(r.Given[0])
		assert.Empty(t, env.Changes())
		assert.Zero(t, env.ClusterLeaseWrites())
	})
	t.Run("needs", r.checkNeeds)
	t.Run("large", r.checkLarge)
	if r.SweepOnly {
		return
	}
	if strings.Contains(r.Want, "|") {
		t.Run("hints", func(t *testing.T) {
			env := NewEnv(t, r.Policy, r.Given)
			for _, obj := range r.Given {
				env.Reconcile(obj)
			}
			assert.Equal(t, r.Writes, env.Changes())
		})
		return
	}
	t.Run("hint", func(t *testing.T) { r.check(t, func(env *Env) *finding.Report { return env.Reconcile(r.Given[0]) }) })
	t.Run("explain", func(t *testing.T) {
		env := NewEnv(t, r.Policy, r.Given)
		story, err := env.Pipeline().Explain(t.Context(), kube.KindOf(r.Given[0]), ct.Home, r.Given[0].GetName())
		require.NoError(t, err)
		assert.Equal(t, r.Want, Verdicts(story.Findings))
		assert.Empty(t, env.Writes())
	})
}

func (r Row) check(t *testing.T, reconcile func(*Env) *finding.Report) {
	env := NewEnv(t, r.Policy, r.Given)
	report := reconcile(env)
	require.Equal(t, r.Want, Verdicts(report.Findings), "%+v", report.Findings)
	assertWrites(t, r.Writes, env.Changes(), report.Findings)
	assertEvents(t, env.Events(), report.Findings)
	// One write adds the stuck workloads, one records each incident, and one goes with each reservation.
	reservations := len(slices.DeleteFunc(slices.Clone(r.Writes), func(write string) bool { return write != Reserve }))
	assert.GreaterOrEqual(t, env.ClusterLeaseWrites(), reservations)
	assert.LessOrEqual(t, env.ClusterLeaseWrites(), min(len(report.Findings), 1)+len(report.Incidents)+reservations)
	if !strings.Contains(r.Want, "unknown") {
		assert.Empty(t, report.Errors)
	}
	var said []string
	for _, f := range report.Findings {
		assert.NotEmpty(t, f.Summary)
		assert.NotEmpty(t, f.Fix)
		assertDocumented(t, &f, r.Given)
		if f.Remedy.Status == finding.Held {
			assert.NotEmpty(t, f.Remedy.Rule, "a held finding names its rule")
			assert.NotEmpty(t, f.Remedy.Release, "and how to release it")
		}
		said = append(said, f.Summary, f.Fix, f.Remedy.Reason)
	}
	assert.Contains(t, strings.Join(said, "\n"), r.Says)
	if !r.Followed {
		env.Forget()
		reconcile(env)
		assert.Empty(t, Describe(env.Writes()), "a second reconcile writes nothing")
	}
}

// EachCall reconciles undisturbed, by a sweep and by a hint, and then runs a test in a new Env
// for each of that run's calls that matches.
func EachCall(t *testing.T, given ct.Scene, match func(ct.Call) bool, test func(t *testing.T, env, alone *Env, at int, reconcile func())) {
	for way, reconcile := range map[string]func(*Env){"sweep": func(env *Env) { env.Sweep() }, "hint": func(env *Env) { env.Reconcile(given[0]) }} {
		alone := NewEnv(t, "", given)
		if way == "hint" && kube.KindOf(given[0]) == kube.Pods && kube.Finished(ct.First[*corev1.Pod](given)) {
			continue // Only a sweep sees a pile.
		}
		reconcile(alone)
		require.NotEmpty(t, alone.Actions())
		for at, call := range alone.Calls() {
			if match(call) {
				t.Run(fmt.Sprintf("%s, call %d, %s", way, at, call), func(t *testing.T) {
					env := NewEnv(t, "", given)
					test(t, env, alone, at, func() { reconcile(env) })
				})
			}
		}
	}
}
