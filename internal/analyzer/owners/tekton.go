package owners

import (
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

var taskRuns = kube.Kind{Group: "tekton.dev", Name: "TaskRun", Resource: "taskruns"}

// Tekton makes a deleted pod again. Finished steps beside running ones are its normal state.
var tekton = Handler{
	Name: "Tekton", RecognisedBy: "owner `TaskRun`", Remedy: "`fail-pod`",
	Kinds:             []kube.Kind{taskRuns, {Group: "tekton.dev", Name: "PipelineRun", Resource: "pipelineruns"}},
	RetainsFailedPods: true,
	OwnerProfile:      facts.OwnerProfile{Supervised: true},
	Runs:              func(s *facts.Subject) bool { return s.OwnedBy(taskRuns) },
	Choose:            failPod,
}
