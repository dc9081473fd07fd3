//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

const run = "scheduled__2026-12-24T00:00:00+00:00"

// worker is a Pending worker pod that nothing but its task's state could make stuck.
func worker(task string) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Pod
metadata:
  name: worker-%[1]s
  labels: {airflow-worker: "7", kubernetes_executor: "True"}
  annotations: {dag_id: lab, task_id: %[1]s, run_id: %[2]q, try_number: "1"}
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  initContainers: [{name: fetch, image: %[3]q, command: [sleep, "86400"]}]
  containers: [{name: base, image: %[3]q}]
`, task, run, busybox)
}

func TestAgainstRealAirflow(t *testing.T) {
	t.Parallel()
	const mapped = 120 // A page has 100 at most.
	c := lab.Connect(t)
	airflow := startAirflow(t)
	namespace, through := c.Namespace("tasks", policy.Enforce), proxy.Start(t, c.Account())
	c.Apply(namespace, worker("transform")+worker("load"))
	airflow.do("put", run, "mapped", "queued", "600", fmt.Sprint(mapped))
	airflow.do("put", run, "extract", "queued", "7200")
	airflow.do("put", run, "transform", "queued", "7200")
	airflow.do("put", run, "load", "failed", "600")

	connection := lab.SideBySide + fmt.Sprintf("airflow: [{namespace: %s, url: %q, executor: kubernetes, credentialsFile: %q, timeout: 30s}]\n",
		namespace, airflow.url, filepath.Join(airflow.home, "credentials"))
	p := lab.NewPolicy(t, connection+"causes: {task-abandoned: {grace: 3s}}")
	f := lab.Start(t, through.Config(), p)

	queued := map[finding.State]int{}
	c.Eventually(patience, "every page to be read", func() bool {
		clear(queued)
		for _, found := range lab.Report(t, "scan", "-n", namespace, "--policy", p.Path).Findings {
			if found.Cause == "task-queued" {
				queued[found.State]++
			}
		}
		return len(queued) > 0
	})
	assert.Equal(t, map[finding.State]int{finding.Waiting: mapped, finding.Stuck: 1}, queued)

	c.Eventually(patience, "the abandoned worker to go", func() bool {
		f.Ping(namespace)
		return lab.Get[*corev1.Pod](c, kube.Pods, namespace, "worker-load") == nil
	})
	assert.Equal(t, "queued", airflow.task("extract").State, "a task is failed only on opt-in")

	p.Set(connection + "causes: {task-queued: {action: remedy}}")
	c.Eventually(patience, "the task to fail", func() bool { f.Ping(namespace); return airflow.task("extract").State == "failed" })
	assert.Contains(t, airflow.task("extract").Note, "has no pod")
	assert.Equal(t, "queued", airflow.task("transform").State, "its pod is starting")
	assert.Equal(t, "queued", airflow.task("mapped/0").State, "it is within its grace")
	assert.Equal(t, []string{"DELETE " + namespace + "/pods/worker-load"}, workloadWrites(through))
	assert.Len(t, f.Lines("Remedy applied"), 2)
}

type realAirflow struct {
	t                *testing.T
	home, url, token string
}

func startAirflow(t *testing.T) *realAirflow {
	if os.Getenv("AIRFLOW_TOOLS") == "" {
		t.Skip("set AIRFLOW_TOOLS to where test/airflow/airflow has installed Airflow")
	}
	a := &realAirflow{t: t, home: t.TempDir()}
	t.Cleanup(func() { a.do("down") })
	a.do("up")
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(a.home, name))
		require.NoError(t, err)
		return strings.TrimSpace(string(data))
	}
	a.url = read("url")
	username, password, _ := strings.Cut(read("credentials"), ":")
	login := fmt.Sprintf(`{"username":%q,"password":%q}`, username, password)
	a.token = ask[struct {
		Token string `json:"access_token"`
	}](a, http.MethodPost, "/auth/token", login).Token
	return a
}

func (a *realAirflow) do(args ...string) {
	cmd := exec.Command(lab.Path("test", "airflow", "airflow"), args...)
	cmd.Env = append(os.Environ(), "AIRFLOW_HOME="+a.home)
	out, err := cmd.CombinedOutput()
	require.NoError(a.t, err, "%s", out)
}

type task struct{ State, Note string }

func (a *realAirflow) task(id string) task {
	return ask[task](a, http.MethodGet, "/api/v2/dags/lab/dagRuns/"+url.QueryEscape(run)+"/taskInstances/"+id, "")
}

func ask[T any](a *realAirflow, method, path, body string) (answer T) {
	request, err := http.NewRequest(method, a.url+path, bytes.NewBufferString(body))
	require.NoError(a.t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + a.token}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(a.t, err)
	defer response.Body.Close()
	require.Less(a.t, response.StatusCode, http.StatusMultipleChoices, path)
	require.NoError(a.t, json.NewDecoder(response.Body).Decode(&answer))
	return answer
}
