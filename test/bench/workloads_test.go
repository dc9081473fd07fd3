//go:build e2e

package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
)

// workload is a CronJob with its runs, a Job by itself, or an Airflow worker.
type workload struct {
	kind kube.Kind
	name string
	runs []run
	// old means that the Events of its pods have expired.
	old bool
	// bare marks a pod that is no worker.
	bare bool
}

// run is a Job and its pods, or a worker's one pod. Only a failed run has more than one.
type run struct {
	fate fate
	pods int
}

func cronJob(name string, runs ...run) workload {
	return workload{kind: kube.CronJobs, name: name, runs: runs}
}

func stuckJob(name string) workload {
	return workload{kind: kube.Jobs, name: name, runs: []run{{stuck, 1}}}
}

func worker(name string, f fate) workload {
	return workload{kind: kube.Pods, name: name, runs: []run{{f, 1}}}
}

func barePod(name string, f fate) workload {
	return workload{kind: kube.Pods, name: name, runs: []run{{f, 1}}, bare: true}
}

// crowd is a busy namespace, in the proportions of 768 CronJobs to 10,000 pods. Each CronJob keeps
// three good runs and has one under way, which for a third of them is stuck, each on a Secret of
// its own. A quarter keep a failed run of 7 pods. Airflow workers make up the number; one in 25
// of those is stuck. Half of the workloads that are not stuck still have their Events.
func crowd(pods int) []workload {
	var all []workload
	for i := range max(pods*768/10_000, 1) {
		w := cronJob(fmt.Sprintf("report-%d", i), run{running, 1}, run{succeeded, 1}, run{succeeded, 1}, run{succeeded, 1})
		if w.old = i%2 == 1; i%3 == 0 {
			w.runs[0].fate, w.old = stuck, false
		}
		if i%4 == 0 {
			w.runs = append(w.runs, run{failed, 7})
		}
		all = append(all, w)
	}
	for i := range pods - podsOf(all) {
		w := worker(fmt.Sprintf("nightly-extract-%d", i), running)
		if w.old = i%2 == 1; i%25 == 0 {
			w.runs[0].fate, w.old = stuck, false
		}
		all = append(all, w)
	}
	return all
}

// podsOf counts the pods that have one of some fates, or all of them if none is given.
func podsOf(workloads []workload, fates ...fate) (pods int) {
	for _, w := range workloads {
		for _, r := range w.runs {
			if len(fates) == 0 || slices.Contains(fates, r.fate) {
				pods += r.pods
			}
		}
	}
	return pods
}

// store is where workloads are made: a cluster or a file. Its methods fill in the UID.
type store interface {
	// add makes an object, with its status.
	add(obj kube.Object) error
	// start makes an unfinished Job and the pod that runs it, which may get another name.
	start(job *batchv1.Job, pod func() *corev1.Pod) (*corev1.Pod, error)
}

// maker makes workloads in the image of the recorded ones.
type maker struct {
	*shapes
	store           store
	namespace, node string
	// complained is when a warning was last repeated.
	complained func() metav1.Time
}

// make makes a workload, and returns the warnings about its stuck pods.
func (m *maker) make(w workload) (warnings []*corev1.Event, err error) {
	var owner *batchv1.CronJob
	if w.kind == kube.CronJobs {
		owner = m.newCronJob(w)
		if err := m.store.add(owner); err != nil {
			return nil, err
		}
	}
	for i, r := range w.runs {
		pods, err := m.makeRun(w, i, owner)
		if err != nil {
			return nil, err
		}
		for _, pod := range pods {
			for _, event := range m.newEvents(w, r.fate, pod) {
				if err := m.store.add(event); err != nil {
					return nil, err
				}
				if event.Type == corev1.EventTypeWarning {
					warnings = append(warnings, event)
				}
			}
		}
	}
	return warnings, nil
}

