//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

// shortGraces shortens the waits and changes no action. The Secret of secret-arrives-late
// comes after 70 s, so a missing one gets longer than that.
const shortGraces = lab.SideBySide + `
workers: {deleteAfter: 40s}
evidence: {logLines: 5}
causes:
  volume-source-missing: {grace: 100s}
  volume-refused: {grace: 20s}
  claim-missing: {grace: 20s}
  container-config: {grace: 20s}
  image-invalid: {grace: 20s}
  image-unavailable: {grace: 20s}
  image-pull-failing: {grace: 20s}
  crash-loop: {grace: 20s}
  init-order: {grace: 30s}
  sidecar-outlives: {grace: 10s}
  container-failed: {grace: 20s}
  pods-refused: {grace: 20s}
  pods-delayed: {grace: 20s}
  unschedulable: {grace: 20s}
  rollout-blocked: {grace: 20s}
  terminating: {grace: 20s}
  schedule-blocked: {grace: 20s}
  failed-pile: {grace: 20s}
`

const optIns = `
overrides:
- {namespaces: [airflow], causes: {init-order: {patchTemplate: true}}}
- {namespaces: [fdb], causes: {leftover: {action: remedy}}}
`

// scenarios is all of lab/scenarios, side by side, with the function fed over HTTP as Knative would.
type scenarios struct {
	*lab.Cluster
	policy  *lab.Policy
	proxy   *proxy.Proxy
	history *history
	hasFDB  bool
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	s := startScenarios(t)
	steps := []struct {
		name string
		run  func(*scenarios, *testing.T)
	}{
		{"stuck Jobs fail with their cause", (*scenarios).jobsFail},
		{"sidecars no longer outlive the work", (*scenarios).sidecarsStop},
		{"workers and bare pods fail", (*scenarios).podsFail},
		{"CronJobs move on", (*scenarios).cronJobsMoveOn},
		{"the pile of Error pods is thinned", (*scenarios).pileIsThinned},
		{"the rollout goes ahead", (*scenarios).rolloutGoesAhead},
		{"the rest is explained", (*scenarios).restIsExplained},
		{"the healthy are left alone", (*scenarios).healthyAreLeftAlone},
		{"nothing else was written", (*scenarios).nothingElseWasWritten},
		{"templates are patched on opt-in", (*scenarios).templatesArePatched},
		{"leftovers are deleted on opt-in", (*scenarios).leftoversAreDeleted},
	}
	for _, step := range steps {
		t.Run(step.name, func(t *testing.T) {
			s := new(*s)
			s.Cluster = s.For(t)
			step.run(s, t)
		})
	}
}

func startScenarios(t *testing.T) *scenarios {
	c := lab.Connect(t)
	s := &scenarios{Cluster: c, policy: lab.NewPolicy(t, shortGraces), proxy: proxy.Start(t, c.Account()), history: newHistory()}
	f := lab.Start(t, s.proxy.Config(), s.policy)
	namespaces := []string{"airflow", "batch", "full", "cron", "apps", "fdb"}
	for _, namespace := range namespaces {
		c.Kubectl("create", "namespace", namespace)
		t.Cleanup(func() { c.Kubectl("delete", "namespace", namespace, "--wait=false") })
		// It has every right, so it is the policy alone that holds the opt-in remedies back.
		c.Enrol(namespace, policy.Enforce, "logs", "templates", "foundationdb", "foundationdb-delete")
		c.Source(namespace, func(e *event.Event) {
			s.history.add(t, e)
			deliver(t, e, f)
		})
	}
	t.Cleanup(func() {
		_, _ = lab.Kubectl("", "patch", "pod", "held-by-finalizer", "-n", "apps", "--type", "merge", "-p", `{"metadata":{"finalizers":null}}`)
	})
	pingEvery(t, 10*time.Second, f, namespaces...)

	apply := exec.Command(lab.Path("test", "lab", "scenarios", "apply"))
	if crd, ok := lab.Shared("foundationdb", "crd.yaml"); ok {
		s.hasFDB, apply.Env = true, append(os.Environ(), "FDB_CRD="+crd)
	}
	out, err := apply.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return s
}

