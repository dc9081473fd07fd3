//go:build e2e

package knative

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

const (
	// quick has a short grace, and no guard that would take the Jobs of these tests together for an outage.
	quick = `
policy:
  causes: {claim-missing: {grace: 20s}}
  guards: {budget: {actions: 100}, clusterBudget: {actions: 200}, sharedCause: {workloads: 1000}}
`
	// yearly leaves the Broker as the only way to wake the function.
	yearly = "knative: {schedule: '0 0 29 2 *'}\n"
)

func TestOnKnative(t *testing.T) {
	c := connect(t)
	release := newInstallation(t, c, "release", policy.Enforce)
	// Eventing's adapter has no requests, and would be refused here.
	c.Kubectl("create", "quota", "requests", "-n", release.team, "--hard", "requests.memory=1Gi")
	lab.Chart(t, "install", release.home, release.values(quick+yearly))
	t.Cleanup(func() {
		_, err := lab.Helm(t, "", "uninstall", "unstick", "-n", release.home)
		assert.NoError(t, err)
		c.Kubectl("delete", "crd", "episodes.unstick.dev", "--ignore-not-found", "--wait=false")
	})

	t.Run("a Job is failed through the Broker", func(t *testing.T) {
		t.Parallel()
		i := &installation{Cluster: c.For(t), t: t, home: release.home, team: release.team}
		aJobIsFailedThroughTheBroker(t, i)
	})
	for name, test := range map[string]func(*testing.T, *lab.Cluster){
		"two replicas make one action":      twoReplicasMakeOneAction,
		"a broken policy is no outage":      aBrokenPolicyIsNoOutage,
		"a slow API server loses no remedy": aSlowAPIServerLosesNoRemedy,
		"awake when idle":                   awakeWhenIdle,
		"awake with a missing Secret":       awakeWithAMissingSecret,
		"awake with a missing image":        awakeWithAMissingImage,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// The Triggers pass nothing about this Job after its first seconds. It is failed at the kubelet's first attempt
// after the grace only if the function holds itself awake, and watches for the repeated Event.
func aJobIsFailedThroughTheBroker(t *testing.T, i *installation) {
	const grace = 90 * time.Second
	i.awaitReady()
	i.awaitAsleep()
	i.Apply(i.team, withGrace(jobWithoutSecret("stuck"), grace))
	i.awaitFailed(1, patience)

	failed := lab.Get[*batchv1.Job](i.Cluster, kube.Jobs, i.team, "stuck")
	remedy := failed.Status.Conditions[0]
	require.Equal(t, "VolumeSourceMissing", remedy.Reason)
	attempt, err := time.Parse(time.RFC3339, i.Kubectl("get", "events", "-n", i.team, "--sort-by", ".lastTimestamp",
		"--field-selector", "reason=FailedMount", "-o", "jsonpath={.items[-1].lastTimestamp}"))
	require.NoError(t, err)
	took, lag := remedy.LastTransitionTime.Sub(failed.CreationTimestamp.Time), remedy.LastTransitionTime.Sub(attempt)
	t.Logf("failed %s after its creation and %s after the last attempt, with a grace of %s", took, lag, grace)
	assert.GreaterOrEqual(t, took, grace)
	// The attempt comes after about 128 s, and the function's timer would come after 152 s.
	assert.Less(t, lag, 20*time.Second)
	i.awaitAsleep()
}

func twoReplicasMakeOneAction(t *testing.T, c *lab.Cluster) {
	const jobs = 4
	i := newInstallation(t, c, "replicas", policy.Enforce)
	i.applyCopy(quick + "podAnnotations: {autoscaling.knative.dev/min-scale: '2'}\nknative: {schedule: '*/2 * * * * *'}")
	i.Kubectl("wait", "pods", "-n", i.home, "-l", ownPods, "--for", "condition=Ready", "--timeout", patience.String())
	replicas := i.pods()
	require.Len(t, replicas, 2)
	for n := range jobs {
		i.Apply(i.team, jobWithoutClaim(fmt.Sprint("job-", n)))
	}
	i.awaitFailed(jobs, patience)

	var applied int
	for _, replica := range replicas {
		log := i.Kubectl("logs", replica, "-n", i.home, "-c", "unstick")
		assert.Contains(t, log, `"message":"Sweep ended"`, "each replica has its share of the pings")
		applied += strings.Count(log, `"message":"Remedy applied"`)
	}
	assert.Equal(t, jobs, applied)
}

func aBrokenPolicyIsNoOutage(t *testing.T, c *lab.Cluster) {
	i := newInstallation(t, c, "typo", policy.Enforce)
	i.applyCopy(quick + "knative: {streaming: false, schedule: '*/20 * * * * *'}\npodAnnotations: {autoscaling.knative.dev/min-scale: '1'}")
	good := i.Kubectl("get", "configmap", "unstick-policy", "-n", i.home, "-o", `jsonpath={.data.policy\.yaml}`)
	setPolicy := func(text string) {
		i.Kubectl("patch", "configmap", "unstick-policy", "-n", i.home, "-p", fmt.Sprintf(`{"data": {"policy.yaml": %q}}`, text))
	}
	setPolicy(good + "maxMod: enforce\n")
	i.Kubectl("delete", "pods", "-n", i.home, "-l", ownPods)
	i.Apply(i.team, withGrace(jobWithoutClaim("stuck"), 5*time.Second))

	i.Eventually(patience, "the remedy to be held", func() bool { return i.events(i.team, "RemedyHeld") != "" })
	assert.Contains(t, i.events(i.home, "PolicyBroken"), "maxMod")
	assert.Empty(t, i.FailedJobs(i.team))

	setPolicy(good)
	i.awaitFailed(1, patience)
}

func aSlowAPIServerLosesNoRemedy(t *testing.T, c *lab.Cluster) {
	const jobs = 64
	host, port := slowAPIServer(t, c, 1500*time.Millisecond)
	i := newInstallation(t, c, "slow", policy.Enforce)
	i.applyCopy(quick + fmt.Sprintf(
		"env: [{name: KUBERNETES_SERVICE_HOST, value: %q}, {name: KUBERNETES_SERVICE_PORT, value: %q}]", host, port))
	var manifests string
	for n := range jobs {
		manifests += jobWithoutClaim(fmt.Sprint("job-", n))
	}
	created := time.Now()
	i.Apply(i.team, manifests)
	i.awaitFailed(jobs, 2*patience)
	t.Logf("all %d failed within %s of their creation", jobs, time.Since(created).Round(time.Second))
}
