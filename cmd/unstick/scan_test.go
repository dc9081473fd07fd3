package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/report"
)

func TestTheLabAfterHalfAnHour(t *testing.T) {
	got := map[string]string{}
	for _, r := range report.Group(reportOf(t, "scan", "-f", lab).Findings) {
		require.Equal(t, finding.Stuck, r.State)
		got[r.Namespace+" "+r.Owner.String()] += strings.TrimSpace(fmt.Sprint(r.Cause, " ", r.Remedy.Action, " ", r.Remedy.Status))
	}
	// The verdicts of test/lab/scenarios/README.md. Whatever it leaves alone has no finding, but for
	// the quota's Job and two claims, for which the lab has no storage.
	// Without managedFields, the file does not show when an image was last pulled.
	assert.Equal(t, map[string]string{
		"airflow Pod/worker-missing-secret":  "volume-source-missing fail-pod planned",
		"airflow Pod/worker-missing-claim":   "claim-missing fail-pod planned",
		"batch Job/missing-secret":           "volume-source-missing fail-job planned",
		"batch Job/missing-key":              "volume-source-missing fail-job planned",
		"batch Job/missing-host-path":        "volume-refused fail-pod planned",
		"batch Job/missing-env-secret":       "container-config fail-job planned",
		"batch Job/missing-claim":            "claim-missing fail-job planned",
		"batch Job/missing-account":          "pods-refused fail-job planned",
		"batch Job/runs-as-root":             "container-config fail-job planned",
		"batch Job/image-not-found":          "image-unavailable fail-job held",
		"batch Job/image-invalid":            "image-invalid fail-job planned",
		"batch Job/image-never-pulled":       "image-invalid fail-pod planned",
		"batch Job/crash-loop":               "crash-loop fail-job planned",
		"batch Job/init-order":               "init-order fail-job planned",
		"batch Job/sidecar-outlives-error":   "sidecar-outlives fail-pod planned",
		"batch Job/sidecar-outlives-success": "sidecar-outlives complete-job planned",
		"cron CronJob/forbid-blocked":        "image-unavailable fail-job held",
		"cron CronJob/pending-pile":          "volume-source-missing fail-job planned",
		"cron CronJob/error-pile":            "failed-pile delete-pod planned" + "runs-failing none",
		"apps StatefulSet/broken-rollout":    "rollout-blocked delete-pod held",
		"apps Pod/bare-missing-secret":       "volume-source-missing fail-pod planned",

		"fdb FoundationDBCluster/foundationdb-cluster": "leftover none" + "claim-unbound none",
		"airflow Deployment/init-order-waits":          "init-order none",
		"airflow Deployment/init-order-crashes":        "init-order none",
		"apps Deployment/crash-loop":                   "crash-loop none",
		"apps Deployment/missing-secret":               "volume-source-missing none",
		"apps Pod/held-by-finalizer":                   "terminating none",
		"batch Job/registry-down":                      "image-pull-failing none",
		"batch Job/no-matching-node":                   "unschedulable none",
		"full Job/waits-for-quota":                     "pods-delayed none",
	}, got)

	optedIn := reportOf(t, "scan", "-f", lab, "-n", "fdb", "--policy", temporary(t, "causes: {leftover: {action: remedy}}")).Findings
	require.Len(t, optedIn, 3)
	assert.Equal(t, "foundationdb-cluster-log-1-data delete-leftovers", fmt.Sprint(optedIn[0].Name, " ", optedIn[0].Remedy.Action))
}

func TestADescriptionGivesTheSameCausesAndNoPlan(t *testing.T) {
	want, got := map[string]finding.Cause{}, map[string]finding.Cause{}
	for _, f := range reportOf(t, "scan", "-f", lab).Findings {
		if f.Namespace != "cron" && f.Namespace != "fdb" {
			want[f.Name] = f.Cause
		}
	}
	// The text has no StatefulSet, and kubectl does not show that a finished pod is being deleted.
	want["broken-rollout-0"] = "image-unavailable"
	delete(want, "held-by-finalizer")
	for _, f := range reportOf(t, "scan", "-f", fixtures+"describe.txt.gz").Findings {
		got[f.Name] = f.Cause
		assert.NotEqual(t, finding.Planned, f.Remedy.Status, f.Name)
		assert.NotEmpty(t, f.Unknown, f.Name)
	}
	assert.Equal(t, want, got)
}

func TestEveryPasteGivesTheOneResult(t *testing.T) {
	files, err := os.ReadDir(pastes)
	require.NoError(t, err)
	files = slices.DeleteFunc(files, func(file os.DirEntry) bool { return file.Name() == "README.md" || file.Name()[0] == '.' })
	require.Len(t, files, 8)
	for _, file := range files {
		for _, now := range []string{"", "2026-12-25T12:00:00Z"} {
			report := reportOf(t, "scan", "-f", pastes+file.Name(), "--now", now)
			require.Len(t, report.Findings, 1, file.Name())
			f := report.Findings[0]
			assert.Equal(t, "etl Pod/report-7x2kq Job/report volume-source-missing stuck", fmt.Sprint(f.Namespace, " ", f.Object(), " ", f.Owner, " ", f.Cause, " ", f.State), file.Name())
			assert.Equal(t, 25*time.Minute, report.Time.Sub(f.Since).Round(time.Minute), file.Name())
			assert.Equal(t, `volume "creds" needs Secret "warehouse-creds", which does not exist`, f.Summary)
			assert.Equal(t, `create Secret "warehouse-creds" in namespace "etl", or correct the name`, f.Fix)
		}
	}
}