// failingJobs holds the reason with which each Job of namespace batch must fail, and what its message must name.
var failingJobs = map[string][2]string{
	"missing-secret":     {"VolumeSourceMissing", `Secret "warehouse-creds"`},
	"missing-key":        {"VolumeSourceMissing", `key "absent"`},
	"missing-host-path":  {"VolumeRefused", "/no/such/dir"},
	"missing-env-secret": {"ContainerConfig", `Secret "api-token"`},
	"missing-claim":      {"ClaimMissing", `"scratch"`},
	"missing-account":    {"PodsRefused", `ServiceAccount "reporter"`},
	"runs-as-root":       {"ContainerConfig", "runAsNonRoot"},
	"image-not-found":    {"ImageUnavailable", "127.0.0.1:5000/etl:9"},
	"image-invalid":      {"ImageInvalid", "localhost/ETL:$(TAG)"},
	"image-never-pulled": {"ImageInvalid", "localhost/absent:1"},
	"crash-loop":         {"CrashLoop", "exit code 3"},
	"init-order":         {"InitOrder", `"cloud-sql-proxy"`},
}

// retried names the Jobs whose cause may be one node's, so that their first pod is failed before they are.
var retried = []string{"missing-host-path", "image-never-pulled"}

func (s *scenarios) awaitJob(name string, end batchv1.JobConditionType) (job *batchv1.Job) {
	// The back-off of the crash loop alone can take five minutes.
	s.Eventually(patience+3*time.Minute, "Job "+name+" to be "+string(end), func() bool {
		job = lab.Get[*batchv1.Job](s.Cluster, kube.Jobs, "batch", name)
		return condition(job, end) != nil
	})
	s.Eventually(time.Minute, "the pods of Job "+name+" to end", func() bool {
		return !slices.ContainsFunc(lab.List[*corev1.Pod](s.Cluster, kube.Pods, "batch", name), func(pod *corev1.Pod) bool {
			return kube.OwnerOf(pod).UID == job.UID && !kube.Finished(pod)
		})
	})
	return job
}

func (s *scenarios) jobsFail(t *testing.T) {
	for name, want := range failingJobs {
		job := s.awaitJob(name, batchv1.JobFailed)
		failed := condition(job, batchv1.JobFailed)
		t.Logf("%s was failed %s after its creation", name, condition(job, batchv1.JobFailureTarget).LastTransitionTime.Sub(job.CreationTimestamp.Time))
		if pods := s.history.podsOf("batch/" + name + "-"); slices.Contains(retried, name) {
			assert.Len(t, pods, 2, "%s gets one retry", name)
		} else {
			assert.LessOrEqual(t, len(pods), 1, "%s gets no retry", name)
		}
		assert.Equal(t, want[0], failed.Reason, name)
		assert.Contains(t, failed.Message, want[1], name)
	}
	evidence := s.awaitJob("crash-loop", batchv1.JobFailed).Annotations[wellknown.Evidence]
	assert.Contains(t, evidence, `"exitCode":3`)
	assert.Contains(t, evidence, "DB_URL is not set")
	assert.True(t, slices.ContainsFunc(ownEvents(s.Cluster, "batch", "RemedyApplied"), func(e *corev1.Event) bool {
		return e.InvolvedObject.Kind == "Job" && e.InvolvedObject.Name == "missing-secret"
	}), "the action leaves an Event on the owner")
}

func (s *scenarios) sidecarsStop(t *testing.T) {
	assert.Equal(t, batchv1.JobReasonBackoffLimitExceeded, condition(s.awaitJob("sidecar-outlives-error", batchv1.JobFailed), batchv1.JobFailed).Reason)
	s.awaitJob("sidecar-outlives-success", batchv1.JobComplete)
	assert.Len(t, s.history.podsOf("batch/sidecar-outlives-success"), 1, "the work must not run again")
}

func (s *scenarios) podsFail(t *testing.T) {
	for _, name := range []string{"airflow/worker-missing-claim/", "airflow/worker-missing-secret/", "apps/bare-missing-secret/"} {
		s.Eventually(patience, name+" to fail", func() bool { return s.history.podsOf(name)[0].Status.Phase == corev1.PodFailed })
	}
	s.Eventually(patience, "the failed workers to go", func() bool {
		return len(lab.List[*corev1.Pod](s.Cluster, kube.Pods, "airflow", "worker-missing")) == 0
	})
	// A kubelet reverts a patched phase within 30 s, so a worker that is still Failed after 40 s stays so.
	for _, worker := range s.history.podsOf("airflow/worker-missing") {
		assert.Equal(t, corev1.PodFailed, worker.Status.Phase)
		actedAt, err := time.Parse(time.RFC3339, worker.Annotations[wellknown.ActedAt])
		require.NoError(t, err)
		require.NotNil(t, worker.DeletionTimestamp)
		assert.GreaterOrEqual(t, worker.DeletionTimestamp.Sub(actedAt), 40*time.Second)
	}
	assert.Equal(t, corev1.PodFailed, lab.Get[*corev1.Pod](s.Cluster, kube.Pods, "apps", "bare-missing-secret").Status.Phase)
}

