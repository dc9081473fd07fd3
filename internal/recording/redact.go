package recording

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

const redacted = "(redacted)"

// keptAnnotations are those that a decision reads, by name or by a prefix that ends in a slash.
// Any other may hold a whole manifest, as kubectl's last-applied does.
var keptAnnotations = []string{
	wellknown.Ignore, wellknown.Grace, wellknown.Sidecars, wellknown.Cause, wellknown.ActedAt, wellknown.Waits,
	"dag_id", "task_id", "run_id", "try_number", "map_index", "primary_container_name", "job.runner.gitlab.com/id",
	corev1.MirrorPodAnnotationKey, "kubectl.kubernetes.io/default-container",
	"traffic.sidecar.istio.io/", "traffic.kuma.io/", "config.linkerd.io/skip-outbound-ports", "config.linkerd.io/skip-subnets",
	"consul.hashicorp.com/transparent-proxy-exclude-outbound-ports", "consul.hashicorp.com/transparent-proxy-exclude-outbound-cidrs",
	"consul.hashicorp.com/transparent-proxy-exclude-uids",
}

// keptFields are what a decision reads of a FoundationDBCluster, whose status holds its connection string.
var keptFields = [][]string{
	{"spec", "skip"}, {"spec", "labels"}, {"spec", "buggify", "blockRemoval"}, {"status", "health"}, {"status", "processGroups"},
}

// quotesCommands are the reasons of Events that quote a command, a header or a program's output.
var quotesCommands = []string{"Unhealthy", "ProbeWarning", "FailedPostStartHook", "FailedPreStopHook", "Killing"}

// quotedValue matches where a runtime quotes the command, or validation a refused value.
var quotedValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)(exec: \\*"|Invalid value: |invalid environment variable ).*`)
})

// Redact returns a copy of an object without what may be secret: env values, commands and
// their arguments, probes, hooks, termination messages, and annotations that no decision reads.
func Redact(obj kube.Object) kube.Object {
	obj, _ = obj.DeepCopyObject().(kube.Object)
	redactMeta(obj)
	switch o := obj.(type) {
	case *corev1.Pod:
		redactPod(o)
	case *corev1.Event:
		if o.Message = redactMessage(o.Message); slices.Contains(quotesCommands, o.Reason) {
			o.Message = redacted
		}
	case *batchv1.Job:
		redactTemplate(&o.Spec.Template)
	case *batchv1.CronJob:
		redactMeta(&o.Spec.JobTemplate)
		redactTemplate(&o.Spec.JobTemplate.Spec.Template)
	case *appsv1.Deployment:
		redactTemplate(&o.Spec.Template)
		o.Status.Conditions = nil
	case *appsv1.ReplicaSet:
		redactTemplate(&o.Spec.Template)
		o.Status.Conditions = nil
	case *appsv1.DaemonSet:
		redactTemplate(&o.Spec.Template)
	case *appsv1.StatefulSet:
		redactTemplate(&o.Spec.Template)
		o.Spec.VolumeClaimTemplates = nil
	case *corev1.Service:
		o.Spec, o.Status = corev1.ServiceSpec{}, corev1.ServiceStatus{}
	case *unstructured.Unstructured:
		redactCustom(o)
	}
	return obj
}

func redactMeta(meta metav1.Object) {
	annotations := meta.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return !slices.ContainsFunc(keptAnnotations, func(kept string) bool {
			return key == kept || strings.HasSuffix(kept, "/") && strings.HasPrefix(key, kept)
		})
	})
	meta.SetAnnotations(annotations)
	managed := meta.GetManagedFields()
	for i := range managed {
		managed[i].FieldsType, managed[i].FieldsV1 = "", nil
	}
	meta.SetManagedFields(managed)
}

func redactPod(pod *corev1.Pod) {
	var waits []string
	for i := range pod.Spec.InitContainers {
		if c := &pod.Spec.InitContainers[i]; wellknown.IsWait(pod, c) {
			waits = append(waits, c.Name)
		}
	}
	if len(waits) > 0 {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, wellknown.Waits, strings.Join(waits, ","))
	}
	redactSpec(&pod.Spec)
	pod.Status.EphemeralContainerStatuses = nil
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for _, status := range statuses {
			for _, state := range []corev1.ContainerState{status.State, status.LastTerminationState} {
				if state.Terminated != nil {
					state.Terminated.Message = ""
				}
				if waiting := state.Waiting; waiting != nil {
					if waiting.Message = redactMessage(waiting.Message); strings.Contains(waiting.Reason, "Hook") {
						waiting.Message = redacted
					}
				}
			}
		}
	}
}

func redactTemplate(template *corev1.PodTemplateSpec) {
	redactMeta(template)
	redactSpec(&template.Spec)
}

func redactSpec(spec *corev1.PodSpec) {
	spec.EphemeralContainers = nil
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i, c := range containers {
			containers[i] = corev1.Container{
				Name: c.Name, Image: c.Image, ImagePullPolicy: c.ImagePullPolicy, Resources: c.Resources,
				RestartPolicy: c.RestartPolicy, RestartPolicyRules: c.RestartPolicyRules,
			}
			if c.SecurityContext != nil {
				containers[i].SecurityContext = &corev1.SecurityContext{RunAsUser: c.SecurityContext.RunAsUser}
			}
		}
	}
	if spec.SecurityContext != nil {
		spec.SecurityContext.WindowsOptions = nil
	}
	for i, v := range spec.Volumes {
		// The options of other drivers may hold keys and tokens.
		spec.Volumes[i].VolumeSource = corev1.VolumeSource{
			Secret: v.Secret, ConfigMap: v.ConfigMap, Projected: v.Projected, PersistentVolumeClaim: v.PersistentVolumeClaim,
			EmptyDir: v.EmptyDir, HostPath: v.HostPath,
		}
		if v.CSI != nil {
			spec.Volumes[i].CSI = &corev1.CSIVolumeSource{Driver: v.CSI.Driver}
		}
		if v.Ephemeral != nil {
			spec.Volumes[i].Ephemeral = &corev1.EphemeralVolumeSource{}
		}
	}
}

func redactMessage(message string) string {
	return quotedValue().ReplaceAllString(message, "${1}"+redacted)
}

func redactCustom(obj *unstructured.Unstructured) {
	whole := obj.Object
	obj.Object = maps.Clone(whole)
	maps.DeleteFunc(obj.Object, func(key string, _ any) bool { return key != "apiVersion" && key != "kind" && key != "metadata" })
	for _, path := range keptFields {
		if value, found, _ := unstructured.NestedFieldNoCopy(whole, path...); found {
			_ = unstructured.SetNestedField(obj.Object, value, path...) // The path is free: only metadata was kept.
		}
	}
}
