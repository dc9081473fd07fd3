//go:build e2e

package knative

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

const (
	patience = 10 * time.Minute
	// No pod of these tests gets as far as pulling it.
	busybox = "localhost/busybox:1"
)

func connect(t *testing.T) *lab.Cluster {
	c := lab.ConnectBare(t)
	// The CRDs alone would not do, and only a running Knative has these.
	_, err := lab.Kubectl("", "get", "validatingwebhookconfigurations",
		"validation.webhook.serving.knative.dev", "validation.webhook.eventing.knative.dev")
	if err != nil {
		t.Skip("needs a cluster that has Knative Serving and Eventing")
	}
	return c
}

// installation is a Service of its own, in home, that looks after one namespace.
type installation struct {
	*lab.Cluster
	t          *testing.T
	home, team string
}

func newInstallation(t *testing.T, c *lab.Cluster, name string, mode policy.Mode) *installation {
	c = c.For(t)
	i := &installation{Cluster: c, t: t, home: c.Namespace("unstick-"+name, ""), team: c.Namespace(name, "")}
	c.SetMode(i.team, mode)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(i.logs())
		}
	})
	return i
}

// values returns those of the installation, with more.
func (i *installation) values(more string) string {
	return fmt.Sprintf("runtime: knative\nnamespaces: [%s]\n%s", i.team, more)
}

// applyCopy installs the chart beside the cluster's one release, so that tests can run at the same time.
// It shares the release's roles and Episode resource, and has no admission policies.
func (i *installation) applyCopy(values string) {
	rendered := lab.Chart(i.t, "template", i.home, i.values(values), "--set", "admissionPolicies.enabled=false")
	var manifests string
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		var object metav1.PartialObjectMetadata
		require.NoError(i.t, yaml.Unmarshal([]byte(document), &object))
		switch {
		case object.Namespace == i.home || object.Namespace == i.team:
			manifests += "\n---\n" + document
		case strings.HasSuffix(object.Kind, "RoleBinding"):
			manifests += "\n---\n" + strings.Replace(document, "\n  name: ", "\n  name: "+i.home+"-", 1)
		}
	}
	_, err := lab.Kubectl(manifests, "apply", "-f", "-")
	require.NoError(i.t, err)
	i.t.Cleanup(func() {
		_, err := lab.Kubectl(manifests, "delete", "--wait=false", "-f", "-")
		require.NoError(i.t, err)
	})
	i.awaitReady()
}

func (i *installation) awaitReady() {
	i.Kubectl("wait", "-n", i.home, "--for", "condition=Ready", "--timeout", patience.String(), "--all",
		"services.serving.knative.dev,triggers,pingsources,apiserversources")
}

const ownPods = "serving.knative.dev/service=unstick"

// pods includes those that are starting or terminating.
func (i *installation) pods() []string {
	return strings.Fields(i.Kubectl("get", "pods", "-n", i.home, "-l", ownPods, "-o", "name"))
}

func (i *installation) awaitAsleep() {
	i.Eventually(patience, "the Service to scale to zero", func() bool { return len(i.pods()) == 0 })
}

func (i *installation) logs() string {
	// A pod may be starting, and have no log yet.
	out, _ := lab.Kubectl("", "logs", "-n", i.home, "-l", ownPods, "-c", "unstick", "--tail", "200", "--ignore-errors")
	return out
}

// events returns the messages of a namespace's Events with one reason.
func (i *installation) events(namespace, reason string) string {
	return i.Kubectl("get", "events", "-n", namespace, "--field-selector", "reason="+reason, "-o", "jsonpath={.items[*].message}")
}

func (i *installation) awaitFailed(jobs int, patience time.Duration) {
	i.Eventually(patience, fmt.Sprint(jobs, " Jobs to fail"), func() bool { return len(i.FailedJobs(i.team)) >= jobs })
}

// jobWithoutClaim is stuck at once, and takes no room on a node.
func jobWithoutClaim(name string) string {
	return lab.Job(name, busybox, fmt.Sprintf("volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]", name))
}

// jobWithoutSecret shows its trouble only in an Event, which the kubelet repeats at gaps that grow to two minutes.
func jobWithoutSecret(name string) string {
	return lab.Job(name, busybox, "volumes: [{name: key, secret: {secretName: missing}}]",
		"volumeMounts: [{name: key, mountPath: /key}]", "resources: {requests: {memory: 1Mi}}")
}

func withGrace(job string, grace time.Duration) string {
	return strings.Replace(job, "metadata: {", fmt.Sprintf("metadata: {annotations: {unstick/grace: %s}, ", grace), 1)
}
