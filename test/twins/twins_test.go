//go:build e2e

package twins

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

var (
	seeds      = flag.String("seeds", "1", "the generator's seeds, with commas between")
	pairs      = flag.Uint64("pairs", 20, "how many pairs to run for each seed")
	crashLoops = flag.Uint64("crash-loops", 0, "how many of those pairs crash for minutes")
	window     = flag.Int("window", 20, "how many pairs run at a time")
	save       = flag.String("save", "", "a directory for the objects of each pair that fails")
)

// pairsPerNamespace keeps a namespace's Events few. The API server reads them all to answer each hint.
const pairsPerNamespace = 6

type pair struct {
	name string
	*workload
}

func generatePairs(t *testing.T) []pair {
	var slow, quick []pair
	for text := range strings.SplitSeq(*seeds, ",") {
		seed, err := strconv.ParseUint(text, 10, 64)
		require.NoError(t, err, "-seeds")
		for number := range *pairs {
			if number < *crashLoops {
				slow = append(slow, pair{fmt.Sprintf("s%d-loop%d", seed, number), generateCrashLoop(seed, number)})
			} else {
				quick = append(quick, pair{fmt.Sprintf("s%d-%d", seed, number), generate(seed, number)})
			}
		}
	}
	return append(slow, quick...)
}

func TestTwins(t *testing.T) {
	s := newStage(t)
	var (
		running errgroup.Group
		mu      sync.Mutex
		tally   = map[string]int{}
	)
	count := func(what string) {
		mu.Lock()
		defer mu.Unlock()
		tally[what]++
	}
	running.SetLimit(*window)
	for group := range slices.Chunk(generatePairs(t), pairsPerNamespace) {
		namespace := s.Namespace("twins", policy.Enforce)
		for _, p := range group {
			s.awaitKubelet()
			running.Go(func() error {
				t.Run(p.name, func(t *testing.T) { runPair(t, s, namespace, p, count) })
				return nil
			})
		}
	}
	require.NoError(t, running.Wait())
	for _, what := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%4d %s", tally[what], what)
	}
}

func runPair(t *testing.T, s *stage, namespace string, p pair, count func(what string)) {
	enforced := s.start(t, p.workload, namespace, p.name+"-enforced", false)
	optedOut := s.start(t, p.workload, namespace, p.name+"-opted-out", true)
	settled := awaitRest(enforced, optedOut)
	got, err := enforced.record()
	require.NoError(t, err)
	control, err := optedOut.record()
	require.NoError(t, err)

	count("pairs")
	if len(got.writes) > 0 {
		count("pairs in which unstick acted")
	}
	if workSucceeded(p.workload, control.journal, time.Now()) {
		count("pairs whose opted-out twin finished its work")
	}
	if p.mustBeResolved() {
		count("pairs that can never start")
	}
	var failure string
	switch wrong := judge(p.workload, got, control); {
	case wrong != "":
		count("wrong actions")
		failure = "wrong action: " + string(wrong)
	case p.mustBeResolved() && !enforced.resolved():
		failure = "not resolved, although it can never start"
	case !settled:
		failure = "not judged: the twins did not come to rest"
	default:
		return
	}
	count(failure)
	t.Errorf("%s\n%s", failure, describe(s, enforced, optedOut, got))
	if *save != "" {
		saveObjects(t, enforced)
	}
}

// awaitRest waits until nothing more will happen to either twin, and unstick has had its chance at what is left.
// It reports whether that came in time. The time starts again with each container that succeeds.
func awaitRest(enforced, optedOut *twin) bool {
	patience := 5 * time.Minute
	if enforced.hasLongCrashLoop() {
		patience *= 2
	}
	progressed, successes := time.Now(), 0
	// The attempt that follows the grace comes up to 25 s after it.
	notBefore := progressed.Add(enforced.grace + 25*time.Second + pingInterval)
	for ; time.Since(progressed) < patience; time.Sleep(time.Second) {
		if n := strings.Count(enforced.journalText()+optedOut.journalText(), string(succeeded)); n > successes {
			progressed, successes = time.Now(), n
		}
		switch {
		case enforced.busy() || optedOut.busy() || enforced.mustBeResolved() && !enforced.resolved():
			if next := time.Now().Add(enforced.grace + 2*pingInterval); next.After(notBefore) {
				notBefore = next
			}
		case enforced.ended() || enforced.mustBeResolved() || time.Now().After(notBefore):
			// A container that is being stopped may still write its last line.
			time.Sleep(3 * time.Second)
			return true
		}
	}
	return false
}

func describe(s *stage, enforced, optedOut *twin, got record) string {
	var text strings.Builder
	for _, line := range s.function.Lines("Remedy applied") {
		if strings.Contains(line.Object, "/"+enforced.name) {
			fmt.Fprintf(&text, "unstick: %s on %s for %s\n", line.Action, line.Target, line.Cause)
		}
	}
	for _, w := range got.writes {
		fmt.Fprintf(&text, "%d write, pod %q, ends it: %t\n", w.at.Unix(), w.pod, w.ends)
	}
	for name, attempts := range got.attempts {
		for _, a := range attempts {
			fmt.Fprintf(&text, "%d attempt for %s, failed: %t\n", a.at.Unix(), name, a.failed)
		}
	}
	manifest, _ := yaml.Marshal(enforced.manifest()) // The API server has accepted it.
	return text.String() + enforced.journalText() + optedOut.journalText() + string(manifest)
}

// saveObjects writes what `unstick scan -f` reads: the twin at the first action, or else at the end.
func saveObjects(t *testing.T, tw *twin) {
	objects := seen[kube.Object](tw)
	tw.mu.Lock()
	defer tw.mu.Unlock()
	if tw.beforeAction != nil {
		objects = tw.beforeAction
	}
	var documents []string
	for _, obj := range objects {
		document, err := yaml.Marshal(obj)
		require.NoError(t, err)
		documents = append(documents, string(document))
	}
	require.NoError(t, os.WriteFile(filepath.Join(*save, tw.name+".yaml"), []byte(strings.Join(documents, "---\n")), 0o644))
}
