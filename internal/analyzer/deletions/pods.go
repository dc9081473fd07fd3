package deletions

import (
	"context"
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

var onlyPodsRemain = regexp.MustCompile(`^[^:;]*: pods\. has \d+ resource instances$`)

// allowForPods gives a Namespace that only waits for its pods the time that they have to
// terminate. It returns nil if one of them has a finding, as that is the root.
func allowForPods(ctx context.Context, scope *analyzer.Scope, ns *corev1.Namespace, d *analyzer.Diagnosis) *analyzer.Diagnosis {
	if !onlyPodsRemain.MatchString(d.Message) {
		return d
	}
	// The right to list them may have gone with the namespace's RoleBindings.
	pods, _ := kube.List[*corev1.Pod](ctx, scope.Reader, kube.Pods, kube.Query{Namespace: ns.Name, Troubled: true, Keep: deleted})
	for _, pod := range pods {
		if scope.Reported(pod) {
			return nil
		}
		d.Since = facts.Latest(d.Since, pod.DeletionTimestamp.Time)
	}
	return d
}
