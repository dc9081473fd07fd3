package kubetest

import (
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
)

// Each trouble returns a copy of its object and the Events that go with it, in Kubernetes' words.
// It began when the object was created, and the complaint was last repeated at Start.

// MissingSecret gives a pod a volume "creds" whose Secret does not exist.
func MissingSecret(pod *corev1.Pod, secret string) Scene {
	source := corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret}}
	return FailingMount(pod, source, fmt.Sprintf("secret %q not found", secret))
}

// FailingMount gives a pod a volume "creds" that the kubelet cannot set up.
func FailingMount(pod *corev1.Pod, source corev1.VolumeSource, why string) Scene {
	pod = clone(pod)
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "creds", VolumeSource: source})
	return Scene{pod, Complaint(pod, "FailedMount", `MountVolume.SetUp failed for volume "creds" : `+why)}
}

// MissingImage gives a container an image that the registry does not have.
func MissingImage(pod *corev1.Pod, container, image string) Scene {
	return FailingPull(pod, container, image, image+": not found")
}

// FailingPull gives a container an image that containerd cannot resolve.
func FailingPull(pod *corev1.Pod, container, image, why string) Scene {
	pod = clone(pod)
	why = fmt.Sprintf("failed to pull and unpack image %[1]q: failed to resolve reference %[1]q: %s", image, why)
	backOff := fmt.Sprintf("Back-off pulling image %q", image)
	ContainerOf(pod, container).Image = image
	Update(pod, Waiting(container, "ImagePullBackOff", backOff+": ErrImagePull: "+why))
	// Back-off notices crowd out the Events of real attempts after three minutes, but this one's has got through.
	failure := Of(container, Complaint(pod, "Failed", fmt.Sprintf("Failed to pull image %q: %s", image, why)))
	return Scene{
		pod, failure,
		Of(container, Complaint(pod, "Failed", "Error: ImagePullBackOff")),
		Of(container, Normal(pod, "Pulling", fmt.Sprintf("Pulling image %q", image), max(ageOf(pod)-3*time.Minute, 0))),
	}
}

// BadConfig gives a container a CreateContainerConfigError.
func BadConfig(pod *corev1.Pod, container, why string) Scene {
	pod = clone(pod)
	Update(pod, Waiting(container, "CreateContainerConfigError", why))
	return Scene{pod, Of(container, Complaint(pod, "Failed", "Error: "+why))}
}

// CrashLoop makes a container wait after its eighth crash. The pod needs a restart policy that allows that.
func CrashLoop(pod *corev1.Pod, container string, code int32) Scene {
	pod = clone(pod)
	where := fmt.Sprintf("%s_%s(%s)", pod.Name, pod.Namespace, pod.UID)
	Update(pod,
		Waiting(container, "CrashLoopBackOff", fmt.Sprintf("back-off 5m0s restarting failed container=%s pod=%s", container, where)),
		Restarted(container, 8, code, 3*time.Second, 0))
	return Scene{pod, Of(container, Complaint(pod, "BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", container, where)))}
}

// MissingClaim gives a pod a volume whose PersistentVolumeClaim the scheduler does not find.
func MissingClaim(pod *corev1.Pod, claim string) Scene {
	pod = clone(pod)
	source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "data", VolumeSource: source})
	return Unschedulable(pod, fmt.Sprintf("0/1 nodes are available: persistentvolumeclaim %q not found. not found", claim))
}

// NoNodeMatches is the scheduler's word on a node selector that fits nothing.
const NoNodeMatches = "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector. " +
	"no new claims to deallocate, preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling."

// Unschedulable takes a pod off its node. The scheduler says why only once.
func Unschedulable(pod *corev1.Pod, why string) Scene {
	pod = clone(pod)
	pod.Spec.NodeName = ""
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
		Message: why, LastTransitionTime: pod.CreationTimestamp,
	}}}
	return Scene{pod, Warning(pod, "FailedScheduling", why, ageOf(pod), ageOf(pod))}
}

// MissingAccount gives a Job a ServiceAccount that does not exist.
func MissingAccount(job *batchv1.Job, account string) Scene {
	job = clone(job)
	job.Spec.Template.Spec.ServiceAccountName = account
	return Refused(job, fmt.Sprintf("error looking up service account %s/%s: serviceaccount %[2]q not found", job.Namespace, account))
}

// Refused makes the API server forbid a Job's pods.
func Refused(job *batchv1.Job, why string) Scene {
	return Scene{clone(job), Complaint(job, "FailedCreate", fmt.Sprintf("Error creating: pods %q is forbidden: %s", job.Name+"-", why))}
}

// Complaint returns a warning that has been repeated for all of an object's life.
func Complaint(about kube.Object, reason, message string) *corev1.Event {
	return Warning(about, reason, message, ageOf(about), 0)
}

func ageOf(obj kube.Object) time.Duration { return Start.Sub(obj.GetCreationTimestamp().Time) }
