//go:build e2e

package twins

import (
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

const (
	busybox = "localhost/busybox:1"
	// mountPath is where each container sees its twin's directory on the node.
	mountPath = "/twin"
)

func core(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

// manifest returns the twin's Job or pod.
func (t *twin) manifest() kube.Object {
	meta := metav1.ObjectMeta{
		Namespace: t.namespace, Name: t.name, Annotations: map[string]string{wellknown.Grace: t.grace.String()},
	}
	if t.optedOut {
		meta.Annotations[wellknown.Ignore] = "true"
	}
	template := t.template()
	if t.job == nil {
		for key, value := range template.Annotations {
			metav1.SetMetaDataAnnotation(&meta, key, value)
		}
		return &corev1.Pod{TypeMeta: core("Pod"), ObjectMeta: meta, Spec: template.Spec}
	}
	job := &batchv1.Job{TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"}, ObjectMeta: meta, Spec: *t.job.DeepCopy()}
	job.Spec.Template = template
	return job
}

func (t *twin) template() corev1.PodTemplateSpec {
	var template corev1.PodTemplateSpec
	if t.defaultContainer != "" {
		template.Annotations = map[string]string{"kubectl.kubernetes.io/default-container": t.defaultContainer}
	}
	spec := &template.Spec
	spec.RestartPolicy, spec.TerminationGracePeriodSeconds = t.restart, new(int64(1))
	spec.AutomountServiceAccountToken = new(false)
	directory := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: t.dir}}
	spec.Volumes = []corev1.Volume{{Name: "twin", VolumeSource: directory}}
	for _, c := range t.init {
		rendered := t.render(c, spec)
		if c.role == sidecar {
			rendered.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		spec.InitContainers = append(spec.InitContainers, rendered)
	}
	for _, c := range t.containers {
		rendered := t.render(c, spec)
		spec.Containers = append(spec.Containers, rendered)
	}
	return template
}

// render returns a container, and adds the volume that it needs to the pod.
func (t *twin) render(c container, pod *corev1.PodSpec) corev1.Container {
	podName := &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}
	rendered := corev1.Container{
		Name: c.name, Image: busybox, Command: []string{"sh", "-c", script(c)},
		Env:          []corev1.EnvVar{{Name: "POD", ValueFrom: podName}},
		VolumeMounts: []corev1.VolumeMount{{Name: "twin", MountPath: mountPath}},
	}
	if c.needs == nil {
		return rendered
	}
	reference := corev1.LocalObjectReference{Name: t.dependencyName(c)}
	volume := corev1.Volume{Name: c.name}
	switch c.needs.kind {
	case image:
		rendered.Image = t.images[c.name].Reference
	case secretInEnv:
		rendered.EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: reference}}}
	case configMapInEnv:
		rendered.EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: reference}}}
	case secretVolume:
		volume.Secret = &corev1.SecretVolumeSource{SecretName: reference.Name}
	case configMapVolume:
		volume.ConfigMap = &corev1.ConfigMapVolumeSource{LocalObjectReference: reference}
	case claim:
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: reference.Name}
	}
	if c.needs.isVolume() {
		pod.Volumes = append(pod.Volumes, volume)
		rendered.VolumeMounts = append(rendered.VolumeMounts, corev1.VolumeMount{Name: volume.Name, MountPath: "/data"})
	}
	return rendered
}

// script returns what a container runs. All but the plain waits write their start and their end to the journal.
func script(c container) string {
	switch {
	case c.waitsForProxy:
		return "until nc 127.0.0.1 5432 </dev/null; do echo waiting for the database; sleep 2; done"
	case c.needs != nil && c.needs.kind == file:
		return fmt.Sprintf("until [ -f %s/%s ]; do sleep 2; done", mountPath, c.name)
	}
	lines := []string{
		fmt.Sprintf(`note() { echo "$(date +%%s) $POD ${JOB_COMPLETION_INDEX:-$POD} %s $1" >>%s/%s; }`, c.name, mountPath, journalFile),
		"note " + string(started),
	}
	if c.name == databaseProxy {
		lines = append(lines, "httpd -p 5432")
	}
	if c.crashes > 0 {
		// mkdir counts the crashes of all pods together, and only one can take each number.
		lines = append(lines, fmt.Sprintf(
			`[ ${JOB_COMPLETION_INDEX:-0} != 0 ] || for n in $(seq %d); do mkdir %s/%s.$n 2>/dev/null && sleep 1 && note %s && exit %d; done`,
			c.crashes, mountPath, c.name, failed, c.exitCode))
	}
	lines = append(lines, fmt.Sprintf("sleep %.0f", c.runs.Seconds()), "note "+string(succeeded))
	return strings.Join(lines, "\n")
}

func (t *twin) dependencyName(c container) string { return t.name + "-" + c.name }

// dependencyObjects returns what has to be created for a container's dependency to arrive.
func (t *twin) dependencyObjects(c container) []kube.Object {
	meta := metav1.ObjectMeta{Namespace: t.namespace, Name: t.dependencyName(c)}
	switch c.needs.kind {
	case secretInEnv, secretVolume:
		return []kube.Object{&corev1.Secret{TypeMeta: core("Secret"), ObjectMeta: meta}}
	case configMapInEnv, configMapVolume:
		return []kube.Object{&corev1.ConfigMap{TypeMeta: core("ConfigMap"), ObjectMeta: meta}}
	case claim:
		size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Mi")}
		modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
		volume := &corev1.PersistentVolume{
			TypeMeta: core("PersistentVolume"), ObjectMeta: metav1.ObjectMeta{Name: meta.Namespace + "-" + meta.Name},
			Spec: corev1.PersistentVolumeSpec{
				Capacity: size, AccessModes: modes,
				ClaimRef:               &corev1.ObjectReference{Namespace: meta.Namespace, Name: meta.Name},
				PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: t.dir}},
			},
		}
		return []kube.Object{volume, &corev1.PersistentVolumeClaim{
			TypeMeta: core("PersistentVolumeClaim"), ObjectMeta: meta,
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: modes, VolumeName: volume.Name, Resources: corev1.VolumeResourceRequirements{Requests: size},
			},
		}}
	default:
		return nil
	}
}