func (s *scenarios) cronJobsMoveOn(t *testing.T) {
	s.Eventually(patience, "forbid-blocked to run again", func() bool { return len(s.history.jobsOf("cron/forbid-blocked")) > 1 })
	assert.Equal(t, "ImageUnavailable", condition(s.history.jobsOf("cron/forbid-blocked")[0], batchv1.JobFailed).Reason)

	assert.Contains(t, lab.Get[*batchv1.CronJob](s.Cluster, kube.CronJobs, "cron", "forbid-blocked").Annotations[wellknown.Evidence], "image-unavailable")

	s.Eventually(patience, "the history limit to reap the first of pending-pile", func() bool {
		return lab.Get[*batchv1.Job](s.Cluster, kube.Jobs, "cron", s.history.jobsOf("cron/pending-pile")[0].Name) == nil
	})
	assert.Equal(t, "VolumeSourceMissing", condition(s.history.jobsOf("cron/pending-pile")[0], batchv1.JobFailed).Reason)
	// One run a minute, each failed at the kubelet's first complaint after its grace, which comes at 128 s.
	assert.LessOrEqual(t, len(lab.List[*corev1.Pod](s.Cluster, kube.Pods, "cron", "pending-pile")), 4)
}

func (s *scenarios) pileIsThinned(t *testing.T) {
	failed := func(pods []*corev1.Pod) []*corev1.Pod {
		return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodFailed })
	}
	s.Eventually(patience, "only the newest few Error pods to be left", func() bool {
		left := failed(lab.List[*corev1.Pod](s.Cluster, kube.Pods, "cron", "error-pile"))
		jobs := lab.List[*batchv1.Job](s.Cluster, kube.Jobs, "cron", "error-pile")
		return len(left) <= len(jobs)+3 && len(failed(s.history.podsOf("cron/error-pile"))) >= len(left)+5
	})
	s.Eventually(time.Minute, "every Job to count each pod of it that ever failed", func() bool {
		return !slices.ContainsFunc(lab.List[*batchv1.Job](s.Cluster, kube.Jobs, "cron", "error-pile"), func(job *batchv1.Job) bool {
			return int(job.Status.Failed) != len(failed(s.history.podsOf("cron/"+job.Name+"-")))
		})
	})
	assert.Contains(t, lab.Get[*batchv1.CronJob](s.Cluster, kube.CronJobs, "cron", "error-pile").Annotations[wellknown.Evidence], "ENDPOINT is not set")
}

func (s *scenarios) rolloutGoesAhead(t *testing.T) {
	s.Eventually(patience, "the new pod to be ready", func() bool {
		return lab.Get[*appsv1.StatefulSet](s.Cluster, kube.StatefulSets, "apps", "broken-rollout").Status.ReadyReplicas == 1
	})
	assert.Len(t, s.history.podsOf("apps/broken-rollout-0/"), 2)
}

func (s *scenarios) restIsExplained(t *testing.T) {
	for workload, words := range map[string][]string{
		"airflow deploy/init-order-waits":   {"(init-order)", `"wait-for-airflow-migrations"`, `"cloud-sql-proxy"`, "kubectl -n airflow patch deployment init-order-waits"},
		"airflow deploy/init-order-crashes": {"(init-order)", `"wait-for-airflow-migrations"`, `"cloud-sql-proxy"`, "kubectl -n airflow patch deployment init-order-crashes"},
		"apps deploy/crash-loop":            {"(crash-loop)", "exit code 2", "bad config"},
		"apps deploy/missing-secret":        {"(volume-source-missing)", `Secret "tls"`},
		"apps pod/held-by-finalizer":        {"(terminating)", "example.com/hold"},
		"batch job/registry-down":           {"(image-pull-failing)", `registry "127.0.0.1:5001"`, "connection refused"},
		"batch job/no-matching-node":        {"(unschedulable)", "pool=gpu"},
	} {
		namespace, name, _ := strings.Cut(workload, " ")
		var story string
		s.Eventually(patience, workload+" to be stuck", func() bool {
			stdout, stderr, status := lab.Run(t, "explain", name, "-n", namespace, "--policy", s.policy.Path)
			require.Zero(t, status, stderr)
			story = strings.Join(strings.Fields(stdout), " ")
			return strings.Contains(story, "has been stuck")
		})
		for _, word := range append(words, "What unstick would do Nothing") {
			assert.Contains(t, story, word, workload)
		}
	}
}

