package deletions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/claims"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

const (
	claimProtection = "kubernetes.io/pvc-protection"
	finalizerFix    = "see that the finalizer's controller is running; remove the finalizer by hand only if that is gone for good"
)

// diagnose returns nil for an object that only waits for others, which have their own findings.
func diagnose(ctx context.Context, scope *analyzer.Scope, obj kube.Object) *analyzer.Diagnosis {
	if namespace, ok := obj.(*corev1.Namespace); ok {
		return allowForPods(ctx, scope, namespace, diagnoseNamespace(namespace))
	}
	kind := kube.KindOf(obj)
	show := text.Kubectl(obj.GetNamespace(), "get %s %s -o yaml --show-managed-fields", strings.ToLower(kind.Name), obj.GetName())
	d := &analyzer.Diagnosis{Fix: finalizerFix, Commands: []string{show}}
	finalizers := obj.GetFinalizers()
	awaited := awaitedBy(ctx, scope, obj)
	staying := slices.DeleteFunc(slices.Clone(awaited), deleted)
	foreign := slices.DeleteFunc(slices.Clone(finalizers), func(name string) bool {
		return name == claimProtection || name == metav1.FinalizerDeleteDependents
	})
	var users []string
	for _, pod := range staying {
		users = append(users, pod.GetName())
	}
	if annotations := obj.GetAnnotations(); len(awaited) == 0 && annotations[kube.FromText] != "" {
		users = strings.Fields(annotations[kube.UsedBy])
	}
	switch {
	case kind == kube.Claims && len(users) > 0:
		d.Summary = fmt.Sprintf("the claim is deleted, but Pod %q still uses it", users[0])
		if len(users) > 1 {
			d.Summary += fmt.Sprintf(", as do %d more", len(users)-1)
		}
		d.Fix = fmt.Sprintf("delete the pods that use it, also those that have finished; finalizer %q then goes by itself",
			claimProtection)
		d.Commands = []string{text.Kubectl(obj.GetNamespace(), "describe pvc %s", obj.GetName())}
	case len(foreign) > 0:
		d.Summary = fmt.Sprintf("the %s is deleted, but finalizer %s holds it", kind.Name, quoted(foreign))
	case len(awaited) > 0 && len(staying) == 0:
		return nil
	case len(finalizers) > 0:
		d.Summary = fmt.Sprintf("the %s is deleted, but finalizer %s holds it", kind.Name, quoted(finalizers))
		d.Fix = "kube-controller-manager removes this finalizer once no pod depends on it: look for such a pod, and read its log"
	default:
		d.Summary, d.Fix = fmt.Sprintf("the %s is deleted, and has not gone", kind.Name), "see which finalizer holds it"
	}
	return d
}

// awaitedBy returns the objects that Kubernetes' own finalizers wait for. They only add to an explanation.
func awaitedBy(ctx context.Context, scope *analyzer.Scope, obj kube.Object) []kube.Object {
	var awaited []kube.Object
	switch kind, _ := kube.KindOf(obj).Owns(); {
	case kube.KindOf(obj) == kube.Claims:
		pods, _ := scope.PodsBy(ctx, &scheduledByClaim, obj.GetName())
		for _, pod := range pods {
			awaited = append(awaited, pod)
		}
	case obj.GetUID() != "" && slices.Contains(obj.GetFinalizers(), metav1.FinalizerDeleteDependents):
		awaited, _ = scope.Reader.List(ctx, kind, kube.Query{Namespace: obj.GetNamespace(), Owner: obj.GetUID()})
	}
	return awaited
}

var scheduledByClaim = analyzer.PodIndex{Keys: func(pod *corev1.Pod) []string {
	if pod.Spec.NodeName == "" {
		return nil
	}
	return claims.NamesIn(pod)
}}

func quoted(names []string) string { return strings.Trim(fmt.Sprintf("%q", names), "[]") }
