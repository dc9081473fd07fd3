package check

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/manifest"
	"github.com/unstick/unstick/internal/policy"
)

// workload is a pod, or an object with a template for pods.
type workload struct {
	*object
	template corev1.PodTemplateSpec
	// spec is the path of the pod's spec.
	spec manifest.Path
	// replicas is nil for a kind that has no such field.
	replicas *int32
	// claimTemplates are a StatefulSet's.
	claimTemplates []corev1.PersistentVolumeClaim
	// job is set for a CronJob too.
	job     *batchv1.Job
	cronJob *batchv1.CronJob
}

// newWorkload returns nil for an object of any other kind.
func newWorkload(o *object) (*workload, *manifest.Error) {
	w := &workload{object: o, spec: manifest.Path{"spec", "template", "spec"}}
	var err *manifest.Error
	switch o.groupKind().String() {
	case "Pod":
		var pod corev1.Pod
		err = o.Decode(&pod)
		w.template, w.spec = corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}, manifest.Path{"spec"}
	case "Deployment.apps", "ReplicaSet.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicationController":
		err = w.decodeController()
	case "Job.batch":
		w.job = &batchv1.Job{}
		err = o.Decode(w.job)
	case "CronJob.batch":
		w.cronJob, w.spec = &batchv1.CronJob{}, manifest.Path{"spec", "jobTemplate", "spec", "template", "spec"}
		err = o.Decode(w.cronJob)
		w.job = &batchv1.Job{ObjectMeta: w.cronJob.Spec.JobTemplate.ObjectMeta, Spec: w.cronJob.Spec.JobTemplate.Spec}
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if w.job != nil {
		w.template = w.job.Spec.Template
		o.optedOut = o.optedOut || facts.OptedOut(w.job)
	}
	o.optedOut = o.optedOut || facts.OptedOut(&corev1.Pod{ObjectMeta: w.template.ObjectMeta})
	switch {
	case len(w.template.Spec.Containers) == 0:
		// A wrong indentation would otherwise pass as a workload with no fault.
		return nil, &manifest.Error{File: o.File, Line: o.Line(w.spec...), Message: o.String() + " has no containers"}
	case w.cronJob != nil && ptr.Deref(w.cronJob.Spec.Suspend, false), w.job != nil && ptr.Deref(w.job.Spec.Suspend, false):
		o.idle = "it is suspended"
	case ptr.Deref(w.replicas, 1) == 0, w.job != nil && ptr.Deref(w.job.Spec.Parallelism, 1) == 0:
		o.idle = "it is scaled to zero"
	}
	return w, nil
}

func (w *workload) decodeController() *manifest.Error {
	var shared struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			Replicas             *int32                         `json:"replicas"`
			Template             corev1.PodTemplateSpec         `json:"template"`
			VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
		} `json:"spec"`
	}
	err := w.Decode(&shared)
	w.template, w.claimTemplates = shared.Spec.Template, shared.Spec.VolumeClaimTemplates
	if w.GetKind() != kube.DaemonSets.Name {
		w.replicas = new(ptr.Deref(shared.Spec.Replicas, 1))
	}
	return err
}

// ends reports whether the workload's pods run to completion.
func (w *workload) ends() bool {
	restart := w.template.Spec.RestartPolicy
	return w.job != nil || restart == corev1.RestartPolicyNever || restart == corev1.RestartPolicyOnFailure
}

// fromClaimTemplate reports whether the StatefulSet's controller puts a claim of its own in a volume's place.
func (w *workload) fromClaimTemplate(volume corev1.Volume) bool {
	return slices.ContainsFunc(w.claimTemplates, func(c corev1.PersistentVolumeClaim) bool { return c.Name == volume.Name })
}

// pod returns a pod like the one that the workload's controller would make. It has an owner and the
// controller's usual label, since admission policies ask for them, and no name, since that may be taken.
func (w *workload) pod() *corev1.Pod {
	template := w.template.DeepCopy()
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kube.Pods.Name},
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: w.name() + "-", Namespace: w.namespace, Labels: template.Labels, Annotations: template.Annotations,
		},
		Spec: template.Spec,
	}
	pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, w.fromClaimTemplate)
	for _, c := range w.claimTemplates {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: c.Name + "-" + w.name() + "-0"}
		pod.Spec.Volumes = append(pod.Spec.Volumes,
			corev1.Volume{Name: c.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}})
	}
	const hash, uid = "dryrun", "00000000-0000-0000-0000-000000000000"
	owner := metav1.OwnerReference{
		APIVersion: w.GetAPIVersion(), Kind: w.GetKind(), Name: w.name(), UID: uid, Controller: new(true),
	}
	switch w.GetKind() {
	case kube.Pods.Name:
		pod.OwnerReferences, pod.Spec.EphemeralContainers = template.OwnerReferences, nil
		return pod
	case kube.Deployments.Name:
		owner.Kind, owner.Name = kube.ReplicaSets.Name, w.name()+"-"+hash
		pod.GenerateName = owner.Name + "-"
		metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.DefaultDeploymentUniqueLabelKey, hash)
	case kube.Jobs.Name, kube.CronJobs.Name:
		owner.Kind = kube.Jobs.Name
		metav1.SetMetaDataLabel(&pod.ObjectMeta, batchv1.JobNameLabel, hash)
		metav1.SetMetaDataLabel(&pod.ObjectMeta, "job-name", hash)
	case kube.StatefulSets.Name, kube.DaemonSets.Name:
		metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.ControllerRevisionHashLabelKey, hash)
	}
	pod.OwnerReferences = []metav1.OwnerReference{owner}
	return pod
}

// subject returns the analyzers' facts about a pod of the workload.
func (w *workload) subject(pod *corev1.Pod, p *policy.Policy) *facts.Subject {
	s := &facts.Subject{Policy: p, Job: w.job, CronJob: w.cronJob}
	if w.cronJob != nil {
		s.Owners = append(s.Owners, facts.Owner{Object: w.job})
	}
	s.Owners = append(s.Owners, facts.Owner{Object: &w.Unstructured})
	return s.WithPod(pod, facts.OwnerProfile{})
}

// containerPath returns the path of a container. One that a webhook has added gets the index -1,
// and so the line of the list.
func (w *workload) containerPath(name string) manifest.Path {
	named := func(c corev1.Container) bool { return c.Name == name }
	if i := slices.IndexFunc(w.template.Spec.InitContainers, named); i >= 0 {
		return w.spec.Child("initContainers").Index(i)
	}
	return w.spec.Child("containers").Index(slices.IndexFunc(w.template.Spec.Containers, named))
}

func containersOf(spec *corev1.PodSpec) []corev1.Container {
	return slices.Concat(spec.InitContainers, spec.Containers)
}
