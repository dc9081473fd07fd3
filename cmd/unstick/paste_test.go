package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/finding"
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
