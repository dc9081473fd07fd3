//go:build e2e

package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/episode/episodetest"
	sums "github.com/unstick/unstick/internal/history"
)

// rendered returns the document that a browser makes of a history's page, without its scripts.
func rendered(t *testing.T, episodes []*episode.Episode, now time.Time) string {
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on the PATH")
	}
	var page bytes.Buffer
	require.NoError(t, sums.WritePage(&page, sums.New(episodes, "", time.Time{}, now)))
	path := filepath.Join(t.TempDir(), "history.html")
	require.NoError(t, os.WriteFile(path, page.Bytes(), 0o600))
	// Not t.TempDir, which fails the test if one of the browser's helpers still writes there.
	profile, err := os.MkdirTemp("", "chromium")
	require.NoError(t, err)
	defer os.RemoveAll(profile)

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + profile, "--dump-dom", "file://" + path,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	document, err := exec.CommandContext(t.Context(), browser, args...).Output()
	require.NoError(t, err)
	return regexp.MustCompile(`(?s)<script.*?</script>`).ReplaceAllString(string(document), "")
}

func TestTheHistoryOpensInABrowser(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	empty := rendered(t, nil, now)
	assert.Contains(t, empty, `<section id="nothing" class="card">`)
	assert.Contains(t, empty, `<div id="content" hidden="">`)

	full := rendered(t, append(episodetest.Many(4999, now), episodetest.Hostile(now)), now)
	assert.Contains(t, full, "5,000 episodes.")
	assert.Equal(t, 50, strings.Count(full, `class="track"`))
	assert.Contains(t, full, `<option value="team=payments">`)
	assert.Contains(t, full, "&lt;/script&gt;&lt;img src=x")
	assert.NotContains(t, full, "<img")
	assert.Contains(t, full, "<title>unstick history</title>")
}
