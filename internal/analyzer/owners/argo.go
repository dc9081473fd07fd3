package owners

import (
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

var argoWorkflows = kube.Kind{Group: "argoproj.io", Name: "Workflow", Resource: "workflows"}

// Argo submits a deleted Pending step again; a Failed one is subject to its retryStrategy.
var argo = Handler{
	Name:         "Argo Workflows",
	RecognisedBy: "owner `Workflow`, by itself or under a CronWorkflow or Kubeflow's ScheduledWorkflow",
	Remedy:       "`fail-pod`",
	Kinds: []kube.Kind{
		argoWorkflows,
		{Group: "argoproj.io", Name: "CronWorkflow", Resource: "cronworkflows"},
		// Kubeflow Pipelines' recurring runs go by whether each Workflow has completed.
		{Group: "kubeflow.org", Name: "ScheduledWorkflow", Resource: "scheduledworkflows"},
	},
	RetainsFailedPods: true,
	OwnerProfile:      facts.OwnerProfile{Main: "main", Helpers: []string{"wait", "supervisor"}, Supervised: true},
	Runs:              func(s *facts.Subject) bool { return s.OwnedBy(argoWorkflows) },
	Choose:            failPod,
}
