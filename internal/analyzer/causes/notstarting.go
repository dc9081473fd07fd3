package causes

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/policy"
)

var notStarting = analyzer.CauseSpec{
	Name: messages.NotStarting, Grace: 30 * time.Minute, Action: policy.Explain, ReportAfter: 3 * time.Minute, Fallback: true,
	Remedies: failJobOrPod,
}

func detectNotStarting(s *facts.Subject) *analyzer.Diagnosis {
	if s.Pod.Status.Phase != corev1.PodPending || !s.OnNode() {
		return nil
	}
	if d := createFailure(messages.NotStarting)(s); d != nil {
		return d
	}
	// An init container that runs or crashes has started, however long it takes.
	if s.Find(func(c *facts.Container) bool { return c.Running() || c.Started() && !c.Succeeded() }) != nil {
		return nil
	}
	progressed := s.LastSeen("Pulled", "Created", "Started", "SuccessfulAttachVolume")
	d := &analyzer.Diagnosis{
		Class: analyzer.Blocked, Since: facts.Latest(s.ReachedAt(nil), progressed),
		Summary:  "the pod is on a node, but nothing runs and the kubelet has not said why",
		Fix:      "check the node, and read its kubelet's log",
		Commands: []string{describeCommand(s)},
	}
	if node := s.Pod.Spec.NodeName; node != "" {
		d.Dependency, d.ClusterScoped, d.NodeLocal = fmt.Sprintf("node %q", node), true, true
	}
	pulls := s.EventsWith("Pulling")
	if pull := facts.Last(pulls); len(pulls) > len(s.EventsWith("Pulled")) && !pull.Last.Before(progressed) {
		d.Since, d.Message = facts.Latest(d.Since, pull.Last), pull.Message
		d.Summary = "the kubelet is still pulling an image"
		d.Fix = "wait; if it takes too long, check the image's size and the node's other pulls"
		d.SkipReason = "the pull may be slow but progressing"
	}
	if s.NoEvents {
		d.Summary, d.Fix = "the pod has not started, and the input does not show why", "add the pod's Events to the input"
		d.SkipReason = "the cause is not known"
	}
	return d
}
