package owners_test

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
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestAPodThatRunsToCompletionIsFailed(t *testing.T) {
	const fails = "volume-source-missing: fail-pod"
	driver := ct.Label("spark-role", "driver")
	rows := []rt.Row{
		{Name: "bare", Given: rt.NoSecret()},
		{Name: "bare, restarted on failure", Given: rt.NoSecret(rt.OnFailure)},
		{Name: "an Airflow worker", Given: rt.NoSecret(rt.Worker)},
		{Name: "KubernetesPodOperator", Given: rt.NoSecret(ct.Main("base"), ct.Label("kubernetes_pod_operator", "True"))},
		{Name: "Argo", Given: rt.NoSecret().Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl"), ct.Custom("argoproj.io/v1alpha1", "CronWorkflow", "nightly"))},
		{Name: "Tekton", Given: rt.NoSecret().Under(ct.Custom("tekton.dev/v1", "TaskRun", "etl"), ct.Custom("tekton.dev/v1", "PipelineRun", "release"))},
		{Name: "a Spark driver", Given: rt.NoSecret(driver)},
		{Name: "a Spark driver under the operator", Given: rt.NoSecret(driver).Under(ct.Custom("sparkoperator.k8s.io/v1beta2", "SparkApplication", "etl"))},
		{Name: "Flyte", Given: rt.NoSecret().Under(ct.Custom("flyte.lyft.com/v1alpha1", "flyteworkflow", "etl"))},
		{Name: "Flyte 2", Given: rt.NoSecret().Under(ct.Custom("flyte.org/v1", "TaskAction", "etl"))},
		{Name: "a recurring run of Kubeflow Pipelines", Given: rt.NoSecret().Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl"), ct.Custom("kubeflow.org/v1beta1", "ScheduledWorkflow", "nightly"))},
		{Name: "GitLab, which has set a deadline of its own", Given: rt.NoSecret(ct.Main("build"), ct.Label("job.runner.gitlab.com/pod", "etl-1"), func(p *corev1.Pod) { p.Spec.ActiveDeadlineSeconds = new(int64(3600)) })},
		{Name: "a kind that the policy lists", Policy: "owners: [{apiVersion: example.com/v1, kind: Backup}]", Given: rt.NoSecret().Under(ct.Custom("example.com/v1", "Backup", "etl"))},
	}
	for i := range rows {
		rows[i].Want, rows[i].Writes = fails, rt.FailsMisconfiguredPod("etl-1")
	}
	rt.Run(t, append(rows,
		rt.Row{Name: "an unknown kind is named with its group", Given: rt.NoSecret().Under(ct.Custom("batch.volcano.sh/v1alpha1", "Job", "etl")),
			Want: "volume-source-missing: explained", Says: `Job.batch.volcano.sh "etl"`},
		rt.Row{Name: "with no node, by its phase", Given: ct.MissingClaim(rt.ETL(rt.Long), "data"),
			Want: "claim-missing: fail-pod", Writes: []string{rt.Reserve, "patch Pod/etl-1/status ConfigIssue phase=Failed"}},
		rt.Row{Name: "Argo's wait container is no work", Want: "image-unavailable: fail-pod", Writes: rt.FailsMisconfiguredPod("etl-1"),
			Given: ct.MissingImage(rt.ETL(rt.Long, ct.Running("wait", rt.Long)), "main", rt.Image).Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl"))},
	))
}

func TestAPodWhoseOwnerWouldNotMoveOnIsExplained(t *testing.T) {
	rows := []rt.Row{
		{Name: "bare, and meant to run for ever", Given: rt.NoSecret(rt.Always)},
		{Name: "a Deployment", Given: rt.NoSecret(rt.Always).Under(ct.Deployment("web")...), Says: "identical"},
		{Name: "a DaemonSet", Given: rt.NoSecret(rt.Always).Under(&appsv1.DaemonSet{ObjectMeta: ct.Meta("DaemonSet", "agent", time.Hour)})},
		{Name: "a StatefulSet", Given: rt.NoSecret(rt.Always).Under(ct.StatefulSet("etl", 2))},
		{Name: "a Spark executor", Given: rt.NoSecret(ct.Label("spark-role", "executor")).Under(rt.Working("driver")...)},
		{Name: "a Spark executor of a driver that a Job runs", Given: rt.NoSecret(ct.Label("spark-role", "executor")).Under(rt.Working("driver")[0], ct.Job("etl", rt.Long))},
		{Name: "a Spark executor in client mode", Given: rt.NoSecret(ct.Label("spark-role", "executor"))},
		{Name: "FoundationDB", Given: rt.NoSecret().Under(ct.Custom("apps.foundationdb.org/v1beta2", "FoundationDBCluster", "fdb"))},
		{Name: "an unknown kind", Given: rt.NoSecret().Under(ct.Custom("example.com/v1", "Backup", "etl")), Says: "Backup"},
		{Name: "a known kind's namesake in another group", Given: rt.NoSecret().Under(ct.Custom("batch.volcano.sh/v1alpha1", "Job", "etl"))},
		{Name: "a worker that an unknown kind has adopted", Given: rt.NoSecret(rt.Worker).Under(ct.Custom("example.com/v1", "Backup", "etl"))},
		{Name: "an unknown kind above a Job", Given: rt.NoSecret().Under(ct.Job("etl", rt.Long), ct.Custom("example.com/v1", "Backup", "etl"))},
		{Name: "a Job that is gone", Given: rt.InJob(rt.NoSecret()).Without(kube.Jobs)},
		{Name: "a Job whose name another now has", Given: rt.InJob(rt.NoSecret()).But(ct.Each(func(j *batchv1.Job) { j.UID = "successor" }))},
		{Name: "a CronJob that is being deleted", Given: rt.InCronJob(rt.NoSecret(), batchv1.AllowConcurrent).But(rt.Deleted("CronJob", 0))},
	}
	for i := range rows {
		rows[i].Want = "volume-source-missing: explained"
	}
	rt.Run(t, rows)
}

func TestWhatAnOwnerDoesOnPurposeIsNoFinding(t *testing.T) {
	job := func(edit func(*batchv1.Job)) ct.Scene { return rt.InJob(rt.NoSecret(), edit) }
	ended := func(name batchv1.JobConditionType) ct.Scene {
		return job(func(j *batchv1.Job) {
			j.Status.Conditions = []batchv1.JobCondition{{Type: name, Status: corev1.ConditionTrue, LastTransitionTime: ct.Ago(time.Hour)}}
		})
	}
	rt.Run(t, []rt.Row{
		{Name: "a mirror pod", Given: rt.NoSecret(ct.Annotation(corev1.MirrorPodAnnotationKey, "4f2a"))},
		{Name: "a suspended Job", Given: job(func(j *batchv1.Job) { j.Spec.Suspend = new(true) })},
		{Name: "a Job that another controller manages", Given: job(func(j *batchv1.Job) { j.Spec.ManagedBy = new("kueue.x-k8s.io/multikueue") })},
		{Name: "a Job that has failed", Given: ended(batchv1.JobFailed)},
		{Name: "a Job that someone else is failing", Given: ended(batchv1.JobFailureTarget)},
		{Name: "a Job that has met its success policy", Given: ended(batchv1.JobSuccessCriteriaMet)},
		{Name: "a Job that is being deleted", Given: rt.InJob(rt.NoSecret()).But(rt.Deleted("Job", 0))},
	})
}

func TestAPodThatItsOwnerEndsIsOnlyExplained(t *testing.T) {
	const want = "not-ending: explained"
	rt.Run(t, []rt.Row{
		{Name: "Argo's wait container saves the outputs", Want: want, Given: rt.Outlived(1, rt.Long, "wait").Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl"))},
		{Name: "a Tekton step failed and the next runs", Want: want, Given: rt.Outlived(1, rt.Long, "step-report").Under(ct.Custom("tekton.dev/v1", "TaskRun", "etl"))},
		{Name: "Flyte ends its own pod", Want: want, Given: rt.Outlived(1, rt.Long, "istio-proxy").Under(ct.Custom("flyte.lyft.com/v1alpha1", "FlyteWorkflow", "etl"))},
		{Name: "GitLab's helper uploads artifacts", Want: want, Given: rt.Outlived(1, rt.Long, "helper", ct.Main("build"), ct.Annotation("job.runner.gitlab.com/id", "7"))},
		{Name: "Airflow has yet to read the XCom", Want: want, Given: rt.Outlived(1, rt.Long, "airflow-xcom-sidecar", ct.Main("base"), ct.Label("kubernetes_pod_operator", "True"), ct.Running("istio-proxy", time.Hour))},
	})
}

func TestAnAirflowWorkerFailsBeforeAirflowRequeuesIt(t *testing.T) {
	rt.AroundGrace(t, 3*time.Minute, func(age time.Duration) ct.Scene { return ct.MissingSecret(rt.ETL(age, rt.Worker), "db-login") },
		rt.Row{Want: "volume-source-missing: fail-pod", Writes: rt.FailsMisconfiguredPod("etl-1")})
	rt.Run(t, []rt.Row{
		{Name: "a worker that has started has the whole grace", Given: ct.Scene{rt.ETL(time.Hour, rt.Worker, ct.Exited("base", 1, 14*time.Minute), ct.Running("loader", time.Hour))}, Want: "container-failed: waiting"},
		{Name: "a coming node is still waited for", Given: ct.Unschedulable(rt.ETL(rt.Long, rt.Worker), ct.NoNodeMatches), Want: "unschedulable: explained"},
	})
}

func TestAWorkerThatUnstickFailedIsDeletedTenMinutesLater(t *testing.T) {
	failed := func(ago time.Duration, changes ...ct.PodChange) ct.Scene {
		pod := rt.ETL(time.Hour, append(changes, ct.Annotation(wellknown.Cause, "claim-missing"), ct.Annotation(wellknown.ActedAt, ct.Ago(ago).Format(time.RFC3339)))...)
		pod.Status.Phase, pod.Spec.ActiveDeadlineSeconds = corev1.PodFailed, new(int64(1))
		return ct.Scene{pod}
	}
	rt.AroundGrace(t, 10*time.Minute, func(age time.Duration) ct.Scene { return failed(age, rt.Worker) }, rt.Row{Want: "claim-missing: delete-pod", Writes: rt.DeletesFailedPods("", "etl-1")})
	rt.Run(t, []rt.Row{
		{Name: "not one that failed by itself", Given: ct.Scene{rt.ETL(time.Hour, rt.Worker, ct.Exited("base", 1, time.Hour))}},
		{Name: "not a pod of another owner", Given: failed(rt.Long)},
		{Name: "not one that has opted out since", Given: failed(rt.Long, rt.Worker, ct.Label(wellknown.Ignore, "true")), Want: "claim-missing: delete-pod held by opt-out"},
		{Name: "the ten minutes count from when the kubelet failed it", Want: "claim-missing: waiting",
			Given: failed(rt.Long, rt.Worker, func(p *corev1.Pod) {
				p.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("kubelet", "status", ct.Ago(time.Minute))}
			})},
	})
}

func TestAFailedWorkerKeepsWhatAirflowFindsItBy(t *testing.T) {
	before := ct.First[*corev1.Pod](rt.NoSecret(rt.Worker))
	env := rt.NewEnv(t, "", rt.NoSecret(rt.Worker))
	env.Sweep()

	after := ct.Stored(env.Fake, before)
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
