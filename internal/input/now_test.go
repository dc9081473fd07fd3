package input_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/unstick/unstick/internal/input"
)

func TestNowIsTheNewestTimeAtWhichAnythingHappened(t *testing.T) {
	description := contents(t, pastes+"describe-current.txt")
	deleted := func(fields string) string { return edit(t, podYAML("a"), "  name: a", fields+"\n  name: a") }
	clock := noon.Add(72 * time.Hour)
	for name, tc := range map[string]struct {
		text string
		want time.Time
	}{
		"a deadline lies ahead":     {deleted("  deletionTimestamp: 2026-12-25T13:00:00Z"), noon.Add(-25 * time.Minute)},
		"the deletion has happened": {deleted("  deletionTimestamp: 2026-12-25T13:00:00Z\n  deletionGracePeriodSeconds: 3600"), noon},
		"start time and an age":     {description, noon},
		"Scheduled alone":           {upTo(t, description, "  Warning"), noon},
		"the node started it late":  {edit(t, description, "Scheduled    25m", "Scheduled    55m"), noon},
		"a start time and no age":   {upTo(t, description, "Events:"), noon.Add(-25 * time.Minute)},
		"ages alone":                {contents(t, pastes+"events-and-pods-tables.txt"), clock},
	} {
		in := input.Read([]string{"-"}, input.Options{Stdin: strings.NewReader(tc.text), Clock: clock})
		assert.Empty(t, in.Problems, name)
		assert.Equal(t, tc.want, in.Snapshot.Now(), name)
	}
}

func TestAgesCountFromNowUnlessTheTextIsFromAnotherTime(t *testing.T) {
	for _, tc := range []struct {
		file      string
		now, base time.Time
	}{
		{"describe-current.txt", noon.Add(40 * time.Second), noon.Add(40 * time.Second)},
		{"describe-current.txt", noon.Add(time.Hour), noon},
		{"events-and-pods-tables.txt", noon.Add(time.Hour), noon.Add(time.Hour)},
	} {
		in := input.Read([]string{pastes + tc.file}, input.Options{Now: tc.now})
		assert.Equal(t, tc.now, in.Snapshot.Now())
		assert.Equal(t, tc.base.Add(-30*time.Second), eventAbout(t, in, onlyPod(t, in), "FailedMount").LastTimestamp.Time)
	}
}
