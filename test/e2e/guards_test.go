//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

const quick = lab.SideBySide + quickGraces

const quickGraces = `
causes:
  claim-missing: {grace: 3s}
  image-unavailable: {grace: 3s}
  image-invalid: {grace: 3s}
  pods-refused: {grace: 3s}
  container-failed: {grace: 3s}
  image-pull-failing: {grace: 3s}
`

// awaitPlans waits until a scan of the namespace plans this many actions.
func awaitPlans(t *testing.T, c *lab.Cluster, namespace string, p *lab.Policy, want int) {
	c.Eventually(patience, fmt.Sprintf("%d plans", want), func() bool {
		planned := 0
		for _, f := range lab.Report(t, "scan", "-n", namespace, "--policy", p.Path).Findings {
			if f.Remedy.Status == finding.Planned {
				planned++
			}
		}
		return planned == want
	})
}

func TestObserveWritesNoWorkloadAndOneLabelEnforces(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace, through := c.Namespace("observe", policy.Observe), proxy.Start(t, c.Account())
	f := lab.Start(t, through.Config(), lab.NewPolicy(t, quick))
	c.Source(namespace, func(e *event.Event) { deliver(t, e, f) })
	c.Apply(namespace, jobOf("typo", "localhost/UPPER:1", ""))

	// No ping is sent: the kubelet's repeated warnings bring every look.
	c.Eventually(patience, "the hold to be announced", func() bool {
		for _, held := range ownEvents(c, namespace, "RemedyHeld") {
			if strings.Contains(held.Message, "mode is observe") {
				return true
			}
		}
		return false
	})
	f.Ping(namespace)
	announced := len(through.Writes())
	f.Ping(namespace)
	assert.Len(t, through.Writes(), announced, "an unchanged finding is not announced twice")
	assert.Empty(t, workloadWrites(through))
	for _, request := range through.Requests() {
		if strings.HasSuffix(request.Path, "/namespaces/default/leases/unstick-cluster") {
			continue // An observed workload counts towards an outage too.
		}
		assert.False(t, request.IsWrite() && !request.IsEpisode() && !strings.HasSuffix(request.Path, "/events"), "it tried %s", request)
	}

	c.SetMode(namespace, policy.Enforce)
	c.Eventually(patience, "the Job to fail", func() bool { return len(failedJobs(c, namespace)) == 1 })
	assert.Equal(t, []string{"PATCH " + namespace + "/jobs/typo/status"}, workloadWrites(through))
}

func TestAPingAloneResolvesWhatWasStuckBefore(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace, p := c.Namespace("ping", policy.Enforce), lab.NewPolicy(t, quick)
	c.Apply(namespace, jobWithoutClaim("claim")+jobOf("account", busybox, "serviceAccountName: nobody")+
		jobOf("image", "127.0.0.1:5000/none:1", "")+jobOf("healthy", busybox, ""))
	awaitPlans(t, c, namespace, p, 3)

	f := lab.Start(t, c.Account(), p)
	c.Eventually(patience, "the Jobs to fail", func() bool {
		f.Ping(namespace)
		return len(failedJobs(c, namespace)) >= 3
	})
	assert.Equal(t, []string{"account", "claim", "image"}, failedJobs(c, namespace))
	assert.Zero(t, f.Stop(), "SIGTERM stops it cleanly")
}

func TestTwoReplicasShareOneBudget(t *testing.T) {
	t.Parallel()
	const jobs, budget = 12, 7
	c := lab.Connect(t)
	namespace := c.Namespace("replicas", policy.Enforce)
	p := lab.NewPolicy(t, fmt.Sprintf("%s  budget: {actions: %d}%s", lab.SideBySide, budget, quickGraces))
	var manifests string
	for i := range jobs {
		manifests += jobWithoutClaim(fmt.Sprintf("job-%d", i))
	}
	c.Apply(namespace, manifests)
	awaitPlans(t, c, namespace, p, jobs)

	first, second := proxy.Start(t, c.Account()), proxy.Start(t, c.Account())
	replicas := []*lab.Function{lab.Start(t, first.Config(), p), lab.Start(t, second.Config(), p)}
	c.Source(namespace, func(e *event.Event) { deliver(t, e, replicas...) })
	// Each pod changes, so that both replicas get the same hints while both sweep.
	c.Kubectl("label", "pods", "--all", "-n", namespace, "touched=yes")
	c.Eventually(patience, "the budget to be spent", func() bool {
		deliver(t, apiserversource.NewPing(namespace, time.Now()), replicas...)
		return len(failedJobs(c, namespace)) >= budget
	})
	deliver(t, apiserversource.NewPing(namespace, time.Now()), replicas...)

	var want []string
	for _, name := range failedJobs(c, namespace) {
		want = append(want, "PATCH "+namespace+"/jobs/"+name+"/status")
	}
	assert.Len(t, want, budget)
	assert.ElementsMatch(t, want, workloadWrites(first, second), "each Job is written to once")
	assert.Len(t, append(replicas[0].Lines("Remedy applied"), replicas[1].Lines("Remedy applied")...), budget)
}

