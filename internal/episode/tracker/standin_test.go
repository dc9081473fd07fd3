package tracker_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/episode/episodetest"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policyfile"
)

// A function that scales to zero starts afresh at each waking, and so has no last good policy.
func TestAStartWithABrokenPolicyLeavesTheEpisodesAlone(t *testing.T) {
	const meant = "history: {keep: 2160h}\nnotify: {slack: {urlFile: /url}}\n"
	w := goneWorkload(t)
	old := episodetest.Observed(ct.Home, "job/old", ct.Start.AddDate(0, 0, -40))
	old.Status.Outcome, old.Status.Ended = episode.Healed, ct.Start.AddDate(0, 0, -30)
	require.NoError(t, w.store.Save(t.Context(), old))

	path := filepath.Join(t.TempDir(), "policy.yaml")
	file := policyfile.Follow(path, config.Parse, zap.NewNop().Sugar())
	writesUnder := func(content string) int {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		current, _ := file.Policy()
		w.Policy.Store(current)
		w.Forget()
		w.sweepAfter(time.Minute)
		return w.episodeWrites()
	}
	assert.Zero(t, writesUnder(meant+"mod: observe"))
	assert.Zero(t, writesUnder(meant+"mode: observ"), "nor does a second typo")
	assert.Equal(t, 1, writesUnder(meant), "once it is mended, the open episode ends")
	assert.Len(t, w.episodes(), 2)

	w.Advance(90 * 24 * time.Hour)
	assert.NotZero(t, writesUnder(meant+"mod: observe"), "the last good policy goes on pruning")
}
