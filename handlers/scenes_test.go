package handlers_test

import (
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

// long is past every grace of a pod, and within the hour for which an outage is held.
const long = 40 * time.Minute

const image = "reg.example.com/shop/etl:9"

var (
	onFailure = ct.Restart(corev1.RestartPolicyOnFailure)
	always    = ct.Restart(corev1.RestartPolicyAlways)
	worker    = ct.Worker("sales", "scheduled__2026-03-02T11:00:00+00:00", "load")
)

// etl returns the pod that most scenes are about.
func etl(age time.Duration, changes ...ct.PodChange) *corev1.Pod {
	return ct.Pod("etl-1", age, changes...)
}

// inJob gives a scene's pod the Job "etl".
func inJob(s ct.Scene, edits ...func(*batchv1.Job)) ct.Scene {
	job := ct.Job("etl", ct.Start.Sub(s[0].GetCreationTimestamp().Time))
	for _, edit := range edits {
		edit(job)
	}
	return s.Under(job)
}

// inCronJob gives a scene's pod the Job "etl" of the CronJob "nightly".
func inCronJob(s ct.Scene, concurrency batchv1.ConcurrencyPolicy) ct.Scene {
	return s.Under(ct.First[*batchv1.Job](inJob(s)), ct.CronJob("nightly", concurrency))
}

// parallel gives the pods of some scenes one Job "etl" that runs them all at once.
func parallel(scenes ...ct.Scene) (all ct.Scene) {
	n := int32(len(scenes))
	for _, s := range scenes {
		all = all.With(inJob(s, func(job *batchv1.Job) { job.Spec.Parallelism, job.Spec.Completions, job.Status.Active = &n, &n, n })...)
	}
	return all
}

// noSecret is the plainest trouble that has a remedy.
func noSecret(changes ...ct.PodChange) ct.Scene {
	return ct.MissingSecret(etl(long, changes...), "db-login")
}

func atWork(name string) ct.Scene { return ct.Scene{ct.Pod(name, long, ct.Running("main", long))} }

// stuckJob is a Job that waits for a Secret of its own.
func stuckJob(name string, age time.Duration) ct.Scene {
	return ct.MissingSecret(ct.Pod(name+"-1", age), name+"-login").Under(ct.Job(name, age))
}

// many joins n scenes, whose names are job-00, job-01 and so on.
func many(n int, scene func(name string) ct.Scene) (all ct.Scene) {
	for i := range n {
		all = append(all, scene(fmt.Sprintf("job-%02d", i))...)
	}
	return all
}

func backoffLimit(n int32) func(*batchv1.Job) {
	return func(job *batchv1.Job) { job.Spec.BackoffLimit = &n }
}

// onPods makes a change to a scene's pods, whose phase and conditions follow it.
func onPods(changes ...ct.PodChange) ct.Edit {
	return ct.Each(func(pod *corev1.Pod) { ct.Update(pod, changes...) })
}

// annotated sets an annotation on a scene's objects of one kind.
func annotated(kind, key, value string) ct.Edit {
	return func(obj kube.Object) {
		if kube.KindOf(obj).Name == kind {
			obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{key: value}))
		}
	}
}

func labelled(kind, key, value string) ct.Edit {
	return func(obj kube.Object) {
		if kube.KindOf(obj).Name == kind {
			obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{key: value}))
		}
	}
}

// deleted marks a scene's objects of one kind as on their way out.
func deleted(kind string, deadline time.Duration) ct.Edit {
	return func(obj kube.Object) {
		if kube.KindOf(obj).Name == kind {
			obj.SetDeletionTimestamp(new(ct.Ago(deadline)))
		}
	}
}

// silentFor makes Kubernetes stop repeating a scene's Events some time ago.
func silentFor(d time.Duration) ct.Edit {
	return ct.Each(func(e *corev1.Event) {
		if e.LastTimestamp.After(ct.Ago(d).Time) {
			e.LastTimestamp = ct.Ago(d)
		}
	})
}

func remedying(cause string) string { return "causes: {" + cause + ": {action: remedy}}" }
