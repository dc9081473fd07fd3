package handlers_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestAPodThatRunsToCompletionIsFailed(t *testing.T) {
	const fails = "volume-source-missing: fail-pod"
	driver := ct.Label("spark-role", "driver")
	rows := []row{
		{name: "bare", given: noSecret()},
		{name: "bare, restarted on failure", given: noSecret(onFailure)},
		{name: "an Airflow worker", given: noSecret(worker)},
		{name: "KubernetesPodOperator", given: noSecret(ct.Main("base"), ct.Label("kubernetes_pod_operator", "True"))},
		{name: "Argo", given: noSecret().Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl"), ct.Custom("argoproj.io/v1alpha1", "CronWorkflow", "nightly"))},
		{name: "Tekton", given: noSecret().Under(ct.Custom("tekton.dev/v1", "TaskRun", "etl"), ct.Custom("tekton.dev/v1", "PipelineRun", "release"))},
		{name: "a Spark driver", given: noSecret(driver)},
		{name: "a Spark driver under the operator", given: noSecret(driver).Under(ct.Custom("sparkoperator.k8s.io/v1beta2", "SparkApplication", "etl"))},
		{name: "Flyte", given: noSecret().Under(ct.Custom("flyte.lyft.com/v1alpha1", "flyteworkflow", "etl"))},
		{name: "GitLab, which has set a deadline of its own", given: noSecret(ct.Main("build"), ct.Label("job.runner.gitlab.com/pod", "etl-1"), func(p *corev1.Pod) { p.Spec.ActiveDeadlineSeconds = new(int64(3600)) })},
		{name: "a kind that the policy lists", policy: "owners: [{apiVersion: example.com/v1, kind: Backup}]", given: noSecret().Under(ct.Custom("example.com/v1", "Backup", "etl"))},
	}
	for i := range rows {
		rows[i].want, rows[i].writes = fails, failsMisconfiguredPod("etl-1")
	}
	run(t, append(rows,
		row{name: "with no node, by its phase", given: ct.MissingClaim(etl(long), "data"),
			want: "claim-missing: fail-pod", writes: []string{reserve, "patch Pod/etl-1/status ConfigIssue phase=Failed"}},
		row{name: "Argo's wait container is no work", want: "image-unavailable: fail-pod", writes: failsMisconfiguredPod("etl-1"),
			given: ct.MissingImage(etl(long, ct.Running("wait", long)), "main", image).Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl"))},
	))
}

func TestAPodWhoseOwnerWouldNotMoveOnIsExplained(t *testing.T) {
	rows := []row{
		{name: "bare, and meant to run for ever", given: noSecret(always)},
		{name: "a Deployment", given: noSecret(always).Under(ct.Deployment("web")...), says: "identical"},
		{name: "a DaemonSet", given: noSecret(always).Under(&appsv1.DaemonSet{ObjectMeta: ct.Meta("DaemonSet", "agent", time.Hour)})},
		{name: "a StatefulSet", given: noSecret(always).Under(ct.StatefulSet("etl", 2))},
		{name: "a Spark executor", given: noSecret(ct.Label("spark-role", "executor")).Under(atWork("driver")...)},
		{name: "a Spark executor of a driver that a Job runs", given: noSecret(ct.Label("spark-role", "executor")).Under(atWork("driver")[0], ct.Job("etl", long))},
		{name: "a Spark executor in client mode", given: noSecret(ct.Label("spark-role", "executor"))},
		{name: "FoundationDB", given: noSecret().Under(ct.Custom("apps.foundationdb.org/v1beta2", "FoundationDBCluster", "fdb"))},
		{name: "an unknown kind", given: noSecret().Under(ct.Custom("example.com/v1", "Backup", "etl")), says: "Backup"},
		{name: "a known kind's namesake in another group", given: noSecret().Under(ct.Custom("batch.volcano.sh/v1alpha1", "Job", "etl"))},
		{name: "a worker that an unknown kind has adopted", given: noSecret(worker).Under(ct.Custom("example.com/v1", "Backup", "etl"))},
		{name: "an unknown kind above a Job", given: noSecret().Under(ct.Job("etl", long), ct.Custom("example.com/v1", "Backup", "etl"))},
		{name: "a Job that is gone", given: inJob(noSecret()).Without(kube.Jobs)},
		{name: "a Job whose name another now has", given: inJob(noSecret()).But(ct.Each(func(j *batchv1.Job) { j.UID = "successor" }))},
		{name: "a CronJob that is being deleted", given: inCronJob(noSecret(), batchv1.AllowConcurrent).But(deleted("CronJob", 0))},
	}
	for i := range rows {
		rows[i].want = "volume-source-missing: explained"
	}
	run(t, rows)
}

func TestWhatAnOwnerDoesOnPurposeIsNoFinding(t *testing.T) {
	job := func(edit func(*batchv1.Job)) ct.Scene { return inJob(noSecret(), edit) }
	ended := func(name batchv1.JobConditionType) ct.Scene {
		return job(func(j *batchv1.Job) {
			j.Status.Conditions = []batchv1.JobCondition{{Type: name, Status: corev1.ConditionTrue, LastTransitionTime: ct.Ago(time.Hour)}}
		})
	}
	run(t, []row{
		{name: "a mirror pod", given: noSecret(ct.Annotation(corev1.MirrorPodAnnotationKey, "4f2a"))},
		{name: "a suspended Job", given: job(func(j *batchv1.Job) { j.Spec.Suspend = new(true) })},
		{name: "a Job that another controller manages", given: job(func(j *batchv1.Job) { j.Spec.ManagedBy = new("kueue.x-k8s.io/multikueue") })},
		{name: "a Job that has failed", given: ended(batchv1.JobFailed)},
		{name: "a Job that someone else is failing", given: ended(batchv1.JobFailureTarget)},
		{name: "a Job that has met its success policy", given: ended(batchv1.JobSuccessCriteriaMet)},
		{name: "a Job that is being deleted", given: inJob(noSecret()).But(deleted("Job", 0))},
		{name: "Argo's wait container saves the outputs", given: outlived(1, long, "wait").Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl"))},
		{name: "a Tekton step failed and the next runs", given: outlived(1, long, "step-report").Under(ct.Custom("tekton.dev/v1", "TaskRun", "etl"))},
		{name: "Flyte ends its own pod", given: outlived(1, long, "istio-proxy").Under(ct.Custom("flyte.lyft.com/v1alpha1", "FlyteWorkflow", "etl"))},
		{name: "GitLab's helper uploads artifacts", given: outlived(1, long, "helper", ct.Main("build"), ct.Annotation("job.runner.gitlab.com/id", "7"))},
		{name: "Airflow has yet to read the XCom", given: outlived(1, long, "airflow-xcom-sidecar", ct.Main("base"), ct.Label("kubernetes_pod_operator", "True"), ct.Running("istio-proxy", time.Hour))},
	})
}

func TestAnAirflowWorkerFailsBeforeAirflowRequeuesIt(t *testing.T) {
	aroundGrace(t, 3*time.Minute, func(age time.Duration) ct.Scene { return ct.MissingSecret(etl(age, worker), "db-login") },
		row{want: "volume-source-missing: fail-pod", writes: failsMisconfiguredPod("etl-1")})
	run(t, []row{
		{name: "a worker that has started has the whole grace", given: ct.Scene{etl(time.Hour, worker, ct.Exited("base", 1, 14*time.Minute), ct.Running("loader", time.Hour))}, want: "container-failed: waiting"},
		{name: "a coming node is still waited for", given: ct.Unschedulable(etl(long, worker), ct.NoNodeMatches), want: "unschedulable: explained"},
	})
}

func TestAWorkerThatUnstickFailedIsDeletedTenMinutesLater(t *testing.T) {
	failed := func(ago time.Duration, changes ...ct.PodChange) ct.Scene {
		pod := etl(time.Hour, append(changes, ct.Annotation(wellknown.Cause, "claim-missing"), ct.Annotation(wellknown.ActedAt, ct.Ago(ago).Format(time.RFC3339)))...)
		pod.Status.Phase, pod.Spec.ActiveDeadlineSeconds = corev1.PodFailed, new(int64(1))
		return ct.Scene{pod}
	}
	aroundGrace(t, 10*time.Minute, func(age time.Duration) ct.Scene { return failed(age, worker) }, row{want: "claim-missing: delete-pod", writes: thins("", "etl-1")})
	run(t, []row{
		{name: "not one that failed by itself", given: ct.Scene{etl(time.Hour, worker, ct.Exited("base", 1, time.Hour))}},
		{name: "not a pod of another owner", given: failed(long)},
		{name: "not one that has opted out since", given: failed(long, worker, ct.Label(wellknown.Ignore, "true")), want: "claim-missing: delete-pod held by opt-out"},
		{name: "the ten minutes count from when the kubelet failed it", want: "claim-missing: waiting",
			given: failed(long, worker, func(p *corev1.Pod) {
				p.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("kubelet", "status", ct.Ago(time.Minute))}
			})},
	})
}

func TestAFailedWorkerKeepsWhatAirflowFindsItBy(t *testing.T) {
	before := ct.First[*corev1.Pod](noSecret(worker))
	w := newWorld(t, "", noSecret(worker))
	w.sweep()

	after := ct.Stored(w.Fake, before)
	assert.Equal(t, before.Labels, after.Labels)
	assert.Subset(t, after.Annotations, before.Annotations)
	assert.Subset(t, describeConditions(after), describeConditions(before))
	assert.Equal(t, corev1.PodPending, after.Status.Phase, "its kubelet would revert a patched phase")
	assert.Equal(t, new(int64(1)), after.Spec.ActiveDeadlineSeconds)
}

func describeConditions(pod *corev1.Pod) (words []string) {
	for _, c := range pod.Status.Conditions {
		words = append(words, fmt.Sprint(c.Type, "=", c.Status))
	}
	return words
}