func (s *scenarios) healthyAreLeftAlone(t *testing.T) {
	for _, name := range []string{
		"airflow/worker-healthy", "airflow/init-order-right", "apps/healthy",
		"batch/one-worker-done", "batch/optional-secret", "batch/healthy", "batch/secret-arrives-late",
	} {
		s.Eventually(patience, name+" to run", func() bool { return s.history.podsOf(name)[0].Status.Phase == corev1.PodRunning })
		assert.Len(t, s.history.podsOf(name), 1, name)
	}
	for _, name := range []string{"batch/long-init/", "batch/gated/", "batch/suspended/", "full/waits-for-quota/", "batch/registry-down/", "batch/no-matching-node/"} {
		assert.Nil(t, condition(s.history.jobsOf(name)[0], batchv1.JobFailureTarget), name)
	}
	assert.Equal(t, batchv1.JobReasonBackoffLimitExceeded, condition(s.awaitJob("retries-then-fails", batchv1.JobFailed), batchv1.JobFailed).Reason)
	assert.NotNil(t, condition(s.history.jobsOf("cron/healthy")[0], batchv1.JobComplete))
}

func (s *scenarios) nothingElseWasWritten(t *testing.T) {
	once := []string{
		"PATCH batch/jobs/sidecar-outlives-success/status",
		"PATCH batch/pods/sidecar-outlives-error-*",
		"PATCH airflow/pods/worker-missing-claim/status", "DELETE airflow/pods/worker-missing-claim",
		"PATCH airflow/pods/worker-missing-secret/status", "PATCH airflow/pods/worker-missing-secret", "DELETE airflow/pods/worker-missing-secret",
		"PATCH apps/pods/bare-missing-secret/status", "PATCH apps/pods/bare-missing-secret",
		"DELETE apps/pods/broken-rollout-0",
	}
	for name := range failingJobs {
		once = append(once, "PATCH batch/jobs/"+name+"/status")
	}
	for _, name := range retried {
		first := "PATCH batch/pods/" + s.history.podsOf("batch/" + name + "-")[0].Name
		once = append(once, first+"/status", first)
	}
	recurring := regexp.MustCompile(`^(PATCH cron/jobs/(forbid-blocked|pending-pile)-\d+/status|` +
		`PATCH cron/cronjobs/(forbid-blocked|pending-pile|error-pile)/status|DELETE cron/pods/error-pile-.*)$`)
	writes := slices.DeleteFunc(workloadWrites(s.proxy), recurring.MatchString)
	for i, write := range writes {
		writes[i] = regexp.MustCompile(`(pods/sidecar-outlives-error-).*`).ReplaceAllString(write, "$1*")
	}
	// A write that loses a race with the kubelet is judged and made again from its start.
	assert.ElementsMatch(t, once, slices.CompactFunc(writes, func(a, b string) bool { return a == b && strings.Contains(a, "/pods/") }))
}

func (s *scenarios) templatesArePatched(t *testing.T) {
	s.policy.Set(shortGraces + optIns)
	for _, name := range []string{"init-order-waits", "init-order-crashes"} {
		s.Eventually(patience, name+" to be ready", func() bool {
			return lab.Get[*appsv1.Deployment](s.Cluster, kube.Deployments, "airflow", name).Status.ReadyReplicas == 1
		})
		deployment := lab.Get[*appsv1.Deployment](s.Cluster, kube.Deployments, "airflow", name)
		assert.Equal(t, "cloud-sql-proxy", deployment.Spec.Template.Spec.InitContainers[0].Name)
		assert.EqualValues(t, 2, deployment.Generation, "it is patched once")
	}
}

func (s *scenarios) leftoversAreDeleted(t *testing.T) {
	if !s.hasFDB {
		t.Skip("needs the FoundationDB operator's CRD as $UNSTICK_SHARED/foundationdb/crd.yaml")
	}
	left := func() []string { return strings.Fields(s.Kubectl("get", "pvc,service", "-n", "fdb", "-o", "name")) }
	s.Eventually(patience, "two objects to go", func() bool { return len(left()) <= 4 })
	assert.ElementsMatch(t, []string{
		"persistentvolumeclaim/foundationdb-cluster-log-2-data", "service/foundationdb-cluster-log-2",
		"persistentvolumeclaim/foundationdb-cluster-storage-1-data", "service/foundationdb-cluster-storage-1",
	}, left())
}
