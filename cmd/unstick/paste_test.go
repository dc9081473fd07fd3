package main

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/finding"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestAFragmentGetsAnAnswerAndNoPlan(t *testing.T) {
	const (
		deployments = "NAME  READY  UP-TO-DATE  AVAILABLE  AGE\n"
		noAccount   = ` is forbidden: error looking up service account shop/web: serviceaccount "web" not found`
	)
	for _, tc := range []struct {
		text, summary string
		state         finding.State
	}{
		{
			`Warning  FailedMount  9s (x18 over 22m)  kubelet  MountVolume.SetUp failed for volume "c" : configmap "conf" not found`,
			`needs ConfigMap "conf"`, finding.Stuck,
		},
		{`Warning  FailedCreate  9s (x19 over 47m)  job-controller  Error creating: pods "load-"` + noAccount, `^the pod needs ServiceAccount`, finding.Stuck},
		{`Warning  FailedCreate  9s (x19 over 47m)  replicaset-controller  Error creating: pods "web-"` + noAccount, `^it lacks pods: .*ServiceAccount`, finding.Stuck},
		{`Warning  FailedCreate  9s (x19 over 47m)  cronjob-controller  Error creating job: denied`, `cannot create its Job`, finding.Stuck},
		{"Warning  BackOff  9s (x90 over 47m)  kubelet  Back-off restarting failed container", `^a container keeps crashing$`, finding.Stuck},
		{"Warning  Unhealthy  9s (x90 over 47m)  kubelet  Readiness probe failed: 503", `readiness probe: 503`, finding.Stuck},
		{`Warning  Failed  9s (x9 over 47m)  kubelet  Error: failed to start container "a": exec: "run": executable file not found in $PATH`, `executable|"run"`, finding.Stuck},
		{"Warning  FailedKillPod  9s (x90 over 47m)  kubelet  error killing pod: busy", `past its deletion deadline`, finding.Stuck},
		{"NAME  READY  STATUS  RESTARTS  AGE\nweb  0/1  Unknown  0  52m", `^the pod is not Ready`, finding.Stuck},
		{deployments + "web  0/2  0  0  52m", `^0 of 2 pods ready$`, finding.Stuck},
		{deployments + "web  0/1  1  0  52m\npod/web-6f9c7d8b5-x2k4p  0/1  ImagePullBackOff  0  52m", `image cannot be pulled`, finding.Stuck},
		{
			"Name:  data\nNamespace:  shop\nStatus:  Terminating (lasts 2h)\nVolume:  v\nUsed By:  db-0\nEvents:  <none>",
			`Pod "db-0" still uses it`, finding.Stuck,
		},

		// These do not show when the trouble began.
		{deployments + "web  2/3  3  2  100d", `^2 of 3 pods ready$`, finding.Waiting},
		{"0/6 nodes are available: 6 Insufficient memory.", `too little free memory`, finding.Waiting},
		{"old   Terminating   3d", `namespace is deleted`, finding.Waiting},
		{"Status:       Terminating\nConditions:\n  X  True  Discovery failed for some groups, 1 failing", `an API does not answer`, finding.Waiting},
	} {
		path := temporary(t, tc.text+"\n")
		findings := reportOf(t, "scan", "-f", path).Findings
		require.Len(t, findings, 1, tc.text)
		assert.Regexp(t, tc.summary, findings[0].Summary, tc.text)
		assert.Equal(t, tc.state, findings[0].State, tc.text)
		assert.NotEqual(t, finding.Planned, findings[0].Remedy.Status, tc.text)
		assert.NotEmpty(t, findings[0].Unknown, tc.text)

		out := run(t, "scan", "-f", path).out
		assert.Regexp(t, `kubectl get pods,\S+ .*-o yaml \| unstick scan -f -\n$`, out)
		assert.NotContains(t, out, "Nothing is stuck")
	}
}

