//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

const secretive = `---
apiVersion: batch/v1
kind: Job
metadata:
  name: secretive
  annotations: {example.com/token: hush-annotation}
spec:
  template:
    metadata: {annotations: {example.com/token: hush-template}}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      initContainers:
      - name: first
        image: localhost/busybox:1
        command: [sh, -c, "until nc 127.0.0.1 5432; do echo hush-command; sleep 1; done"]
        env: [{name: PASSWORD, value: hush-env}]
      containers:
      - name: main
        image: localhost/busybox:1
        args: [--token=hush-argument]
        readinessProbe: {exec: {command: [check, hush-probe]}}
      - {name: cloud-sql-proxy, image: "localhost/busybox:1"}
`

func TestARecordingHoldsNoSecretAndReplaysToTheSameFindings(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace, p := c.Namespace("record", ""), lab.NewPolicy(t, quick+"  init-order: {grace: 3s}")
	c.Apply(namespace, jobWithoutClaim("claim")+jobOf("image", "127.0.0.1:5000/none:1", "")+jobOf("healthy", busybox, "")+
		jobOf("account", busybox, "serviceAccountName: nobody")+secretive)
	awaitPlans(t, c, namespace, p, 4)

	// Objects that change while it records are redacted on another path than those that it lists.
	changed := make(chan error)
	go func() {
		time.Sleep(3 * time.Second)
		_, err := lab.Kubectl("", "label", "pods,jobs", "--all", "-n", namespace, "touched=yes")
		changed <- err
	}()
	recorded, stderr, status := lab.Run(t, "record", "-n", namespace, "--for", "15s")
	require.Zero(t, status, stderr)
	require.NoError(t, <-changed)
	require.Contains(t, recorded, "dev.knative.apiserver.resource.update")
	for _, secret := range []string{"hush", "86400", "last-applied", `"command"`, `"args"`, `"env"`} {
		assert.NotContains(t, recorded, secret)
	}

	path := filepath.Join(t.TempDir(), "recording.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(recorded), 0o600))
	gist := func(report *finding.Report) (all []string) {
		for _, f := range report.Findings {
			all = append(all, strings.Join([]string{f.Name, string(f.Cause), string(f.State), f.Since.String(), f.Summary, string(f.Remedy.Action)}, " | "))
		}
		return all
	}
	live := gist(lab.Report(t, "scan", "-n", namespace, "--policy", p.Path))
	assert.Len(t, live, 4)
	assert.ElementsMatch(t, live, gist(lab.Report(t, "replay", path, "--policy", p.Path)))
}

func TestScanChangesNothingUntilItIsToldTo(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace, p := c.Namespace("scan", ""), lab.NewPolicy(t, quick)
	c.Apply(namespace, jobWithoutClaim("ours")+jobWithoutClaim("theirs"))
	c.Kubectl("label", "job", "ours", "-n", namespace, "team=data")
	awaitPlans(t, c, namespace, p, 2)
	scan := []string{"scan", "-n", namespace, "--policy", p.Path}

	_, _, status := lab.Run(t, append(scan, "--fail-on-stuck")...)
	assert.Equal(t, 1, status)
	assert.Empty(t, c.Kubectl("get", "leases", "-n", namespace, "-o", "name"))
	assert.Empty(t, ownEvents(c, namespace, "RemedyHeld"))

	c.SetMode(namespace, policy.Off)
	assert.Equal(t, finding.GuardMode, lab.Report(t, append(scan, "--apply")...).Findings[0].Remedy.Guard)
	c.SetMode(namespace, policy.Observe)
	assert.Equal(t, finding.Applied, lab.Report(t, append(scan, "--apply", "-l", "team=data")...).Findings[0].Remedy.Status)
	c.Eventually(patience, "the Job to fail", func() bool { return len(failedJobs(c, namespace)) > 0 })
	assert.Equal(t, []string{"ours"}, failedJobs(c, namespace))
}

func TestAForbiddenReadGetsOneLine(t *testing.T) {
	t.Parallel()
	lab.Connect(t)
	stdout, stderr, status := lab.Run(t, "scan", "-n", "default", "--as", "nobody")
	assert.Equal(t, 2, status)
	assert.Empty(t, stdout)
	assert.Regexp(t, `^error: User "nobody" cannot list resource "pods".*ask for that right.*\n$`, stderr)
}
