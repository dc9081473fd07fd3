package owners

import (
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
)

// deleteSpent plans the removal of finished pods.
func deleteSpent(s *facts.Subject, d *causes.Diagnosis) Plan {
	if s.Pod == nil && s.Ownerless && !s.Policy.Piles.Ownerless {
		return explain("the pods have no owner, and someone may want them; the policy key piles.ownerless lets unstick delete them")
	}
	plan := Plan{Action: finding.DeletePod, Target: s.Ref(), Object: s.Object, Tidying: true}
	for _, pod := range d.Spent {
		plan.Delete = append(plan.Delete, pod)
	}
	return plan
}
