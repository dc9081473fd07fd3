package causes

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
)

// PredictScheduleBlocked tells of a CronJob that one stuck run would stop for good.
func PredictScheduleBlocked(cron *batchv1.CronJob) *analyzer.Prediction {
	job := cron.Spec.JobTemplate.Spec
	bounded := job.ActiveDeadlineSeconds != nil || job.Template.Spec.ActiveDeadlineSeconds != nil
	if cron.Spec.ConcurrencyPolicy != batchv1.ForbidConcurrent || bounded {
		return nil
	}
	return &analyzer.Prediction{
		Cause: scheduleBlocked.Name, Field: []string{"spec", "concurrencyPolicy"},
		Summary: "concurrencyPolicy is Forbid and a run has no deadline, so one run that gets stuck blocks all later ones",
		Fix:     "set activeDeadlineSeconds in spec.jobTemplate.spec",
	}
}

// PredictProbes finds the probes of a container whose named port the kubelet will not find.
// It looks in the probe's own container alone.
func PredictProbes(s *facts.Subject, c *facts.Container) []*analyzer.Prediction {
	var predictions []*analyzer.Prediction
	probes := []probe{
		{kind: "startup", spec: c.StartupProbe}, {kind: "readiness", spec: c.ReadinessProbe},
		{kind: "liveness", spec: c.LivenessProbe},
	}
	for _, p := range probes {
		handler, port := p.port()
		has := func(other *facts.Container) bool {
			return slices.ContainsFunc(other.Ports, func(own corev1.ContainerPort) bool { return own.Name == port.StrVal })
		}
		// The API server refuses what is no name, such as "8080".
		if port.Type != intstr.String || len(validation.IsValidPortName(port.StrVal)) > 0 || has(c) {
			continue
		}
		prediction := &analyzer.Prediction{
			Cause: probeFailing.Name, Container: c.Name, Field: []string{p.kind + "Probe", handler, "port"},
			Summary: fmt.Sprintf("the %s probe of %s uses port %q, which that container does not have",
				p.kind, named(c), port.StrVal),
			Fix:     fmt.Sprintf("name one of the container's ports %q, or give the probe a number", port.StrVal),
			Certain: true,
		}
		if other := s.Find(has); other != nil {
			prediction.Fix = fmt.Sprintf("give the probe the number: it cannot use a port name of %s", named(other))
		}
		holdsOthers := c.Native && p.kind == "startup"
		switch {
		case p.kind == "liveness":
			prediction.Doubt("the pod will run, but this probe never will")
		case s.Job != nil && !holdsOthers:
			prediction.Doubt("the pod will never be Ready, though its Job can complete")
		case runsOnce(s.Pod) && !holdsOthers:
			prediction.Doubt("the pod will never be Ready, though it can complete")
		}
		predictions = append(predictions, prediction)
	}
	return predictions
}

func runsOnce(pod *corev1.Pod) bool {
	return pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
}

func (p probe) port() (handler string, port intstr.IntOrString) {
	switch {
	case p.spec != nil && p.spec.HTTPGet != nil:
		return "httpGet", p.spec.HTTPGet.Port
	case p.spec != nil && p.spec.TCPSocket != nil:
		return "tcpSocket", p.spec.TCPSocket.Port
	default:
		return "", intstr.IntOrString{}
	}
}
