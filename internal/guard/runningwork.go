package guard

import (
	"context"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
)

var workInPod = objection{
	rule:    ruleWork,
	release: "if that container is only a sidecar, list it in the annotation unstick/sidecars; otherwise end the pod by hand",
}

// runningWork protects every container of the pod that is not surely a sidecar. What may be ended
// is the container at fault, and the helpers of a named main container that has failed for good.
func runningWork(_ context.Context, r *request) *finding.Remedy {
	s, d := r.Subject, r.Diagnosis
	if s.Pod == nil || d.Class == analyzer.Terminated {
		return nil
	}
	if name := s.Debugger(); name != "" {
		return r.explain(workInPod, "someone may be debugging in container %q", name)
	}
	main := s.Main()
	mainIsAtFault := main != nil && main.Name == d.Container && d.Class != analyzer.WorkDone
	if d.Class == analyzer.Abandoned || mainIsAtFault && d.Class == analyzer.WorkFailed {
		return nil
	}
	other := func(c *facts.Container) bool { return !c.IsSidecar() && (c.Name != d.Container || d.Container == "") }
	if running := s.Find(func(c *facts.Container) bool { return other(c) && c.Running() }); running != nil && !mainIsAtFault {
		return r.explain(workInPod, "the work in container %q is running", running.Name)
	}
	if retrying := s.Find(func(c *facts.Container) bool { return other(c) && s.Retrying(c) }); retrying != nil && !mainIsAtFault {
		return r.explain(workInPod, "the work in container %q is about to be restarted", retrying.Name)
	}
	// Where all of the work has ended, the pod only gets the outcome that it would have had without its sidecars.
	if d.Class == analyzer.WorkDone || d.Class == analyzer.WorkFailed && !unfinishedWork(s) {
		return nil
	}
	if done := s.Find(func(c *facts.Container) bool { return other(c) && !c.Init && c.Succeeded() }); done != nil {
		return r.explain(workInPod, "the work in container %q has succeeded", done.Name)
	}
	return nil
}

func unfinishedWork(s *facts.Subject) bool {
	return s.Find(func(c *facts.Container) bool { return c.IsWork() && !s.Ended(c) }) != nil
}
