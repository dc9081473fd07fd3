package causes

import (
	"slices"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

// Needs declares what the causes read beyond the facts.
func Needs() []kube.Need {
	annotations := []string{wellknown.Cause, wellknown.Waits, wellknown.Connects}
	for _, mesh := range meshes {
		annotations = append(annotations, mesh.bypasses...)
	}
	volumes := []string{
		"spec.volumes.secret", "spec.volumes.configMap", "spec.volumes.projected", "spec.volumes.csi.driver",
		"spec.volumes.ephemeral", "spec.volumes.emptyDir", "spec.volumes.hostPath", "spec.volumes.image",
	}
	containers := kube.ContainerFields("command", "args", "securityContext.runAsUser")
	return []kube.Need{
		{Kind: kube.Pods, Fields: slices.Concat(containers, volumes), Annotations: annotations},
		{Kind: kube.Pods, Fields: kube.ContainerFields("readinessProbe", "livenessProbe", "startupProbe", "env", "envFrom")},
		{Kind: kube.Nodes, Fields: []string{"status.conditions"}},
		{Kind: kube.Jobs, Fields: []string{"spec.template.spec.containers.resources"}},
		{Kind: kube.Claims, Verbs: []string{"get", "list"}},
		{Kind: kube.ServiceAccounts, Verbs: []string{"get", "list"}},
	}
}
