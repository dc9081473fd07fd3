// Package claims is the analyzer of PersistentVolumeClaims that are not bound.
package claims

import (
	"context"
	"iter"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

var claimUnbound = analyzer.CauseSpec{
	Name: "claim-unbound", Grace: 10 * time.Minute, Action: policy.Explain, ReportAfter: time.Minute,
}

var storageClasses = kube.Kind{Group: storagev1.GroupName, Version: "v1", Name: "StorageClass", Resource: "storageclasses"}

// Analyzer evaluates the claims that no pod is waiting for.
type Analyzer struct{}

// Causes implements analyzer.Analyzer.
func (Analyzer) Causes() []*analyzer.CauseSpec { return []*analyzer.CauseSpec{&claimUnbound} }

// Needs implements analyzer.Analyzer.
func (Analyzer) Needs() []kube.Need {
	return []kube.Need{
		{
			Kind: kube.Claims, Verbs: []string{"get", "list"}, WakeOn: kube.OnWarning,
			Annotations: []string{selectedNode, corev1.BetaStorageClassAnnotation},
		},
		{
			Kind: storageClasses, Verbs: []string{"list"}, Fields: []string{"provisioner", "volumeBindingMode"},
			Info: kube.KindInfo{
				Object: &storagev1.StorageClass{}, List: &storagev1.StorageClassList{}, ClusterScoped: true, ShortName: "sc",
			},
		},
	}
}

// Scan implements analyzer.Analyzer.
func (Analyzer) Scan(ctx context.Context, scope *analyzer.Scope) iter.Seq2[analyzer.Key, error] {
	return analyzer.ScanKind(ctx, scope, kube.Claims, func(claim *corev1.PersistentVolumeClaim) bool {
		return unbound(claim) && !scope.Reported(claim)
	})
}

// Evaluate implements analyzer.Analyzer.
func (Analyzer) Evaluate(ctx context.Context, scope *analyzer.Scope, key analyzer.Key) ([]*analyzer.Verdict, error) {
	if key.Kind != kube.Claims {
		return nil, nil
	}
	claim, err := analyzer.Get[*corev1.PersistentVolumeClaim](ctx, scope, key)
	if err != nil {
		return nil, err
	}
	s, d := Diagnose(ctx, scope, claim)
	if d == nil || podWaitsFor(ctx, scope, claim) {
		return nil, nil
	}
	scope.RecordUnreadable(s)
	return analyzer.One(analyzer.NewVerdict(s, d, analyzer.NoRemedy("only its storage, or a new claim, can mend this"))), nil
}

// Diagnose tells why a claim is not bound. The diagnosis is nil if it is, or if it need not be yet.
func Diagnose(ctx context.Context, scope *analyzer.Scope, claim *corev1.PersistentVolumeClaim) (*facts.Subject, *analyzer.Diagnosis) {
	if !unbound(claim) {
		return nil, nil
	}
	class := readClass(ctx, scope, claim)
	if class.waitsForConsumer(claim) {
		return nil, nil
	}
	s := owners.NewSubject(ctx, scope, claim)
	s.ReadEvents(ctx, scope.Reader)
	return s, diagnose(s, claim, class)
}

func unbound(claim *corev1.PersistentVolumeClaim) bool {
	phase := claim.Status.Phase
	return claim.DeletionTimestamp == nil && (phase == corev1.ClaimPending || phase == corev1.ClaimLost)
}

// podWaitsFor reports whether a pod cannot start for want of the claim, and so has the finding.
func podWaitsFor(ctx context.Context, scope *analyzer.Scope, claim *corev1.PersistentVolumeClaim) bool {
	// Without the list, the claim is reported by itself.
	pods, _ := scope.PodsBy(ctx, &waitingByClaim, claim.Name)
	return len(pods) > 0
}

var waitingByClaim = analyzer.PodIndex{Unfinished: true, Troubled: true, Keys: func(pod *corev1.Pod) []string {
	if pod.Status.Phase != corev1.PodPending || pod.DeletionTimestamp != nil || len(pod.Spec.SchedulingGates) > 0 {
		return nil
	}
	return NamesIn(pod)
}}

// NamesIn returns the names of a pod's claims, also those made for its ephemeral volumes.
func NamesIn(pod *corev1.Pod) []string {
	var names []string
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}
