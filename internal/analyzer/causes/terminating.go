package causes

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var terminating = analyzer.CauseSpec{
	Name: "terminating", Grace: 15 * time.Minute, Action: policy.Explain, ReportAfter: time.Minute,
}

func detectTerminating(s *facts.Subject) *analyzer.Diagnosis {
	if s.Pod.DeletionTimestamp == nil {
		return nil
	}
	d := &analyzer.Diagnosis{
		Class: analyzer.NotRemediable, Since: s.Pod.DeletionTimestamp.Time,
		SkipReason: "unstick never forces a deletion or removes a finalizer",
	}
	node, finalizers := s.Pod.Spec.NodeName, s.Pod.Finalizers
	stopped := kube.Finished(s.Pod) || node == ""
	switch {
	case !stopped && (s.NodeGone || s.Node != nil && !nodeReady(s.Node)):
		d.Summary = fmt.Sprintf("the pod cannot finish terminating because node %q is lost; its processes may still be running", node)
		d.Fix = lostNodeFix
		d.Dependency, d.ClusterScoped = fmt.Sprintf("node %q", node), true
		d.Commands = []string{text.Kubectl("", "describe node %s", node)}
	case stopped && len(finalizers) > 0:
		d.Summary = fmt.Sprintf("the pod is deleted, but finalizer %s holds it", quoted(finalizers))
		d.Fix = "see that the finalizer's controller is running; remove the finalizer by hand only if that is gone for good"
		if slices.Equal(finalizers, []string{batchv1.JobTrackingFinalizer}) {
			d.Fix = "the Job controller removes this finalizer: look for an admission webhook that refuses its update of the pod"
		}
		d.Commands = []string{text.Kubectl(s.Namespace(), "get pod %s -o yaml --show-managed-fields", s.Pod.Name)}
	default:
		d.Summary = "the pod is past its deletion deadline, and its kubelet has not confirmed that it stopped"
		if len(finalizers) > 0 {
			d.Summary += fmt.Sprintf("; it also has finalizer %s", quoted(finalizers))
		}
		d.Fix = "look on the node for a process that cannot be killed, or a volume that cannot be unmounted"
		d.Commands = []string{describeCommand(s)}
		if failure := s.LatestEvent("FailedKillPod"); failure != nil {
			d.Message = failure.Message
		}
	}
	return d
}
