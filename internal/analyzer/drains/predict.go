package drains

import (
	"fmt"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/text"
)

const loosenBudget = "add a replica, or loosen the budget's minAvailable or maxUnavailable"

// Predict tells of a budget that allows no eviction even when the most pods that it can cover are all healthy.
// That number is 0 if it is not known.
func Predict(budget *policyv1.PodDisruptionBudget, most int) *analyzer.Prediction {
	// The disruption controller rounds both percentages up.
	scaled := func(value *intstr.IntOrString, total int) int {
		n, err := intstr.GetScaledValueFromIntOrPercent(value, total, true)
		if err != nil {
			return -1
		}
		return n
	}
	p := &analyzer.Prediction{Cause: drainBlocked.Name, Fix: "allow one pod to be away, as with maxUnavailable: 1"}
	const never = "a drain can never evict its pods, as "
	switch least := budget.Spec.MinAvailable; {
	case scaled(budget.Spec.MaxUnavailable, 100) == 0:
		p.Field, p.Summary = []string{"spec", "maxUnavailable"}, never+"maxUnavailable is 0"
	case least != nil && least.Type == intstr.String && scaled(least, 100) == 100:
		p.Field, p.Summary = []string{"spec", "minAvailable"}, never+"minAvailable is 100%"
	case most > 0 && scaled(least, most) >= most:
		p.Field, p.Fix = []string{"spec", "minAvailable"}, loosenBudget
		p.Summary = never + fmt.Sprintf("it needs %d healthy of at most %s", scaled(least, most), text.Count(most, "pod"))
	default:
		return nil
	}
	return p
}
