//go:build e2e

// Package bench measures unstick at scale, each figure beside its baseline. The script "run"
// gives every benchmark a cluster of its own; docs/performance.md has the results.
//
// A benchmark fails if the work was not done, and never because it was slow. One iteration
// is a whole experiment, so they are meant for -benchtime 1x.
package bench

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/test/lab"
)

var shrink = flag.Int("shrink", 1, "divide the numbers of pods and events by this, for a quick try")

var baselineBuild = flag.String("baseline", "", "an earlier build of unstick, to measure beside this one")

var profiles = flag.String("profiles", "", "a folder for CPU profiles of the scans of Sweep, HealthyPods and StuckPods")

// size returns one of the stated sizes, or a part of it.
func size(full int) int { return max(full / *shrink, 1) }

const (
	// The API server stamps an object's age, so no pod here is old enough for a real grace.
	noGrace = `
causes:
  volume-source-missing: {grace: 0s}
  failed-pile: {grace: 0s}
`
	// patience ends a wait for something that is not coming.
	patience = 3 * time.Minute
)

// asShipped gives the processes that a benchmark starts the GOMEMLIMIT of the Knative Service.
func asShipped(b *testing.B) {
	b.Helper()
	service, err := os.ReadFile(lab.Path("config", "knative", "service.yaml"))
	require.NoError(b, err)
	limit := regexp.MustCompile(`GOMEMLIMIT, value: (\w+)`).FindSubmatch(service)
	require.NotNil(b, limit, "the Service sets no GOMEMLIMIT")
	b.Setenv("GOMEMLIMIT", string(limit[1]))
}

// figures reports the metrics of a benchmark by their units. The time of an iteration
// includes its setting up, and would only mislead.
type figures map[string]float64

func (f figures) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range f {
		b.ReportMetric(value, unit)
	}
}

func median(values []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func millis(d time.Duration) float64 { return d.Seconds() * 1e3 }