func (m *maker) makeRun(w workload, i int, owner *batchv1.CronJob) ([]*corev1.Pod, error) {
	r := w.runs[i]
	if w.kind == kube.Pods {
		pod := m.newPod(w, r.fate, w.name)
		if w.bare {
			pod.Labels = map[string]string{"app.kubernetes.io/name": w.name, "app.kubernetes.io/part-of": "bench", "team": "data"}
			return []*corev1.Pod{pod}, m.store.add(pod)
		}
		pod.Labels, pod.Annotations = maps.Clone(m.worker.Labels), maps.Clone(m.worker.Annotations)
		delete(pod.Annotations, corev1.LastAppliedConfigAnnotation)
		pod.Spec.Containers[0].Name, pod.Status.ContainerStatuses[0].Name = "base", "base"
		return []*corev1.Pod{pod}, m.store.add(pod)
	}
	job := m.newJob(w, i, owner)
	podOfJob := func(n int) *corev1.Pod {
		pod := m.newPod(w, r.fate, fmt.Sprintf("%s-%05d", job.Name, n))
		pod.GenerateName, pod.OwnerReferences = job.Name+"-", ownedBy(job, kube.Jobs)
		pod.Labels = map[string]string{
			batchv1.ControllerUidLabel: string(job.UID), batchv1.JobNameLabel: job.Name, "controller-uid": string(job.UID), "job-name": job.Name,
		}
		return pod
	}
	if r.fate == running || r.fate == stuck {
		pod, err := m.store.start(job, func() *corev1.Pod { return podOfJob(0) })
		return []*corev1.Pod{pod}, err
	}
	// Or else the Job controller would make a pod before it is told that the Job has finished.
	job.Spec.Parallelism = new(int32(0))
	if r.fate == failed {
		job.Spec.BackoffLimit, job.Status.Failed = new(int32(r.pods-1)), int32(r.pods)
	}
	if err := m.store.add(job); err != nil {
		return nil, err
	}
	pods := make([]*corev1.Pod, r.pods)
	for n := range pods {
		pods[n] = podOfJob(n)
		if err := m.store.add(pods[n]); err != nil {
			return nil, err
		}
	}
	return pods, nil
}

func (m *maker) meta(name string, like metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: m.namespace, Name: name, CreationTimestamp: like.CreationTimestamp}
}

func (m *maker) newCronJob(w workload) *batchv1.CronJob {
	c := m.cronJob.DeepCopy()
	c.ObjectMeta, c.Status = m.meta(w.name, c.ObjectMeta), batchv1.CronJobStatus{}
	// Its controller must neither add a run nor remove one.
	c.Spec.Schedule, c.Spec.ConcurrencyPolicy = "0 3 29 2 *", batchv1.AllowConcurrent
	c.Spec.FailedJobsHistoryLimit = new(int32(len(w.runs)))
	return c
}

func (m *maker) newJob(w workload, i int, owner *batchv1.CronJob) *batchv1.Job {
	job := m.of[w.runs[i].fate].job.DeepCopy()
	job.ObjectMeta = m.meta(w.name, job.ObjectMeta)
	if owner != nil {
		job.Name, job.OwnerReferences = fmt.Sprintf("%s-%d", w.name, 29_969_894-i), ownedBy(owner, kube.CronJobs)
	}
	job.Spec.Selector, job.Spec.Template.Labels = nil, nil
	m.place(w, &job.Spec.Template.Spec)
	return job
}

func (m *maker) newPod(w workload, f fate, name string) *corev1.Pod {
	pod := m.of[f].pod.DeepCopy()
	pod.ObjectMeta = m.meta(name, pod.ObjectMeta)
	m.place(w, &pod.Spec)
	return pod
}

func (m *maker) place(w workload, spec *corev1.PodSpec) {
	spec.NodeName = m.node
	for _, volume := range spec.Volumes {
		if volume.Secret != nil {
			volume.Secret.SecretName = w.secret()
		}
	}
}

func (w workload) secret() string { return w.name + "-creds" }

func (m *maker) newEvents(w workload, f fate, pod *corev1.Pod) []*corev1.Event {
	if w.old {
		return nil
	}
	like := m.of[f]
	words := []string{like.pod.Namespace + "/" + like.pod.Name, m.namespace + "/" + pod.Name}
	if f == stuck {
		words = append(words, like.pod.Spec.Volumes[0].Secret.SecretName, w.secret())
	}
	var events []*corev1.Event
	for _, recorded := range like.events {
		event := recorded.DeepCopy()
		event.ObjectMeta = m.meta(pod.Name+strings.TrimPrefix(event.Name, like.pod.Name), event.ObjectMeta)
		event.InvolvedObject.Namespace, event.InvolvedObject.Name, event.InvolvedObject.UID = m.namespace, pod.Name, pod.UID
		event.Message = strings.NewReplacer(words...).Replace(event.Message)
		if event.Count > 1 {
			event.LastTimestamp = m.complained()
		}
		events = append(events, event)
	}
	return events
}

func ownedBy(owner kube.Object, kind kube.Kind) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, kind.GVK())}
}
