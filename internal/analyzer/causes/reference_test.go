package causes_test

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// documented returns the number that the pattern captures in a cause's entry on the reference page.
func documented(t *testing.T, cause, pattern string) int {
	t.Helper()
	page, err := os.ReadFile("../../../docs/causes.md")
	require.NoError(t, err)
	_, entry, _ := strings.Cut(string(page), "\n### "+cause+"\n")
	entry, _, _ = strings.Cut(entry, "\n#")
	match := regexp.MustCompile(pattern).FindStringSubmatch(entry)
	require.NotNil(t, match, "the entry of %s does not say %q", cause, pattern)
	n, err := strconv.Atoi(match[1])
	require.NoError(t, err)
	return n
}

// These figures are in the page's prose, which a changed constant would leave as it is.
func TestTheThresholdsOfTheReferencePageHold(t *testing.T) {
	restarts := int32(documented(t, "crash-loop", `at least (\d+) restarts`))
	shortRun := time.Duration(documented(t, "crash-loop", `under (\d+)m`)) * time.Minute
	crashing := func(restarts int32, lastRun time.Duration) ct.Scene {
		return rt.CrashingJob(rt.Long).But(rt.OnPods(ct.Restarted("main", restarts, 3, lastRun, 0)))
	}
	const loops = "crash-loop: fail-job"
	failed := rt.EndsJob(batchv1.JobFailureTarget)

	kept := documented(t, "failed-pile", `newest (\d+)`)
	pile := func(n int) ct.Scene { return rt.FailedPods("etl", n, time.Hour, ct.Job("etl", 5*time.Hour)) }

	missed := documented(t, "schedule-blocked", `missed (\d+) runs`)
	blocking := func(runs int) ct.Scene {
		age := time.Duration(runs) * 10 * time.Minute // The CronJob runs every ten minutes.
		return rt.InCronJob(ct.Scene{rt.ETL(age, ct.Running("main", age))}, batchv1.ForbidConcurrent)
	}

	rt.Run(t, []rt.Row{
		{Name: "enough restarts", Given: crashing(restarts, time.Second), Want: loops, Writes: failed},
		{Name: "one restart fewer", Given: crashing(restarts-1, time.Second)},
		{Name: "a run that is short enough", Given: crashing(restarts, shortRun-time.Second), Want: loops, Writes: failed},
		{Name: "a run that is a second longer", Given: crashing(restarts, shortRun)},
		{
			Name: "one Failed pod more than is kept", Given: pile(kept + 1), SweepOnly: true,
			Want: "failed-pile: delete-pod", Writes: rt.DeletesFailedPods("Job/etl", "etl-"+strconv.Itoa(kept)),
		},
		{Name: "as many as are kept", Given: pile(kept), SweepOnly: true},
		{Name: "enough missed runs", Given: blocking(missed), SweepOnly: true, Want: "schedule-blocked: waiting"},
		{Name: "one missed run fewer", Given: blocking(missed - 1), SweepOnly: true},
	})
}
