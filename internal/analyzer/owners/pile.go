package owners

import (
	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
)

// DeleteFinished plans the removal of finished pods.
func DeleteFinished(s *facts.Subject, d *analyzer.Diagnosis) analyzer.Plan {
	if s.Pod == nil && s.Ownerless && !s.Policy.Piles.Ownerless {
		return analyzer.NoRemedy("the pods have no owner, and someone may want them; the policy key piles.ownerless lets unstick delete them")
	}
	plan := analyzer.Plan{Action: finding.DeletePod, Target: s.Ref(), Object: s.Object, GarbageCollect: true}
	for _, pod := range d.FinishedPods {
		plan.Delete = append(plan.Delete, pod)
	}
	return plan
}
