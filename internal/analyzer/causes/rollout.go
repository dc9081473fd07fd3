package causes

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var rolloutBlocked = analyzer.CauseSpec{
	Name: "rollout-blocked", Grace: 5 * time.Minute, Action: policy.Remedy,
	Remedies: []finding.Action{finding.DeletePod},
}

func detectRolloutBlocked(s *facts.Subject, inner *analyzer.Diagnosis) *analyzer.Diagnosis {
	if !s.OwnedBy(kube.StatefulSets) || s.StatefulSet == nil || s.Pod == nil {
		return nil
	}
	if inner.Class == analyzer.NotRemediable || inner.SkipReason != "" || inner.Transient {
		return nil
	}
	if facts.Condition(s.Pod, corev1.PodReady).Status == corev1.ConditionTrue || !facts.AwaitsUpdate(s.StatefulSet, s.Pod) {
		return nil
	}
	return &analyzer.Diagnosis{
		Class: analyzer.Outdated, Since: facts.Latest(inner.Since, facts.ChangedAt(s.StatefulSet, "")),
		Summary: fmt.Sprintf("the StatefulSet's template has changed, but it will not replace this pod of revision %q until it is ready: %s",
			s.Pod.Labels[appsv1.StatefulSetRevisionLabel], inner.Summary),
		Fix:      "delete the pod, and the StatefulSet makes it again from the new template",
		Commands: []string{text.Kubectl(s.Namespace(), "delete pod %s", s.Pod.Name)},
		Message:  inner.Message, Container: inner.Container, LastAttempt: inner.LastAttempt, Absent: inner.Absent,
		Inner: inner,
	}
}
