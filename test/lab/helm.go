//go:build e2e

package lab

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
)

// Helm runs helm with some input, and returns its output. It skips the test if there is none.
func Helm(t testing.TB, input string, args ...string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip("needs helm")
	}
	cmd := exec.Command("helm", args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("helm %s: %w: %s", strings.Join(args, " "), err, stderr.String())
	}
	return string(out), err
}

// Chart runs a command of helm on the chart, with the image under test and these values. It must succeed.
func Chart(t testing.TB, command, namespace, values string, flags ...string) string {
	t.Helper()
	image := ImageUnderTest(t)
	colon := strings.LastIndex(image, ":")
	require.Positive(t, colon, "the image needs a tag")
	args := []string{
		command, "unstick", Path("config", "chart"), "--namespace", namespace, "--values", "-",
		"--set-string", "image.repository=" + image[:colon], "--set-string", "image.tag=" + image[colon+1:],
	}
	out, err := Helm(t, values, append(args, flags...)...)
	require.NoError(t, err)
	return out
}

// Job returns the manifest of a Job with one container, and with more fields for the pod's spec and for the container.
func Job(name, image, ofPod string, ofContainer ...string) string {
	return fmt.Sprintf(`---
apiVersion: batch/v1
kind: Job
metadata: {name: %s}
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers: [{name: main, image: %q, command: [sleep, "86400"], %s}]
      %s
`, name, image, strings.Join(ofContainer, ", "), ofPod)
}

// FailedJobs returns the names of a namespace's Jobs that have failed.
func (c *Cluster) FailedJobs(namespace string) (names []string) {
	c.t.Helper()
	jobs, err := kube.List[*batchv1.Job](context.Background(), c, kube.Jobs, kube.Query{Namespace: namespace})
	require.NoError(c.t, err)
	for _, job := range jobs {
		for _, condition := range job.Status.Conditions {
			if condition.Type == batchv1.JobFailed && condition.Status == corev1.ConditionTrue {
				names = append(names, job.Name)
			}
		}
	}
	return names
}
