package causes

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var nodeLost = analyzer.CauseSpec{
	Name: "node-lost", Grace: 5 * time.Minute, Action: policy.Explain,
}

const lostNodeFix = "bring the node back; or, once it is certainly off, " +
	"delete the Node or taint it node.kubernetes.io/out-of-service"

// SuspectsNode reports whether a pod's node is worth a read: the pod is in trouble, and its kubelet is silent.
func SuspectsNode(s *facts.Subject, d *analyzer.Diagnosis) bool {
	// A kubelet that has too much to say about a pod still gets an Event through in five minutes.
	const silence = 6 * time.Minute
	if s.Pod.Spec.NodeName == "" || s.Pod.DeletionTimestamp != nil || kube.Finished(s.Pod) {
		return false
	}
	vague := d != nil && (d.Cause == &notStarting || d.Cause == &notReady || d.Cause == &probeFailing)
	return markedNotReady(s) != nil || vague && s.Now.Sub(lastKubeletEvent(s)) > silence && s.Now.Sub(s.PlacedAt()) >= 10*time.Second
}

func detectNodeLost(s *facts.Subject, d *analyzer.Diagnosis) *analyzer.Diagnosis {
	name := s.Pod.Spec.NodeName
	lost := &analyzer.Diagnosis{
		Cause: &nodeLost, Since: s.PlacedAt(), LostNode: name,
		Summary:  fmt.Sprintf("node %q is lost: its kubelet has stopped reporting", name),
		Fix:      lostNodeFix,
		Commands: []string{text.Kubectl("", "describe node %s", name)},
	}
	marked := markedNotReady(s)
	switch {
	case s.Node == nil && marked != nil:
		lost.Since, lost.Message = facts.Latest(lost.Since, marked.Last), marked.Message
		lost.Summary = fmt.Sprintf("node %q is not ready", name)
	case s.Node == nil || nodeReady(s.Node):
		return nil
	default:
		condition := readyCondition(s.Node)
		lost.Since, lost.Message = facts.Latest(lost.Since, condition.LastTransitionTime.Time), condition.Message
		if condition.Status != corev1.ConditionFalse {
			break
		}
		// This kubelet still reports, so what it says of the pod is current.
		if d != nil && d.SkipReason == "" && d.Cause != &notStarting {
			return nil
		}
		lost.Summary = fmt.Sprintf("node %q is not ready: %s", name, cmp.Or(condition.Message, condition.Reason))
		lost.Fix = "mend what the node's condition names, or replace the node"
	}
	return explainOnly(lost, "its processes may still be running, and Kubernetes evicts the pod by itself")
}

func nodeReady(node *corev1.Node) bool { return readyCondition(node).Status == corev1.ConditionTrue }

func readyCondition(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// markedNotReady returns the node controller's Event, unless the kubelet has spoken since.
func markedNotReady(s *facts.Subject) *facts.Event {
	if marked := s.LatestEvent("NodeNotReady"); marked != nil && marked.Last.After(lastKubeletEvent(s)) {
		return marked
	}
	return nil
}

func lastKubeletEvent(s *facts.Subject) (at time.Time) {
	for _, event := range s.Events {
		if event.Source == "kubelet" && event.Reason != "NodeNotReady" {
			at = facts.Latest(at, event.Last)
		}
	}
	return at
}
