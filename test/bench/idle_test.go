//go:build e2e

package bench

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/policy"
)

// atRest is how long a process is left alone before it counts as idle.
const atRest = 5 * time.Second

// copyOf makes builds comparable: how much of a binary Linux maps depends on how its file was written.
func copyOf(b *testing.B, binary string) string {
	content, err := os.ReadFile(binary)
	require.NoError(b, err)
	path := filepath.Join(b.TempDir(), filepath.Base(binary))
	require.NoError(b, os.WriteFile(path, content, 0o700))
	return path
}

// BenchmarkIdle measures resident memory: of a function that has only started, of one that has
// had warnings and swept 200 pods, and of one that watches them. BenchmarkSweep has it after a large sweep.
func BenchmarkIdle(b *testing.B) {
	s := newStage(b, policy.Observe)
	warnings := s.fill(b, crowd(200)...)
	pod, _ := irrelevant(b)
	s.eachBuild(b, "serve", func(b *testing.B) {
		s.binary = copyOf(b, s.binary)
		empty := startServer(b, buildBaseline(b, "empty"))
		started, used, watching := s.serve(b), s.serve(b), s.serve(b, "--watch", "-n", s.namespace)
		deliver(b, empty.url, pod)
		for _, warning := range warnings {
			deliver(b, used.URL, hintOf(b, warning))
		}
		used.Ping(s.namespace)
		require.Len(b, used.Lines("Sweep ended"), 1)
		s.Eventually(patience, "the watch's first sweep", func() bool { return len(watching.Lines("Sweep ended")) > 0 })
		time.Sleep(atRest)
		all := figures{
			"empty-MiB": memory(empty.process, "VmRSS"), "started-MiB": memory(started.Process, "VmRSS"),
			"used-MiB": memory(used.Process, "VmRSS"), "watching-MiB": memory(watching.Process, "VmRSS"),
		}
		for unit, resident := range all {
			require.Positive(b, resident, "the process of %s has ended", unit)
		}
		all.report(b)
	})
}
