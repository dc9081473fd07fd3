package facts

import (
	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

// Needs declares what is read of a pod, its Events, its node and its built-in owners.
func Needs() []kube.Need {
	read := []string{"get", "list"}
	watch := []string{"get", "list", "watch"}
	return []kube.Need{
		{
			Kind: kube.Pods, Verbs: watch, WakeOn: kube.OnWarning | kube.OnChange,
			Fields: append(
				kube.ContainerFields("name", "image", "restartPolicy", "restartPolicyRules", "stdin", "tty"),
				"status.ephemeralContainerStatuses.name", "status.ephemeralContainerStatuses.state.running",
				"spec.volumes.name", "spec.volumes.persistentVolumeClaim",
			),
			Annotations: []string{
				wellknown.Ignore, wellknown.Grace, wellknown.Mode, wellknown.Sidecars, wellknown.ActedAt, kube.FromText,
				defaultContainer, injectedByIstio, batchv1.JobCompletionIndexAnnotation,
			},
		},
		{Kind: kube.Events, Verbs: watch, WakeOn: kube.OnChange},
		{Kind: kube.Jobs, Verbs: watch, WakeOn: kube.OnWarning | kube.OnChange},
		{Kind: kube.CronJobs, Verbs: read},
		{Kind: kube.Deployments, Verbs: read},
		{Kind: kube.ReplicaSets, Verbs: read},
		{Kind: kube.StatefulSets, Verbs: read},
		{Kind: kube.DaemonSets, Verbs: read},
		{Kind: kube.Nodes, Verbs: []string{"get"}},
	}
}
