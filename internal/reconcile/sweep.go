package reconcile

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guard"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// concurrentNamespaces trades the time of a sweep of many namespaces against its memory.
const concurrentNamespaces = 3

// Sweep evaluates a namespace, or all that are enrolled if none is given, from a few paged lists.
// When the context ends it returns what it has, and leaves the rest to the next sweep.
func (r *Reconciler) Sweep(ctx context.Context, namespace string) *finding.Report {
	started := r.Cluster.Now()
	var report *finding.Report
	if namespace == "" {
		report = r.sweepAll(ctx)
	} else {
		report = r.sweepNamespace(ctx, target{namespace: namespace, mode: r.readMode(ctx, namespace), named: true})
	}
	report.Started, report.Time = started, r.Cluster.Now()
	report.Sort()
	r.Listener.Swept(ctx, report)
	return report
}

// target is a namespace to sweep. The empty one stands for the objects that have none.
type target struct {
	namespace string
	mode      guard.Mode
	// named means that it was asked for by name, and not as one of all.
	named bool
}

func (r *Reconciler) sweepAll(ctx context.Context) *finding.Report {
	all := &finding.Report{}
	targets, err := r.targets(ctx)
	if err != nil {
		all.Errors = []string{err.Error()}
	}
	var (
		group errgroup.Group
		mu    sync.Mutex
		done  int
	)
	group.SetLimit(concurrentNamespaces)
	// Whatever one sweep has no time for, another begins with.
	rand.Shuffle(len(targets), func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
	for _, next := range targets {
		group.Go(func() error {
			one := &finding.Report{Unfinished: true}
			if ctx.Err() == nil {
				one = r.sweepNamespace(ctx, next)
			}
			mu.Lock()
			defer mu.Unlock()
			all.Add(one)
			done++
			if r.Progress != nil {
				r.Progress(done, len(targets))
			}
			return nil
		})
	}
	_ = group.Wait() // Failures are in the report.
	if slices.ContainsFunc(registry.Analyzers, registry.ClusterScoped) {
		all.Add(r.sweepNamespace(ctx, target{mode: r.readMode(ctx, "")}))
	}
	return all
}

func (r *Reconciler) targets(ctx context.Context) ([]target, error) {
	var targets []target
	if snapshot, ok := r.Cluster.(*kube.Snapshot); ok {
		for _, namespace := range snapshot.Namespaces() {
			targets = append(targets, target{namespace: namespace, mode: r.readMode(ctx, namespace)})
		}
		return targets, nil
	}
	namespaces, err := r.Cluster.List(ctx, kube.Namespaces, kube.Query{})
	for _, namespace := range namespaces {
		targets = append(targets, target{namespace: namespace.GetName(), mode: guard.ModeOf(r.Policy(), namespace, r.Consent)})
	}
	return targets, err
}

func (r *Reconciler) sweepNamespace(ctx context.Context, t target) *finding.Report {
	// A person who names a namespace that is off still gets to see what is stuck there.
	asked := t.named && r.Consent
	switch {
	case t.mode.Absent:
		return &finding.Report{Errors: []string{t.mode.Why}}
	case t.mode.Mode == policy.Off && t.namespace == "":
		return &finding.Report{}
	case t.mode.Mode == policy.Off && !asked:
		return &finding.Report{Skipped: []string{t.namespace}}
	}
	run := r.newListedRun(ctx, t.namespace)
	run.mode = t.mode

	err := run.listPods(ctx)
	if apierrors.IsForbidden(err) && !t.named && !t.mode.Labelled && !r.Consent {
		// Access is granted namespace by namespace, and nobody has asked for this one.
		return &finding.Report{Skipped: []string{t.namespace}}
	}
	run.scope.RecordError(err)
	var verdicts []*analyzer.Verdict
	if !kube.Unreadable(err) {
		verdicts = slices.DeleteFunc(scan(ctx, run.scope), func(v *analyzer.Verdict) bool { return !selected(r.Selector, v) })
		if len(run.scope.Report.Errors) == 0 && ctx.Err() == nil && t.namespace != "" {
			run.scope.Report.Namespaces = []string{t.namespace}
		}
		verdicts = run.remediateAll(ctx, verdicts)
	}
	run.scope.Report.Unfinished = ctx.Err() != nil
	return run.report(verdicts)
}

// listPods fills the run's list of pods, without which a namespace cannot be swept.
func (r *run) listPods(ctx context.Context) error {
	if r.scope.Namespace == "" {
		return nil
	}
	none := func(kube.Object) bool { return false }
	_, err := r.scope.Reader.List(ctx, kube.Pods, kube.Query{Namespace: r.scope.Namespace, Keep: none})
	return err
}

// selected reports whether a selector matches a verdict's object, with the labels that it inherits
// from its owners. A pile is selected only if all of its pods are.
func selected(selector labels.Selector, v *analyzer.Verdict) bool {
	if selector == nil {
		return true
	}
	inherited := v.Subject.Labels()
	if v.Subject.FailedPods == nil {
		return selector.Matches(inherited)
	}
	return !slices.ContainsFunc(v.Subject.FailedPods, func(pod *corev1.Pod) bool {
		return !selector.Matches(labels.Merge(inherited, pod.Labels))
	})
}