func TestFiveWorkloadsOnOneImageAreOneIncident(t *testing.T) {
	c := lab.Connect(t)
	c.ResetClusterLease()
	namespace, through := c.Namespace("incident", policy.Enforce), proxy.Start(t, c.Account())
	p := lab.NewPolicy(t, "causes: {image-unavailable: {grace: 30s}, image-invalid: {grace: 30s}}")
	f := lab.Start(t, through.Config(), p)
	c.Source(namespace, func(e *event.Event) { deliver(t, e, f) })
	// It shares neither their registry nor their cause.
	manifests := jobOf("loner", "localhost/UPPER:1", "")
	for i := range 5 {
		manifests += jobOf(fmt.Sprintf("job-%d", i), "127.0.0.1:5000/shared:1", "")
	}
	c.Apply(namespace, manifests)

	c.Eventually(patience, "five holds and one failure", func() bool {
		f.Ping(namespace)
		held := map[string]bool{}
		for _, e := range ownEvents(c, namespace, "RemedyHeld") {
			if e.InvolvedObject.Kind == "Job" && strings.Contains(e.Message, "many workloads") {
				held[e.InvolvedObject.Name] = true
			}
		}
		return len(held) == 5 && len(failedJobs(c, namespace)) > 0
	})
	assert.Equal(t, []string{"PATCH " + namespace + "/jobs/loner/status"}, workloadWrites(through))
	require.Len(t, ownEvents(c, namespace, "Incident"), 1)
	assert.Contains(t, ownEvents(c, namespace, "Incident")[0].Message, `5 workloads fail on image "127.0.0.1:5000/shared:1"`)
}

func TestMaxModeStopsARunningFunction(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace, through, p := c.Namespace("stop", policy.Enforce), proxy.Start(t, c.Account()), lab.NewPolicy(t, quick)
	f := lab.Start(t, through.Config(), p)
	c.Apply(namespace, jobWithoutClaim("before"))
	c.Eventually(patience, "the first Job to fail", func() bool { f.Ping(namespace); return len(failedJobs(c, namespace)) == 1 })

	p.Set(quick + "maxMode: observe")
	c.Apply(namespace, jobWithoutClaim("after"))
	c.Eventually(patience, "the hold", func() bool { f.Ping(namespace); return len(ownEvents(c, namespace, "RemedyHeld")) > 0 })
	assert.Contains(t, ownEvents(c, namespace, "RemedyHeld")[0].Message, "maxMode is observe")
	assert.Equal(t, finding.GuardMode, lab.Report(t, "scan", "-n", namespace, "--policy", p.Path, "--apply").Findings[0].Remedy.Guard)
	assert.Equal(t, []string{"PATCH " + namespace + "/jobs/before/status"}, workloadWrites(through))
	assert.Equal(t, []string{"before"}, failedJobs(c, namespace))
}

func TestOnePodOfAnIndexedJobFailsAndItsSiblingRunsOn(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace, p := c.Namespace("indexed", policy.Enforce), lab.NewPolicy(t, quick)
	f := lab.Start(t, c.Account(), p)
	c.Apply(namespace, `
apiVersion: batch/v1
kind: Job
metadata: {name: shards}
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  backoffLimitPerIndex: 0
  template:
    metadata: {annotations: {kubectl.kubernetes.io/default-container: reader}}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
      - {name: reader, image: "`+busybox+`", command: [sh, -c, "[ $JOB_COMPLETION_INDEX = 0 ] && sleep 86400"]}
      - {name: writer, image: "`+busybox+`", command: [sleep, "86400"]}
`)
	var job *batchv1.Job
	c.Eventually(patience, "an index to fail", func() bool {
		f.Ping(namespace)
		job = lab.Get[*batchv1.Job](c, kube.Jobs, namespace, "shards")
		return job.Status.Failed > 0
	})
	assert.Equal(t, "1", *job.Status.FailedIndexes)
	assert.Empty(t, job.Status.Conditions)
	assert.Equal(t, corev1.PodRunning, lab.List[*corev1.Pod](c, kube.Pods, namespace, "shards-0")[0].Status.Phase)
}

func TestAFixedTemplateEndsTheRunThatBlocksIt(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace, p := c.Namespace("template", policy.Enforce), lab.NewPolicy(t, quick)
	f := lab.Start(t, c.Account(), p)
	c.Apply(namespace, `
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: Never, containers: [{name: main, image: "127.0.0.1:5001/report:1", command: ["true"]}]}
`)
	c.Eventually(patience, "the explanation", func() bool { f.Ping(namespace); return len(ownEvents(c, namespace, "Stuck")) > 0 })
	assert.Empty(t, failedJobs(c, namespace), "a registry that is down is only explained")

	c.Kubectl("set", "image", "cronjob/report", "main="+busybox, "-n", namespace)
	c.Eventually(patience, "a run to succeed", func() bool {
		f.Ping(namespace)
		return lab.Get[*batchv1.CronJob](c, kube.CronJobs, namespace, "report").Status.LastSuccessfulTime != nil
	})
	assert.Len(t, failedJobs(c, namespace), 1)
}
