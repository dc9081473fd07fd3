package manifests

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

const installPage = "docs/install.md"

// shareAwake returns the share of a span in which a pod runs, if each request keeps one for linger.
// Requests are given as offsets from the span's start.
func shareAwake(requests []time.Duration, linger, span time.Duration) float64 {
	var awake, until time.Duration
	for _, at := range slices.Sorted(slices.Values(requests)) {
		from := max(at, until)
		until = max(until, min(at+linger, span))
		awake += max(until-from, 0)
	}
	return float64(awake) / float64(span)
}

func TestShareAwakeCountsEachMomentOnceAndOnlyWithinTheSpan(t *testing.T) {
	assert.Equal(t, 0.0, shareAwake(nil, 10, 100))
	assert.Equal(t, 0.2, shareAwake([]time.Duration{50, 0}, 10, 100))
	assert.Equal(t, 0.15, shareAwake([]time.Duration{0, 5}, 10, 100))
	assert.Equal(t, 0.1, shareAwake([]time.Duration{-50, -5, 95, 150}, 10, 100))
}

func TestTheInstallPageGivesTheComputedTimeAwake(t *testing.T) {
	const defaultWindow = "60s"
	service := only[servingv1.Service](t, render(t, shipped("knative")), "Service")
	window, err := time.ParseDuration(cmp.Or(service.Spec.Template.Annotations["autoscaling.knative.dev/window"], defaultWindow))
	require.NoError(t, err)

	enrolment := render(t, shipped("examples/streaming"))
	triggers := all[trigger](t, enrolment, "Trigger")
	events := recorded(t, "stream.jsonl.gz", only[apiServerSource](t, enrolment, "ApiServerSource"))
	schedule, err := cron.ParseStandard(only[pingSource](t, enrolment, "PingSource").Spec.Schedule)
	require.NoError(t, err)

	// A whole number of sweeps, all within the recording.
	const span = 30 * time.Minute
	sent := func(event attributes) time.Time {
		at, err := time.Parse(time.RFC3339, event["time"])
		require.NoError(t, err)
		return at
	}
	start := sent(events[0])
	require.Greater(t, sent(events[len(events)-1]).Sub(start), span)

	var pings []time.Duration
	for at := schedule.Next(start.Add(-span)); at.Sub(start) < span; at = schedule.Next(at) {
		pings = append(pings, at.Sub(start))
	}
	// Serving's sidecar drains for this long, and no setting changes it.
	const drain = 30 * time.Second
	share := func(requests []time.Duration) float64 { return 100 * shareAwake(requests, window+drain, span) }
	assert.LessOrEqual(t, share(pings), 20.0, "when idle")

	var table strings.Builder
	for _, row := range []struct{ name, namespace string }{
		{"A few stuck pods (`airflow`)", "airflow"},
		{"Busy: CronJobs that fire every minute (`cron`)", "cron"},
		{"Busy: many stuck Jobs (`batch`)", "batch"},
	} {
		var hints []time.Duration
		for _, event := range events {
			if at := sent(event).Sub(start); event["namespace"] == row.namespace && at < span && deliveries(t, triggers, event) > 0 {
				hints = append(hints, at)
			}
		}
		fmt.Fprintf(&table, "| %s | %d | %.0f%% |\n", row.name, len(hints), share(slices.Concat(hints, pings)))
	}
	_, section, _ := strings.Cut(string(read(t, installPage)), "## Time awake")
	section, _, _ = strings.Cut(section, "\n## ")
	assert.Contains(t, section, table.String(), "%s should have these rows:\n%s", installPage, &table)
}
