package facts

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

// Grace returns how long a cause must hold for this object. If the workload's own annotation
// cannot be read it returns the policy's grace and an error, as a longer one may have been meant.
func (s *Subject) Grace(cause finding.Cause) (time.Duration, error) {
	grace := *s.Settings(cause).Grace
	// Airflow requeues a task that has not started after ten minutes, and never says why.
	if s.OwnerProfile.Worker && s.Pod.Status.Phase == corev1.PodPending {
		grace = min(grace, s.Policy.Workers.MaxGrace)
	}
	annotations := s.Graces
	if len(annotations) == 0 {
		annotations = []string{s.Annotation(wellknown.Grace)}
	}
	var longest policy.Duration
	for _, annotation := range annotations {
		own := grace
		if annotation != "" {
			if err := own.UnmarshalText([]byte(annotation)); err != nil {
				return time.Duration(grace), fmt.Errorf("annotation %s: %w", wellknown.Grace, err)
			}
		}
		longest = max(longest, own)
	}
	return time.Duration(longest), nil
}
