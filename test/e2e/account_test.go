//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

func TestTheAPIServerConfinesTheAccount(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	enrolled, other := c.Namespace("enrolled", policy.Enforce), c.Namespace("other", "")
	for _, namespace := range []string{enrolled, other} {
		c.Kubectl("run", "app", "-n", namespace, "--image", busybox, "--restart", "Never", "--overrides", `{"spec":{"nodeSelector":{"no":"node"}}}`)
		c.Kubectl("create", "secret", "generic", "key", "-n", namespace)
	}
	kubeconfig := lab.Kubeconfig(t, c.Account())
	try := func(args ...string) error {
		_, err := lab.Kubectl("", append(args, "--kubeconfig", kubeconfig)...)
		return err
	}
	const deadline = `{"spec":{"activeDeadlineSeconds":1}}`

	c.Eventually(patience, "the admission policy to be in force", func() bool {
		return try("label", "pod", "app", "-n", enrolled, "--dry-run=server", "a=b") != nil
	})
	assert.ErrorContains(t, try("set", "image", "pod/app", "app=localhost/other:1", "-n", enrolled), "unstick may only set activeDeadlineSeconds")
	assert.ErrorContains(t, try("get", "secret", "key", "-n", enrolled), "forbidden")
	assert.ErrorContains(t, try("patch", "pod", "app", "-n", other, "-p", deadline), "forbidden")
	assert.ErrorContains(t, try("delete", "pod", "app", "-n", other), "forbidden")
	assert.NoError(t, try("patch", "pod", "app", "-n", enrolled, "-p", deadline), "its own remedy passes")
	assert.Equal(t, busybox, lab.Get[*corev1.Pod](c, kube.Pods, enrolled, "app").Spec.Containers[0].Image)
}
