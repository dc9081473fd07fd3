package owners

import (
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

var flyteWorkflows = kube.Kind{Group: "flyte.lyft.com", Name: "FlyteWorkflow", Resource: "flyteworkflows"}

// Flyte goes by its primary container, and deletes the pod when that has ended.
var flyte = Handler{
	Name: "Flyte", RecognisedBy: "owner `FlyteWorkflow`, in any letter case", Remedy: "`fail-pod`",
	Kinds:             []kube.Kind{flyteWorkflows},
	RetainsFailedPods: true,
	OwnerProfile:      facts.OwnerProfile{MainAnnotation: "primary_container_name", Supervised: true},
	Runs:              func(s *facts.Subject) bool { return s.OwnedBy(flyteWorkflows) },
	Choose:            failPod,
}
