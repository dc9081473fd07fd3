package wait_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wait"
)

func TestAScreenDrawsOverWhatFitsTheTerminal(t *testing.T) {
	named := func(name string) wait.Workload { return wait.Workload{Key: analyzer.Key{Kind: kube.Jobs, Name: name}} }
	rows := []wait.Row{
		{Workload: named("a"), Outcome: done, Status: "complete"},
		{Workload: named("b"), Outcome: finding.WaitUnfinished, Status: "1 active", Trouble: "two\nlines " + strings.Repeat("long ", 9)},
	}
	var out strings.Builder
	screen := &wait.Screen{Out: &out, Size: func() (int, int) { return 30, 4 }}
	screen.Show(65*s, rows)
	lines := strings.Split(out.String(), "\n")
	assert.Equal(t, []string{" 1:05  1 of 2 workloads done", "  job/b: 1 active"}, lines[:2])
	assert.Regexp(t, `^    two.{21}…$`, lines[2])
	assert.Len(t, lines, 4)

	out.Reset()
	screen.Warn("no Events")
	screen.Show(66*s, rows[:1])
	assert.Equal(t, "\r\x1b[3A\x1b[Jwarning: no Events\n 1:06  1 of 1 workload done\n  job/a: complete\n", out.String())
}

func TestTextFromTheClusterStaysTextInALog(t *testing.T) {
	var out strings.Builder
	log := &wait.Log{Out: &out}
	log.Show(0, []wait.Row{{Outcome: finding.WaitUnfinished, Trouble: "a\n::error::b\x1b[2J ##vso[task.complete]"}})
	assert.NotContains(t, out.String(), "##vso[")
	assert.Regexp(t, `^[^\n\x1b]+::error::[^\n\x1b]+\n$`, out.String())
}