func TestAHealthyFragmentIsNoFinding(t *testing.T) {
	for _, text := range []string{
		"NAME  READY  UP-TO-DATE  AVAILABLE  AGE\nweb  2/2  2  2  9d\nidle  0/0  0  0  9d",
		"NAME  DESIRED  CURRENT  READY  AGE\nweb-6f9c7d8b5  0  0  0  9d",
		"NAME  STATUS  COMPLETIONS  DURATION  AGE\nlong  Running  0/1  9h  9h\nlater  Suspended  0/1    9h",
		"Normal  WaitForFirstConsumer  9s (x90 over 47m)  persistentvolume-controller  waiting for first consumer to be created",
	} {
		assert.Empty(t, reportOf(t, "scan", "-f", temporary(t, text+"\n")).Findings, text)
	}
}

func TestACrashLoopThatAFileCaughtBetweenTwoCrashes(t *testing.T) {
	object := func(restarts int32, lasted, running time.Duration, edits ...func(*corev1.ContainerStateTerminated)) string {
		pod := ct.Pod("api-0", 19*time.Hour, ct.Restart(corev1.RestartPolicyAlways),
			ct.Running("main", running), ct.Restarted("main", restarts, 1, lasted, running+5*time.Minute))
		pod.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
		pod.Status.ContainerStatuses[0].Ready = true
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		for _, edit := range edits {
			edit(pod.Status.ContainerStatuses[0].LastTerminationState.Terminated)
		}
		data, err := json.Marshal(pod)
		require.NoError(t, err)
		return string(data)
	}
	rebooted := func(exit *corev1.ContainerStateTerminated) { exit.Reason = "Unknown" }
	shortPause := func(exit *corev1.ContainerStateTerminated) {
		exit.StartedAt, exit.FinishedAt = ct.Ago(time.Minute), ct.Ago(30*time.Second)
	}
	const nothing finding.State = ""
	for text, want := range map[string]finding.State{
		"api-0  1/1  Running  212 (1m ago)  19h":                finding.Stuck,
		"api-0  2/2  Running  212 (1m ago)  19h":                finding.Stuck,
		"api-0  1/1  Running  212 (1m ago)  30d":                finding.Waiting,
		"api-0  1/1  Running  212 (1m ago)":                     finding.Waiting,
		"api-0  1/1  Running  212  19h":                         finding.Waiting,
		"api-0  1/1  Running  6 (1m ago)  20m":                  finding.Waiting,
		object(212, 30*time.Second, 20*time.Second):             finding.Stuck,
		object(212, 4*time.Minute, 5*time.Minute):               finding.Stuck,
		"api-0  1/1  Running  212 (10m ago)  19h":               nothing,
		"api-0  1/1  Running  4 (1m ago)  19h":                  nothing,
		"api-0  1/1  Running  6 (1m ago)  200d":                 nothing,
		"api-0  1/1  Running  6  20m":                           nothing,
		"api-0  1/1  Running  212  200d":                        nothing,
		"api-0  0/1  Completed  212 (1m ago)  19h":              nothing,
		object(212, 30*time.Second, 3*time.Minute):              nothing,
		object(212, 10*time.Minute, 20*time.Second):             nothing,
		object(6, 30*time.Second, 20*time.Second):               finding.Stuck,
		object(6, 30*time.Second, 20*time.Second, rebooted):     nothing,
		object(6, 30*time.Second, 20*time.Second, shortPause):   nothing,
		object(212, 30*time.Second, 20*time.Second, shortPause): finding.Waiting,
		object(4, 30*time.Second, 20*time.Second):               nothing,
	} {
		findings := reportOf(t, "scan", "-f", temporary(t, text+"\n"), "--now", ct.Start.Format(time.RFC3339)).Findings
		if want == nothing {
			assert.Empty(t, findings, text)
			continue
		}
		require.Len(t, findings, 1, text)
		assert.EqualValues(t, "crash-loop", findings[0].Cause, text)
		assert.Equal(t, want, findings[0].State, text)
		assert.Regexp(t, `is ready for the moment, but has restarted \d+ times`, findings[0].Summary)
		assert.Equal(t, finding.None, findings[0].Remedy.Action, text)
	}
}