func TestTheJSONKeepsItsShape(t *testing.T) {
	r := run(t, "scan", "-f", pastes+"typed-lists.json", "-o", "json")
	assert.JSONEq(t, read(t, "testdata/report.json"), r.out)
	asJSON, err := yaml.YAMLToJSON([]byte(run(t, "scan", "-f", pastes+"typed-lists.json", "-o", "yaml").out))
	require.NoError(t, err)
	assert.JSONEq(t, r.out, string(asJSON))
	assert.Contains(t, run(t, "scan", "-f", lab, "-l", "no=such", "-o", "json").out, `"findings": []`)
}

func TestTheExitStatusTellsStuckFromWaiting(t *testing.T) {
	paste := pastes + "typed-lists.json"
	assert.Zero(t, run(t, "scan", "-f", paste).status)
	assert.Equal(t, exitStuck, run(t, "scan", "-f", paste, "--fail-on-stuck").status)
	early := run(t, "scan", "-f", paste, "--fail-on-stuck", "--now", "2026-12-25T11:39:59Z")
	assert.Zero(t, early.status)
	assert.Contains(t, early.out, "waiting 1s")
}

func TestWholeDocumentsBesideADamagedOneAreReported(t *testing.T) {
	whole := read(t, pastes+"typed-lists.json")
	r := run(t, "scan", "--fail-on-stuck", "-f", temporary(t, whole+strings.Replace(whole, `"PodList"`, `"PodList`, 1)))
	assert.Equal(t, exitError, r.status)
	assert.Contains(t, r.out, "volume-source-missing")
	assert.Regexp(t, `^error: .*input.*267`, r.errOut)
}

func TestAnInputWithNoWorkloadIsNotCalledHealthy(t *testing.T) {
	r := runAs(t, "unstick", `{"apiVersion":"v1","kind":"Node","metadata":{"name":"n"}}`, "scan", "-f", "-")
	assert.Equal(t, exitError, r.status)
	assert.Empty(t, r.out)
	assert.Contains(t, r.errOut, "nothing to judge")
}

func TestTheTableHasARowForAWorkloadAndFitsItsColumns(t *testing.T) {
	long := strings.Repeat("長", 63)
	input := strings.NewReplacer("report", long, `"etl"`, `"`+strings.Repeat("n", 63)+`"`).Replace(read(t, pastes+"typed-lists.json"))
	r := runAs(t, "unstick", input, "scan", "-f", "-", "-f", lab, "--now", "2026-12-25T12:00:00Z")
	require.Empty(t, r.errOut)
	for line := range strings.Lines(r.out) {
		// A command is never wrapped, so that it can be pasted.
		if !strings.HasPrefix(line, "Next: ") {
			assert.LessOrEqual(t, new(runewidth.Condition).StringWidth(strings.TrimSuffix(line, "\n")), 100, line)
		}
	}
	assert.Len(t, regexp.MustCompile(`(?m)^cron +cronjob/pending-pile +volume-source-missing +30 `).FindAllString(r.out, -1), 1)
	assert.Regexp(t, `^NAMESPACE.*\ncron +cronjob/forbid-blocked`, r.out, "the worst comes first")
}

func TestWordsFromAClusterComeOutHarmless(t *testing.T) {
	const hostile = `\u001b[2J\u009b\u202e\r$(reboot)|<b>`
	input := strings.NewReplacer(
		"report-7x2kq", "--all"+hostile, `"report"`, `"it's`+hostile+`"`, `"etl"`, `"x`+hostile+`"`, `secret \"warehouse-creds\" not found`, hostile,
	).Replace(read(t, pastes+"typed-lists.json"))
	name := "job/it's\x1b[2J\u009b\u202e\r$(reboot)|<b>"
	for _, command := range [][]string{
		{"scan"}, {"scan", "-o", "wide"}, {"scan", "-o", "json"}, {"scan", "-o", "yaml"}, {"scan", "-o", "markdown"},
		{"explain", name}, {"explain", name, "-o", "json"}, {"explain", name + "x"},
	} {
		r := runAs(t, "unstick", input, append(command, "-f", "-")...)
		assert.Contains(t, r.out+r.errOut, "(reboot)", command)
		assert.False(t, strings.ContainsFunc(r.out+r.errOut, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }), command)
	}
	table := runAs(t, "unstick", input, "scan", "-f", "-").out
	assert.Contains(t, table, `Next: unstick explain 'job/it'\''s\x1b[2J\u009b\u202e\r$(reboot)|<b>' -n 'x\x1b[2J`)
	assert.Contains(t, runAs(t, "unstick", input, "scan", "-f", "-", "-o", "markdown").out, `\$(reboot)\|\<b\>`)
}

func TestColourNeedsATerminalAndConsent(t *testing.T) {
	assert.True(t, wantsColour(true, nil))
	assert.False(t, wantsColour(false, nil))
	assert.False(t, wantsColour(true, map[string]string{"NO_COLOR": "1"}))
	assert.False(t, wantsColour(true, map[string]string{"TERM": "dumb"}))
}
