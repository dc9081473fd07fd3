package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// pod returns a finding about a pod of a Job, which is planned to be failed.
func pod(namespace, job, name string, cause finding.Cause) finding.Finding {
	owner := finding.Ref{Kind: "Job", Name: job}
	return finding.Finding{
		Namespace: namespace, Kind: "Pod", Name: name, Owner: owner, Workload: "job/" + job,
		Cause: cause, State: finding.Stuck, Since: noon.Add(-time.Hour), Summary: "it crashes",
		Remedy: finding.Remedy{Action: finding.FailJob, Status: finding.Planned, Target: &owner},
	}
}

func mixed() []finding.Finding {
	waiting, over := pod("a", "young", "young-1", "crash-loop"), pod("a", "gone", "gone-1", "crash-loop")
	waiting.State, waiting.Due, waiting.Remedy = finding.Waiting, noon.Add(time.Minute), finding.Remedy{Action: finding.None}
	over.Over, over.Remedy = true, finding.Remedy{Action: finding.None}
	pile := pod("a", "etl", "etl", "failed-pile")
	pile.Kind, pile.Pods = "Job", 40
	pile.Remedy.Action, pile.Remedy.Status, pile.Remedy.Deleted = finding.DeletePod, finding.Applied, 35
	return []finding.Finding{
		pod("a", "etl", "etl-1", "crash-loop"), pod("b", "etl", "etl-1", "crash-loop"), pod("a", "etl", "etl-2", "crash-loop"),
		pile, waiting, over,
	}
}

func TestARowIsOneCauseOfOneWorkloadInOneNamespace(t *testing.T) {
	var rows []string
	for _, r := range Group(mixed()) {
		rows = append(rows, fmt.Sprint(r.Namespace, " ", r.Name, " ", r.Size, " ", r.AllPods))
	}
	assert.Equal(t, []string{"a etl-1 2 2", "a etl 1 40", "b etl-1 1 1", "a young-1 1 1", "a gone-1 1 1"}, rows)
}

func TestAWorkloadAndAWriteCountOnce(t *testing.T) {
	assert.Equal(t, Counts{
		Stuck: 2, Waiting: 1, Over: 1, Deleted: 35, Remedies: map[finding.Status]int{finding.Planned: 2, finding.Applied: 1},
	}, Count(mixed()))
}

func written(t *testing.T, r *finding.Report, options Options) string {
	var out strings.Builder
	require.NoError(t, Write(&out, r, options))
	return out.String()
}

func TestTheSummarySaysWhatWasCounted(t *testing.T) {
	for want, r := range map[string]*finding.Report{
		"2 workloads stuck, 1 still within the grace, 1 since healed or gone. " +
			"Remedies: 1 applied, 2 planned, 35 objects deleted.": {Time: noon, Findings: mixed()},
		"Nothing is stuck in namespace a (3 objects judged).":       {Judged: 3},
		"Nothing is stuck in what could be read (1 object judged).": {Judged: 1, Errors: []string{"forbidden"}},
	} {
		assert.Contains(t, strings.Join(strings.Fields(written(t, r, Options{Namespace: "a"})), " "), want)
	}
}

func TestColourIsOnlyWrittenWhenAsked(t *testing.T) {
	r := &finding.Report{Time: noon, Findings: mixed()}
	assert.Contains(t, written(t, r, Options{Colour: true}), "\x1b[31mcrash-loop")
	assert.NotContains(t, written(t, r, Options{}), "\x1b")
}

func TestJSONDecodesToWhatATerminalMustNotSee(t *testing.T) {
	const hidden = "\u009b\u202e\x7f\U000e0001"
	out := written(t, &finding.Report{Errors: []string{hidden}}, Options{Format: JSON})
	assert.False(t, strings.ContainsAny(out, hidden))
	var decoded finding.Report
	require.NoError(t, json.Unmarshal([]byte(out), &decoded))
	assert.Equal(t, []string{hidden}, decoded.Errors)
}

func TestAFailedWriteIsAnError(t *testing.T) {
	reader, writer := io.Pipe()
	full := errors.New("the disk is full")
	reader.CloseWithError(full)
	for _, format := range []Format{Table, Wide, Markdown, JSON, YAML} {
		assert.ErrorIs(t, Write(writer, &finding.Report{}, Options{Format: format}), full, format)
	}
}

func TestCellsAreMeasuredAsATerminalShowsThem(t *testing.T) {
	for cell, want := range map[string]string{
		"etl":               "etl       ",
		"長長":                "長長      ",
		"cafe\u0301":        "cafe\u0301      ",
		"report-1234-7x2kq": "report…2kq",
	} {
		assert.Equal(t, want, fit(cell, 10))
	}
}

func TestWrappingLosesNothing(t *testing.T) {
	for _, unit := range []string{"a", "ab ", "長", "e\u0301", "\u1100", "\u0915\u093e", "\u093e", "🇩🇪"} {
		words := strings.Repeat(unit, 200)
		lines := wrap(words, 20)
		assert.Equal(t, strings.ReplaceAll(words, " ", ""), strings.ReplaceAll(strings.Join(lines, ""), " ", ""))
		for _, line := range lines {
			assert.LessOrEqual(t, widthOf(line), 20, unit)
		}
	}
}

func TestAReportNamesEachCausesEntryOnce(t *testing.T) {
	for _, format := range []Format{Table, Wide, Markdown} {
		var out strings.Builder
		require.NoError(t, Write(&out, &finding.Report{Time: noon, Findings: mixed()}, Options{Format: format}))
		assert.Contains(t, strings.ReplaceAll(out.String(), `\#`, "#"), "\nManual: docs/causes.md#crash-loop, #failed-pile\n", format)

		out.Reset()
		require.NoError(t, Write(&out, &finding.Report{Time: noon}, Options{Format: format}))
		assert.NotContains(t, out.String(), "Manual", format)
	}
}

func TestAnExplanationSaysWhatEveryActionDoes(t *testing.T) {
	for _, cause := range registry.Causes() {
		for _, action := range cause.Remedies {
			f := pod("a", "etl", "etl-1", cause.Name)
			f.Remedy.Action = action
			explanation := &finding.Explanation{
				Time: noon, Object: f.Object(), Findings: []finding.Finding{f}, Tree: []finding.TreeNode{{Ref: f.Object()}},
			}
			var out strings.Builder
			require.NoError(t, WriteExplanation(&out, explanation, Options{Format: Text}))
			assert.Regexp(t, `It would \w`, out.String(), action)
		}
	}
}
