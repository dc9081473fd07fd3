package reconciletest

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

// Long is past every grace of a pod, and within the hour for which an outage is held.
const Long = 40 * time.Minute

// Image is the image that most scenes cannot pull.
const Image = "reg.example.com/shop/etl:9"

// Changes that many pods have.
var (
	OnFailure = ct.Restart(corev1.RestartPolicyOnFailure)
	Always    = ct.Restart(corev1.RestartPolicyAlways)
	Worker    = ct.Worker("sales", "scheduled__2026-03-02T11:00:00+00:00", "load")
)

// ETL returns the pod that most scenes are about.
func ETL(age time.Duration, changes ...ct.PodChange) *corev1.Pod {
	return ct.Pod("etl-1", age, changes...)
}

// InJob gives a scene's pod the Job "etl".
func InJob(s ct.Scene, edits ...func(*batchv1.Job)) ct.Scene {
	job := ct.Job("etl", ct.Start.Sub(s[0].GetCreationTimestamp().Time))
	for _, edit := range edits {
		edit(job)
	}
	return s.Under(job)
}

// InCronJob gives a scene's pod the Job "etl" of the CronJob "nightly".
func InCronJob(s ct.Scene, concurrency batchv1.ConcurrencyPolicy) ct.Scene {
	return s.Under(ct.First[*batchv1.Job](InJob(s)), ct.CronJob("nightly", concurrency))
}

// Parallel gives the pods of some scenes one Job "etl" that runs them all at once.
func Parallel(scenes ...ct.Scene) (all ct.Scene) {
	n := int32(len(scenes))
	for _, s := range scenes {
		all = all.With(InJob(s, func(job *batchv1.Job) { job.Spec.Parallelism, job.Spec.Completions, job.Status.Active = &n, &n, n })...)
	}
	return all
}

// NoSecret is the plainest failure that has a remedy.
func NoSecret(changes ...ct.PodChange) ct.Scene {
	return ct.MissingSecret(ETL(Long, changes...), "db-login")
}

// Working is a pod that runs its work.
func Working(name string) ct.Scene { return ct.Scene{ct.Pod(name, Long, ct.Running("main", Long))} }

// StuckJob is a Job that waits for a Secret of its own.
func StuckJob(name string, age time.Duration) ct.Scene {
	return ct.MissingSecret(ct.Pod(name+"-1", age), name+"-login").Under(ct.Job(name, age))
}

// Many joins n scenes, whose names are job-00, job-01 and so on.
func Many(n int, scene func(name string) ct.Scene) (all ct.Scene) {
	for i := range n {
		all = append(all, scene(fmt.Sprintf("job-%02d", i))...)
	}
	return all
}

// CrashingJob has a backoff limit that will not end it for hours.
func CrashingJob(age time.Duration) ct.Scene {
	return InJob(ct.CrashLoop(ETL(age, OnFailure), "main", 3), BackoffLimit(100))
}

// What a container runtime says when a pull fails.
const (
	RegistryDown = `failed to do request: Head "https://reg.example.com/v2/shop/etl/manifests/9": dial tcp 192.0.2.10:443: connect: connection refused`
	RateLimited  = `unexpected status from HEAD request to https://reg.example.com/v2/shop/etl/manifests/9: 429 Too Many Requests`
	Unauthorized = `failed to authorize: failed to fetch anonymous token: unexpected status from GET request to https://reg.example.com/token: 401 Unauthorized`
)

// WaitsForProxy is a pod whose wait has run since it was created, ahead of a native database proxy.
func WaitsForProxy(age time.Duration, changes ...ct.PodChange) ct.Scene {
	return ct.Scene{ETL(age, ct.Init("wait-for-db"), ct.Native("cloud-sql-proxy"), ct.Running("wait-for-db", age))}.But(OnPods(changes...))
}

// FailedPods returns n Failed pods under some owners. The newest is number 0 and ended so long ago; the others a second apart.
func FailedPods(prefix string, n int, ago time.Duration, owners ...kube.Object) (all ct.Scene) {
	for i := range n {
		all = append(all, ct.Scene{ct.Pod(fmt.Sprintf("%s-%d", prefix, i), 5*time.Hour, ct.Exited("main", 1, ago+time.Duration(i)*time.Second))}.Under(owners...)...)
	}
	return ct.Scene{}.With(all...)
}

// BlockedRollout gives the pods of some scenes a StatefulSet "db" whose template has since changed.
func BlockedRollout(scenes ...ct.Scene) (all ct.Scene) {
	set := ct.StatefulSet("db", int32(len(scenes)))
	set.Status.UpdateRevision = "db-new"
	for _, s := range scenes {
		all = all.With(s.Under(set)...)
	}
	return all.But(ct.Each(func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Image += "-mended" }))
}

// BrokenReplica is a pod of a service whose image does not exist.
func BrokenReplica(name string, age time.Duration) ct.Scene {
	return ct.MissingImage(ct.Pod(name, age, Always), "main", Image)
}

// Outlived is a pod whose work ended some time ago, beside a container that runs on.
func Outlived(code int32, ago time.Duration, sidecar string, changes ...ct.PodChange) ct.Scene {
	return ct.Scene{ETL(time.Hour, ct.Exited("main", code, ago), ct.Running(sidecar, time.Hour))}.But(OnPods(changes...))
}

// Remedies has a scene for each way of writing that needs no opt-in.
func Remedies() map[string]ct.Scene {
	return map[string]ct.Scene{
		"fail-job":              InCronJob(ct.MissingImage(ETL(Long), "main", Image), batchv1.ForbidConcurrent),
		"fail-job, for a claim": InCronJob(ct.MissingClaim(ETL(Long), "data"), batchv1.ForbidConcurrent),
		"fail-job, with no pod": ct.MissingAccount(ct.Job("etl", Long), "loader").Under(ct.CronJob("nightly", batchv1.ForbidConcurrent)),
		"fail-pod":              NoSecret(Worker),
		"fail-pod, in Argo":     NoSecret().Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl")),
		"fail-pod, beside work": Parallel(NoSecret(), Working("etl-2")),
		"fail-pod, unscheduled": ct.MissingClaim(ETL(Long, Worker), "data"),
		"complete-job":          InJob(Outlived(0, Long, "istio-proxy")),
		"delete-pod":            BlockedRollout(ct.CrashLoop(ct.Pod("db-0", Long, Always), "main", 1)),
		"delete-pod, of a pile": FailedPods("etl", 4, time.Hour, ct.Job("etl", 5*time.Hour), ct.CronJob("nightly", batchv1.AllowConcurrent)),
	}
}

// StuckJobs is n Jobs that share no dependency.
func StuckJobs(n int) ct.Scene {
	age := Long
	return Many(n, func(name string) ct.Scene {
		age += 2 * time.Minute // Five that began within five minutes would be an outage.
		return StuckJob(name, age)
	})
}

// OnOneImage is n Jobs that wait for the same image.
func OnOneImage(n int) ct.Scene {
	return Many(n, func(name string) ct.Scene {
		return ct.MissingImage(ct.Pod(name+"-1", Long), "main", Image).Under(ct.Job(name, Long))
	})
}

// NamesMain makes the container "main" a pod's default container.
var NamesMain = ct.Annotation("kubectl.kubernetes.io/default-container", "main")
