//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

func rolloutOf(image string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec: {terminationGracePeriodSeconds: 1, containers: [{name: main, image: %q, command: [sleep, "86400"]}]}
`, image)
}

// suspendedJob runs a script once it is resumed, and is removed as soon as it has ended.
func suspendedJob(script string) string {
	return fmt.Sprintf(`---
apiVersion: batch/v1
kind: Job
metadata: {name: load}
spec:
  suspend: true
  backoffLimit: 0
  ttlSecondsAfterFinished: 0
  template:
    spec: {restartPolicy: Never, containers: [{name: main, image: %q, command: [sh, -c, %q]}]}
`, busybox, script)
}

// startWait waits for job/load through a proxy, with only the right to read Jobs, pods and logs.
// It returns once that is watching, with a function that returns the output and the exit status.
func startWait(t *testing.T, c *lab.Cluster, namespace string) (*proxy.Proxy, func() (string, int)) {
	c.Kubectl("create", "role", "wait", "-n", namespace, "--verb", "get,list,watch", "--resource", "jobs,pods,pods/log")
	c.Kubectl("create", "rolebinding", "wait", "-n", namespace, "--role", "wait", "--serviceaccount", namespace+":default")
	c.Eventually(patience, "the role to be in force", func() bool {
		_, err := lab.Kubectl("", "auth", "can-i", "watch", "jobs", "-n", namespace, "--as", "system:serviceaccount:"+namespace+":default")
		return err == nil
	})
	account := rest.AnonymousClientConfig(c.Config)
	account.BearerToken = strings.TrimSpace(c.Kubectl("create", "token", "default", "-n", namespace))
	between := proxy.Start(t, account)

	var out strings.Builder
	cmd := exec.CommandContext(t.Context(), lab.Binary(t), "wait", "job/load", "-n", namespace,
		"--timeout", patience.String(), "--kubeconfig", lab.Kubeconfig(t, between.Config()))
	cmd.Stdout, cmd.Stderr = &out, &out
	require.NoError(t, cmd.Start())
	c.Eventually(patience, "the watch of the pods", func() bool {
		return slices.ContainsFunc(between.Requests(), func(r proxy.Record) bool { return r.IsWatch() && strings.HasSuffix(r.Path, "/pods") })
	})
	return between, func() (string, int) {
		_ = cmd.Wait() // The exit status tells.
		assert.Empty(t, between.Writes())
		return out.String(), cmd.ProcessState.ExitCode()
	}
}

func resume(c *lab.Cluster, namespace string) {
	c.Kubectl("patch", "job", "load", "-n", namespace, "-p", `{"spec": {"suspend": false}}`)
}

func TestWaitFailsABrokenRolloutAndPassesItsFix(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace, path := c.Namespace("wait", ""), filepath.Join(t.TempDir(), "api.yaml")
	deploy := func(image string) (string, int) {
		require.NoError(t, os.WriteFile(path, []byte(rolloutOf(image)), 0o600))
		c.Apply(namespace, rolloutOf(image))
		stdout, stderr, status := lab.Run(t, "wait", "-f", path, "-n", namespace, "--timeout", patience.String())
		return stderr + stdout, status
	}
	out, status := deploy("Not Valid")
	assert.Equal(t, 1, status, out)
	assert.Contains(t, out, "has failed")
	assert.Contains(t, out, "(image-invalid)")

	out, status = deploy(busybox)
	assert.Zero(t, status, out)
	c.Kubectl("rollout", "status", "deployment/api", "-n", namespace, "--timeout", "30s")
}

func TestWaitTellsWhyAJobThatIsRemovedAtOnceHasFailed(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace := c.Namespace("wait", "")
	c.Apply(namespace, suspendedJob("exit 3"))
	_, ended := startWait(t, c, namespace)
	resume(c, namespace)
	out, status := ended()
	assert.Equal(t, 1, status, out)
	assert.Contains(t, strings.Join(strings.Fields(out), " "), "exit code 3")
}

func TestWaitSeesAJobCompleteAcrossABrokenWatch(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace := c.Namespace("wait", "")
	c.Apply(namespace, suspendedJob("true"))
	between, ended := startWait(t, c, namespace)

	between.Intercept(func(*proxy.Request, proxy.Forward) (*http.Response, error) { return nil, errors.New("down") })
	between.Disconnect()
	resume(c, namespace)
	c.Eventually(patience, "the Job to be removed", func() bool { return lab.Get[*batchv1.Job](c, kube.Jobs, namespace, "load") == nil })
	between.Intercept(nil)
	out, status := ended()
	assert.Zero(t, status, out)
}
