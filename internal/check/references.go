package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer/claims"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/manifest"
)

// reference is an object, or a key in one, without which a pod does not start. Optional ones are left out.
type reference struct {
	kind kube.Kind
	name string
	// at is the path of the name, and keyAt that of the key, if there is one.
	at, keyAt manifest.Path
	key       string
	// container is set for a reference in env or envFrom, and volume for one in a volume.
	container, volume string
}

func (r reference) String() string { return fmt.Sprintf("%s %q", r.kind.Name, r.name) }

func (r reference) user() string {
	switch {
	case r.container != "":
		return fmt.Sprintf("container %q", r.container)
	case r.volume != "":
		return fmt.Sprintf("volume %q", r.volume)
	case r.kind == storageClasses:
		return "the claim"
	default:
		return "the pod"
	}
}

// ifMissing returns the cause and the fix that the analyzers give to what Kubernetes says when the object is absent.
func (r reference) ifMissing(namespace string) messages.Meaning {
	stage, message := messages.Create, fmt.Sprintf("%s %q not found", strings.ToLower(r.kind.Name), r.name)
	switch {
	case r.kind == storageClasses:
		return claims.MissingClass(r.name)
	case r.kind == kube.Claims:
		stage = messages.Schedule
	case r.kind == kube.ServiceAccounts:
		stage, message = messages.Admit, "error looking up service account name: "+message
	case r.kind == priorityClasses:
		stage, message = messages.Admit, fmt.Sprintf("no PriorityClass with name %s was found", r.name)
	case r.kind == runtimeClasses:
		stage, message = messages.Admit, fmt.Sprintf("pod rejected: RuntimeClass %q not found", r.name)
	case r.volume != "":
		stage = messages.Mount
	}
	return messages.Read(stage, message, messages.Context{Namespace: namespace}, nil)
}

// references lists what a workload's pods need. An image pull secret is not among it: the kubelet tries without.
func (w *workload) references() []reference {
	var refs []reference
	spec := &w.template.Spec
	for _, c := range containersOf(spec) {
		refs = append(refs, envReferences(&c, w.containerPath(c.Name))...)
	}
	for i, volume := range spec.Volumes {
		at := w.spec.Child("volumes").Index(i)
		switch {
		case w.fromClaimTemplate(volume):
		case volume.PersistentVolumeClaim != nil:
			at = at.Child("persistentVolumeClaim", "claimName")
			refs = append(refs, reference{kind: kube.Claims, name: volume.PersistentVolumeClaim.ClaimName, at: at})
		case volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil:
			template := volume.Ephemeral.VolumeClaimTemplate
			claim := &corev1.PersistentVolumeClaim{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
			refs = append(refs, classReference(claim, at.Child("ephemeral", "volumeClaimTemplate")))
		case w.mounts(volume.Name):
			refs = append(refs, volumeReferences(&volume, at)...)
		}
	}
	for i := range w.claimTemplates {
		refs = append(refs, classReference(&w.claimTemplates[i], manifest.Path{"spec", "volumeClaimTemplates"}.Index(i)))
	}
	account := reference{kind: kube.ServiceAccounts, name: spec.ServiceAccountName, at: w.spec.Child("serviceAccountName")}
	if account.name == "" {
		account.name, account.at = spec.DeprecatedServiceAccount, w.spec.Child("serviceAccount")
	}
	return append(refs, account,
		reference{kind: priorityClasses, name: spec.PriorityClassName, at: w.spec.Child("priorityClassName")},
		reference{kind: runtimeClasses, name: ptr.Deref(spec.RuntimeClassName, ""), at: w.spec.Child("runtimeClassName")})
}

// mounts reports whether any container uses a volume. The kubelet does not set up one that none does.
func (w *workload) mounts(volume string) bool {
	return slices.ContainsFunc(containersOf(&w.template.Spec), func(c corev1.Container) bool { return mounts(&c, volume) })
}

func mounts(c *corev1.Container, volume string) bool {
	return slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume })
}

func classReference(claim *corev1.PersistentVolumeClaim, at manifest.Path) reference {
	ref := reference{kind: storageClasses, at: at.Child("spec", "storageClassName")}
	// A claim that names its volume or selects one is bound without a provisioner.
	if claim.Spec.VolumeName == "" && claim.Spec.Selector == nil {
		ref.name = cmp.Or(claim.Annotations[corev1.BetaStorageClassAnnotation], ptr.Deref(claim.Spec.StorageClassName, ""))
	}
	return ref
}

func envReferences(c *corev1.Container, container manifest.Path) []reference {
	var refs []reference
	add := func(kind kube.Kind, name, key string, optional *bool, at manifest.Path) {
		if !ptr.Deref(optional, false) {
			refs = append(refs, reference{
				kind: kind, name: name, key: key, at: at.Child("name"), keyAt: at.Child("key"), container: c.Name,
			})
		}
	}
	for i, source := range c.EnvFrom {
		at := container.Child("envFrom").Index(i)
		if ref := source.SecretRef; ref != nil {
			add(secrets, ref.Name, "", ref.Optional, at.Child("secretRef"))
		}
		if ref := source.ConfigMapRef; ref != nil {
			add(configMaps, ref.Name, "", ref.Optional, at.Child("configMapRef"))
		}
	}
	for i, env := range c.Env {
		source, at := ptr.Deref(env.ValueFrom, corev1.EnvVarSource{}), container.Child("env").Index(i).Child("valueFrom")
		if ref := source.SecretKeyRef; ref != nil {
			add(secrets, ref.Name, ref.Key, ref.Optional, at.Child("secretKeyRef"))
		}
		if ref := source.ConfigMapKeyRef; ref != nil {
			add(configMaps, ref.Name, ref.Key, ref.Optional, at.Child("configMapKeyRef"))
		}
	}
	return refs
}

func volumeReferences(volume *corev1.Volume, at manifest.Path) []reference {
	var refs []reference
	add := func(kind kube.Kind, name string, items []corev1.KeyToPath, optional *bool, source manifest.Path, field string) {
		if ptr.Deref(optional, false) {
			return
		}
		ref := reference{kind: kind, name: name, at: source.Child(field), volume: volume.Name}
		refs = append(refs, ref)
		for i, item := range items {
			ref.key, ref.keyAt = item.Key, source.Child("items").Index(i).Child("key")
			refs = append(refs, ref)
		}
	}
	if s := volume.Secret; s != nil {
		add(secrets, s.SecretName, s.Items, s.Optional, at.Child("secret"), "secretName")
	}
	if m := volume.ConfigMap; m != nil {
		add(configMaps, m.Name, m.Items, m.Optional, at.Child("configMap"), "name")
	}
	if csi := volume.CSI; csi != nil && csi.NodePublishSecretRef != nil {
		add(secrets, csi.NodePublishSecretRef.Name, nil, nil, at.Child("csi", "nodePublishSecretRef"), "name")
	}
	for i, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		at := at.Child("projected", "sources").Index(i)
		if s := source.Secret; s != nil {
			add(secrets, s.Name, s.Items, s.Optional, at.Child("secret"), "name")
		}
		if m := source.ConfigMap; m != nil {
			add(configMaps, m.Name, m.Items, m.Optional, at.Child("configMap"), "name")
		}
	}
	return refs
}
