package owners

import (
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

var (
	flyteWorkflows = kube.Kind{Group: "flyte.lyft.com", Name: "FlyteWorkflow", Resource: "flyteworkflows"}
	// Flyte 2 runs its pods through the same plugin as Flyte 1.
	flyteTaskActions = kube.Kind{Group: "flyte.org", Name: "TaskAction", Resource: "taskactions"}
)

// Flyte goes by its primary container, and deletes the pod when that has ended.
var flyte = Handler{
	Name: "Flyte", RecognisedBy: "owner `FlyteWorkflow`, in any letter case, or `TaskAction`", Remedy: "`fail-pod`",
	Kinds:             []kube.Kind{flyteWorkflows, flyteTaskActions},
	RetainsFailedPods: true,
	OwnerProfile:      facts.OwnerProfile{MainAnnotation: "primary_container_name", Supervised: true},
	Runs:              func(s *facts.Subject) bool { return s.OwnedBy(flyteWorkflows) || s.OwnedBy(flyteTaskActions) },
	Choose:            failPod,
}
