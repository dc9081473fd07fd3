package causes

import (
	"slices"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

// Needs declares what the causes read beyond the facts.
func Needs() []kube.Need {
	annotations := []string{wellknown.Cause, wellknown.Waits}
	for _, mesh := range captures {
		annotations = append(annotations, mesh.bypasses...)
	}
	volumes := []string{
		"spec.volumes.secret", "spec.volumes.configMap", "spec.volumes.projected", "spec.volumes.csi.driver",
		"spec.volumes.ephemeral", "spec.volumes.emptyDir", "spec.volumes.hostPath",
	}
	containers := kube.ContainerFields("command", "args", "securityContext.runAsUser")
	// Compared between a Job and its CronJob, to tell whether the template has been mended.
	compared := []string{"spec.containers.resources"}
	return []kube.Need{
		{Kind: kube.Pods, Fields: slices.Concat(containers, volumes), Annotations: annotations},
		{Kind: kube.Jobs, Fields: kube.Under("spec.template", compared...)},
		{Kind: kube.Claims, Verbs: []string{"get", "list"}},
		{Kind: kube.ServiceAccounts, Verbs: []string{"get", "list"}},
	}
}
