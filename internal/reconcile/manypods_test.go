package reconcile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/finding"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// tooMany is more stuck pods than a sweep keeps verdicts of.
const tooMany = 1001

func barePods(scene func(name string) ct.Scene) (all ct.Scene) {
	for i := range tooMany {
		all = append(all, scene(fmt.Sprintf("bare-%04d", i))...)
	}
	return all
}

func tally(findings []finding.Finding) map[string]int {
	counts := map[string]int{}
	for verdict := range strings.SplitSeq(rt.Verdicts(findings), " | ") {
		counts[verdict]++
	}
	return counts
}

func TestAmongTooManyPodsInAnOutageOneJobIsStillFailed(t *testing.T) {
	outage := barePods(func(name string) ct.Scene { return ct.MissingImage(ct.Pod(name, rt.Long), "main", rt.Image) })
	env := rt.NewEnv(t, "", outage.With(rt.StuckJob("lone", rt.Long)...))
	report := env.Sweep()
	assert.Equal(t, map[string]int{
		"image-unavailable: fail-pod held by incident": tooMany, "volume-source-missing: fail-job": 1,
	}, tally(report.Findings))
	assert.Equal(t, failed("lone"), env.Actions())
	require.Len(t, report.Incidents, 1)
	assert.Len(t, report.Incidents[0].Workloads, tooMany)
	assert.Equal(t, []string{ct.Home}, report.Namespaces)

	// Each sweep tells of those that no Event tells of yet.
	held := func() int {
		return len(slices.DeleteFunc(env.Events(), func(e string) bool { return !strings.Contains(e, "RemedyHeld") }))
	}
	require.Less(t, held(), tooMany)
	env.Sweep()
	assert.Equal(t, tooMany, held())
}

func TestTooManyPodsHaveTheFindingsThatTheyHaveAlone(t *testing.T) {
	// They are too old to be an outage.
	given := barePods(func(name string) ct.Scene { return ct.MissingSecret(ct.Pod(name, 2*time.Hour), name) })
	env := rt.NewEnv(t, rt.BudgetOf(3), given)
	env.Options.DryRun = true
	report := env.Sweep()
	require.Len(t, report.Findings, tooMany)
	assert.Equal(t, env.Reconcile(given[0]).Findings[0], report.Findings[0])
	assert.False(t, report.Unfinished)
	require.Empty(t, env.Writes())

	env.Options.DryRun = false
	env.Sweep()
	deadlines := slices.DeleteFunc(env.Actions(), func(write string) bool { return !strings.HasSuffix(write, "deadline") })
	assert.Len(t, deadlines, 3)
}
