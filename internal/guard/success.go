package guard

import (
	"context"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

var notASuccess = objection{
	rule:    ruleSuccess,
	release: "see whether the result is whole, and then delete the Job or its pod by hand",
}

// inventedSuccess completes a Job only if it is certain which containers were the work,
// and none of its pod has failed or never started.
func inventedSuccess(_ context.Context, r *request) *finding.Remedy {
	if r.Plan.Action != finding.CompleteJob || r.Plan.Done {
		return nil
	}
	// One that has a sidecar's name may have been the work, or may have ended before it began.
	sure := func(c *facts.Container) bool { return c.IsWork() && facts.Ambiguous[policy.Glob(c.Name)] == "" }
	if r.Subject.Main() == nil && r.Subject.Find(sure) == nil {
		return r.explain(notASuccess, "it is not certain which container was the work")
	}
	for i := range r.Subject.Containers {
		switch c := &r.Subject.Containers[i]; {
		case !c.Started():
			return r.explain(notASuccess, "container %q never started, so the pod has not succeeded", c.Name)
		case c.Failed(), !c.Running() && !c.Succeeded():
			return r.explain(notASuccess, "container %q has failed, so the pod has not succeeded", c.Name)
		}
	}
	return nil
}
