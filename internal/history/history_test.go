package history_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/episode/episodetest"
	"github.com/unstick/unstick/internal/history"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/report"
)

var now = time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)

// spared returns episodes that began some time ago, and in which only the mode held a remedy back.
func spared(n int, ago, lasted time.Duration, outcome episode.Outcome, reason episode.Reason) (episodes []*episode.Episode) {
	for i := range n {
		e := episodetest.Observed("no", "job/load"+strings.Repeat("s", i), now.Add(-ago))
		if outcome != episode.Open {
			e.Status.Outcome, e.Status.Reason, e.Status.Ended = outcome, reason, e.Spec.Since.Add(lasted)
		}
		episodes = append(episodes, e)
	}
	return episodes
}

func TestOnlyDecidedCasesAreEvidence(t *testing.T) {
	const day = 24 * time.Hour
	unheld := spared(30, day, time.Hour, episode.Healed, episode.Unchanged)
	for _, e := range unheld {
		e.Status.WouldHave = nil
	}
	edited := func(n int) []*episode.Episode { return spared(n, day, time.Hour, episode.Healed, episode.Edited) }
	oneWorkload, seenStuck := edited(50), spared(50, 2*day, 0, episode.Open, "")
	for i := range 50 {
		oneWorkload[i].Spec.Workload = "cronjob/nightly"
		seenStuck[i].Status.StuckADayLater = true
	}
	for name, test := range map[string]struct {
		episodes     []*episode.Episode
		verdict      history.Verdict
		wrong, right int
	}{
		"healed, and would not have been killed": {unheld, history.NoCases, 0, 0},
		"one too few":                            {edited(9), history.TooThin, 0, 9},
		"enough":                                 {edited(10), history.GraceHeld, 0, 10},
		"one wrong among many":                   {append(edited(99), spared(1, day, time.Hour, episode.Healed, episode.Unchanged)...), history.LongerGrace, 1, 99},
		"failed anyway":                          {spared(10, day, time.Hour, episode.Deleted, episode.Failed), history.GraceHeld, 0, 10},
		"deleted unseen":                         {spared(50, day, time.Hour, episode.Deleted, episode.Gone), history.TooThin, 0, 0},
		"stuck on something else":                {spared(50, day, time.Hour, episode.Healed, episode.AnotherCause), history.TooThin, 0, 0},
		"open, and may yet heal":                 {spared(50, day, 0, episode.Open, ""), history.TooThin, 0, 0},
		"open for over a day":                    {spared(50, 2*day, 0, episode.Open, ""), history.TooThin, 0, 0},
		"gone when unstick came back":            {spared(50, 9*day, 8*day, episode.Deleted, episode.Gone), history.TooThin, 0, 0},
		"seen stuck a day later":                 {seenStuck, history.GraceHeld, 0, 50},
		"one workload, over and over":            {oneWorkload, history.TooThin, 0, 50},
	} {
		h := history.New(test.episodes, "", time.Time{}, now)
		require.Len(t, h.Causes, 1, name)
		assert.Equal(t, test.verdict, h.Causes[0].Advice.Verdict, name)
		assert.Equal(t, []int{test.wrong, test.right}, []int{h.Totals.WrongKills, h.Totals.RightKills}, name)
		assert.Equal(t, test.wrong > 0, h.SuggestedPolicy != "", name)
	}
	assert.Contains(t, history.New(edited(10), "", time.Time{}, now).Causes[0].Advice.Text, "up to 26%")
}

func TestTheSuggestedPolicyLoadsAndSparesTheSlowest(t *testing.T) {
	episodes := append(spared(3, time.Hour, 7*time.Minute, episode.Healed, episode.Unchanged),
		spared(1, time.Hour, 20*time.Minute, episode.Healed, episode.Unchanged)...)
	p, err := config.Parse("suggested", []byte(history.New(episodes, "", time.Time{}, now).SuggestedPolicy))
	require.NoError(t, err)
	assert.Equal(t, policy.Duration(35*time.Minute), *policy.For(p, episodes[0].Spec.Cause, "no", nil).Grace)
	assert.Equal(t, policy.Duration(5*time.Minute), *policy.For(p, episodes[0].Spec.Cause, "other", nil).Grace)
}

func TestAPeriodHoldsWhatWasOpenInIt(t *testing.T) {
	episodes := append(spared(1, 100*time.Hour, 0, episode.Open, ""), spared(2, 3*time.Hour, 2*time.Hour, episode.Deleted, episode.Gone)...)
	assert.Len(t, history.New(episodes, "", now.Add(-time.Hour), now).Episodes, 3)
	assert.Len(t, history.New(episodes, "", now.Add(-time.Hour+time.Second), now).Episodes, 1)
}

func written(t *testing.T, format report.Format, episodes ...*episode.Episode) string {
	var out strings.Builder
	require.NoError(t, report.WriteHistory(&out, history.New(episodes, "", time.Time{}, now), report.Options{Format: format}))
	return out.String()
}

func TestNoEpisodesClaimNoSafety(t *testing.T) {
	for _, format := range []report.Format{report.Table, report.Markdown, report.HTML} {
		assert.Contains(t, written(t, format), "shows nothing about whether")
	}
	assert.Contains(t, written(t, report.JSON), `"episodes": []`)
}

func TestJSONHasTheAgreedFields(t *testing.T) {
	var got struct{ Episodes []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(written(t, report.JSON, spared(1, time.Hour, time.Minute, episode.Healed, episode.Unchanged)...)), &got))
	assert.Subset(t, got.Episodes[0], map[string]any{
		"namespace": "no", "workload": "job/load", "cause": "volume-source-missing", "since": "2026-03-09T11:00:00Z",
		"ended": "2026-03-09T11:01:00Z", "outcome": "healed", "reason": "Unchanged", "wrongKill": true,
	})
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	e := episodetest.Hostile(now)
	for line := range strings.Lines(written(t, report.Table, append(episodetest.Many(200, now), e)...)) {
		assert.NotContains(t, line, "\x1b")
		assert.LessOrEqual(t, len([]rune(line)), 101)
	}
	markdown := written(t, report.Markdown, e)
	assert.Contains(t, markdown, `\<\!channel\>`)
	assert.NotRegexp(t, `[^\\]<img|@here|https://|[^\\]\]\(`, markdown)

	page := written(t, report.HTML, e)
	assert.Equal(t, 2, strings.Count(page, "</script>"))
	assert.NotContains(t, page, "<img")
	assert.Contains(t, page, "{{js}}", "the text is not taken for a placeholder")
}

func TestTheHistoryNamesTheCausesEntry(t *testing.T) {
	for _, format := range []report.Format{report.Table, report.Markdown, report.HTML} {
		page := written(t, format, spared(1, time.Hour, 0, episode.Open, "")...)
		assert.Contains(t, strings.ReplaceAll(page, `\#`, "#"), "docs/causes.md#volume-source-missing", format)
	}
}
