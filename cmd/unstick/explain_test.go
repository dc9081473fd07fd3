package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExplainTellsTheStory(t *testing.T) {
	slow := temporary(t, "causes: {image-invalid: {grace: 1h}}")
	for command, want := range map[string][]string{
		"cj/forbid-blocked": {
			"CronJob cron/forbid-blocked has been stuck for 30m (image-unavailable)", "blocked 29 runs",
			"└─ Pod/forbid-blocked-29969865-dbfgv Pending (ImagePullBackOff) <- image-unavailable",
			"CronJob JobAlreadyActive", "It would fail the Job", "Rule: a real attempt failed after the grace. To release it, wait",
		},
		"cronjobs.batch pending-pile": {"and 27 more"},
		"cj error-pile":               {"66 Failed pods", "delete the Failed pods beyond those kept"},
		"deploy/init-order-waits": {
			`kubectl -n airflow patch deployment init-order-waits -p '{"spec":{"template":{"spec":{"$setElementOrder/initContainers":[{"name":"cloud-sql-proxy"},{"name":"wait-for-airflow-migrations"}]}}}}'`,
			"logs are not in the input", "Nothing: only a change to the template helps",
		},
		"sts/broken-rollout":                 {"(rollout-blocked)", "kubectl -n apps delete pod broken-rollout-0"},
		"worker-missing-claim":               {"it would fail the pod", `Not known PersistentVolumeClaim "airflow-dags" is not in the input`},
		"job/image-invalid --policy " + slow: {"has been waiting for 31m", "If this lasts until 10:44:02 UTC, in 29m, it would fail the Job"},
		"Deployment/init-order-right":        {"is healthy"},
		"po/healthy":                         {"is healthy"},
		"job/long-init":                      {"is not stuck in any known way, but has 1 pod not ready"},
		"job/retries-then-fails":             {"is not stuck: it has Failed (BackoffLimitExceeded)"},
		"job/suspended":                      {"is suspended"},
	} {
		r := run(t, append(append([]string{"explain"}, strings.Fields(command)...), "-f", lab)...)
		require.Equal(t, result{out: r.out}, r, command)
		for _, words := range want {
			assert.Contains(t, strings.Join(strings.Fields(r.out), " "), words, command)
		}
	}
}

func TestExplainKnowsAJobByItsPodAndSaysWhatTextLacks(t *testing.T) {
	story := strings.Join(strings.Fields(run(t, "explain", "job/report", "-f", pastes+"describe-in-markdown.md").out), " ")
	assert.Contains(t, story, "Job etl/report has been stuck for 25m")
	assert.Contains(t, story, "but is held back: kubectl describe does not show")
}

func TestExplainAsksWhichNamespace(t *testing.T) {
	paste := read(t, pastes+"typed-lists.json")
	r := runAs(t, "unstick", paste+strings.ReplaceAll(paste, `"etl"`, `"staging"`), "explain", "report-7x2kq", "-f", "-")
	assert.Equal(t, exitError, r.status)
	assert.Contains(t, r.errOut, "is in namespaces etl, staging; choose one with -n")
}
