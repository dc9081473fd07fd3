package deletions

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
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

// diagnoseNamespace quotes the conditions in which the namespace controller says what it waits for.
func diagnoseNamespace(namespace *corev1.Namespace) *analyzer.Diagnosis {
	d := &analyzer.Diagnosis{Commands: []string{text.Kubectl("", "describe namespace %s", namespace.Name)}}
	said := map[corev1.NamespaceConditionType]string{}
	var all []string
	for _, condition := range namespace.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			said[condition.Type], all = condition.Message, append(all, condition.Message)
		}
	}
	d.Message = strings.Join(all, "; ")
	switch {
	case said[corev1.NamespaceDeletionDiscoveryFailure] != "":
		d.Summary = "the namespace cannot be emptied while an API does not answer: " + d.Message
		d.Fix = "mend the server behind that APIService, or delete the APIService if it is gone for good"
		d.Commands = append(d.Commands, "kubectl get apiservices")
	case said[corev1.NamespaceFinalizersRemaining] != "":
		d.Summary, d.Fix = "the namespace is deleted, but finalizers hold objects in it: "+d.Message, finalizerFix
	case len(all) > 0:
		d.Summary = "the namespace is deleted, but has not been emptied: " + d.Message
		d.Fix = "see why the objects that this names do not go"
	case len(namespace.Finalizers) > 0:
		d.Summary = fmt.Sprintf("the namespace is deleted, but finalizer %s holds it", quoted(namespace.Finalizers))
		d.Fix = finalizerFix
	default:
		d.Summary, d.Fix = "the namespace is deleted, and has not gone", "see in its conditions what it waits for"
	}
	return d
}
