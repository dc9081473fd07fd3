package workloads

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/claims"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// diagnose returns the cause of a pod or a Job, or else a pod's symptom, with what its node, claims and Events add.
func diagnose(ctx context.Context, scope *analyzer.Scope, s *facts.Subject) *analyzer.Diagnosis {
	d := causes.Diagnose(s)
	if s.Pod == nil {
		return d
	}
	if d == nil {
		d = causes.Symptom(s)
	}
	if causes.SuspectsNode(s, d) {
		s.ReadNode(ctx, scope.Reader)
	}
	d = causes.Refine(s, d)
	if d == nil {
		return nil
	}
	if slices.Contains([]finding.Cause{messages.Unschedulable, messages.VolumeFailing, messages.NotStarting}, d.Cause.Name) {
		addUnboundClaim(ctx, scope, s, d)
	}
	if d.Cause.Name == messages.Unschedulable && strings.Contains(d.Message, "taint") {
		addEviction(ctx, scope, s, d)
	}
	return d
}

// addUnboundClaim says why the claim that a pod waits for is not bound. The claim then has no finding of its own.
func addUnboundClaim(ctx context.Context, scope *analyzer.Scope, s *facts.Subject, d *analyzer.Diagnosis) {
	for _, name := range claims.NamesIn(s.Pod) {
		claim, err := kube.Get[*corev1.PersistentVolumeClaim](ctx, scope.Reader, kube.Claims, s.Namespace(), name)
		if err != nil {
			continue // It would only add to the explanation.
		}
		if _, root := claims.Diagnose(ctx, scope, claim); root != nil {
			d.Summary = fmt.Sprintf("PersistentVolumeClaim %q is not bound: %s", name, root.Summary)
			d.Fix, d.Commands, d.ReportNow = root.Fix, root.Commands, d.ReportNow || root.ReportNow
			d.SkipReason, d.NotFound = "the pod starts by itself once its claim is bound", root.NotFound
			s.Related = append(s.Related, claim)
			return
		}
	}
}

// addEviction says why the pod before this one had to go, as a node that evicts is tainted against its successor.
func addEviction(ctx context.Context, scope *analyzer.Scope, s *facts.Subject, d *analyzer.Diagnosis) {
	// The list is worth no request of its own.
	if !scope.InMemory || len(s.Owners) == 0 || s.Owners[0].UID == "" {
		return
	}
	last := lastEvicted(ctx, scope, s.Owners[0].UID)
	if last == nil || s.Pod.CreationTimestamp.Sub(facts.EndedAt(last)) >= time.Hour {
		return
	}
	meaning := messages.ReadRejection(last)
	d.Summary += fmt.Sprintf("; of Pod %q before it: %s", last.Name, meaning.Summary)
	d.Fix, d.Commands = meaning.Fix, slices.Concat(meaning.Commands, d.Commands)
}

// lastEvicted goes through an owner's pods once for all of them.
func lastEvicted(ctx context.Context, scope *analyzer.Scope, owner types.UID) *corev1.Pod {
	last, known := scope.LastEvicted[owner]
	if known {
		return last
	}
	evicted, _ := kube.List[*corev1.Pod](ctx, scope.Reader, kube.Pods, kube.Query{
		Namespace: scope.Namespace, Owner: owner, Troubled: true,
		Keep: func(obj kube.Object) bool {
			pod, ok := obj.(*corev1.Pod)
			return ok && pod.Status.Reason == "Evicted"
		},
	})
	if len(evicted) > 0 {
		last = slices.MaxFunc(evicted, facts.ByEnd)
	}
	scope.LastEvicted[owner] = last
	return last
}
