package reconcile

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guard"
	"github.com/unstick/unstick/internal/incident"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/record"
)

// concurrentNamespaces trades the time of a sweep of many namespaces against its memory.
const concurrentNamespaces = 3

// Sweep evaluates a namespace, or all that are enrolled if none is given, from a few paged lists.
// When the context ends it returns what it has, and leaves the rest to the next sweep.
func (r *Reconciler) Sweep(ctx context.Context, namespace string) *finding.Report {
	started := r.Cluster.Now()
	report := &finding.Report{}
	targets, err := r.targets(ctx, namespace)
	if err != nil {
		report.Errors = []string{err.Error()}
	}
	scanned := r.scanAll(ctx, targets)
	if slices.ContainsFunc(scanned, func(ns *scannedNamespace) bool { return ns.summaries != nil }) {
		restore := collectSooner()
		defer restore()
	}
	findIncidents(ctx, scanned)
	// Whatever one sweep has no time for, another begins with.
	rand.Shuffle(len(scanned), func(i, j int) { scanned[i], scanned[j] = scanned[j], scanned[i] })
	for _, one := range concurrently(scanned, func(ns *scannedNamespace) *finding.Report { return ns.finish(ctx) }) {
		if len(report.Findings) == 0 {
			report.Findings, one.Findings = one.Findings, nil // They may be too many to copy.
		}
		report.Add(one)
	}
	trackAll(ctx, scanned, started)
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

// scannedNamespace is a run whose verdicts are yet to be acted on.
type scannedNamespace struct {
	*run
	named bool
	// lists is nil once they are dropped.
	lists    *kube.Lists
	verdicts []*analyzer.Verdict
	// summaries stand for the verdicts on pods, where those are too many to keep.
	// abridged has the workloads of which only findings are kept in the end.
	summaries []*podSummary
	abridged  map[string]bool
	// hasCursor means that the sweep went on from a cursor to the end of the pods. atEnd is one that says so.
	hasCursor bool
	atEnd     lease.Cursor
	// enrolled means that the sweep was meant to read the namespace, and whole that it read all of it.
	enrolled, whole bool
	// unrecorded are the incidents that are not on the cluster's Lease, and unannounced those to announce here.
	unrecorded  []*incident.Incident
	unannounced []*finding.Incident
	// announcements are the namespace's earlier ones.
	announcements []kube.Object
}

func (r *Reconciler) targets(ctx context.Context, namespace string) (targets []target, err error) {
	if namespace != "" {
		return []target{{namespace: namespace, mode: r.readMode(ctx, namespace), named: true}}, nil
	}
	if slices.ContainsFunc(registry.Analyzers, registry.ClusterScoped) {
		targets = append(targets, target{mode: r.readMode(ctx, "")})
	}
	if snapshot, ok := r.Cluster.(*kube.Snapshot); ok {
		names := snapshot.Namespaces()
		// All that is left of a namespace that is being deleted may be the Namespace itself.
		objects, _ := snapshot.List(ctx, kube.Namespaces, kube.Query{})
		for _, obj := range objects {
			if obj.GetDeletionTimestamp() != nil && !slices.Contains(names, obj.GetName()) {
				names = append(names, obj.GetName())
			}
		}
		for _, namespace := range names {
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

// scanAll evaluates namespaces in a new order each time, and returns them in the order of their names.
// It begins none in the last third of its time, which is left for the remedies.
func (r *Reconciler) scanAll(ctx context.Context, targets []target) []*scannedNamespace {
	deadline, limited := ctx.Deadline()
	lastStart := deadline.Add(-time.Until(deadline) / 3)
	var (
		mu   sync.Mutex
		done int
	)
	rand.Shuffle(len(targets), func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
	scanned := concurrently(targets, func(t target) *scannedNamespace {
		ns := &scannedNamespace{run: r.newRun(t.namespace), named: t.named}
		ns.setMode(t.mode)
		if ctx.Err() != nil || limited && time.Now().After(lastStart) {
			ns.scope.Report.Unfinished = true
		} else {
			ns.scan(ctx)
		}
		mu.Lock()
		defer mu.Unlock()
		done++
		if r.Progress != nil && !t.named {
			r.Progress(done, len(targets))
		}
		return ns
	})
	slices.SortFunc(scanned, func(a, b *scannedNamespace) int { return cmp.Compare(a.scope.Namespace, b.scope.Namespace) })
	return scanned
}

func concurrently[In, Out any](items []In, work func(In) Out) []Out {
	var group errgroup.Group
	group.SetLimit(concurrentNamespaces)
	results := make([]Out, len(items))
	for i, item := range items {
		group.Go(func() error {
			results[i] = work(item)
			return nil
		})
	}
	_ = group.Wait() // Failures are in the results.
	return results
}

// scan evaluates the namespace from one list of each kind, and keeps only the verdicts.
func (ns *scannedNamespace) scan(ctx context.Context) {
	name, report := ns.scope.Namespace, &ns.scope.Report
	// A person who names a namespace that is off still gets to see what is stuck there.
	asked := ns.named && ns.Consent
	switch {
	case ns.mode.Absent:
		report.Errors = []string{ns.mode.Why}
		return
	case ns.mode.Mode == policy.Off && name == "":
		return
	case ns.mode.Mode == policy.Off && !asked:
		report.Skipped = []string{name}
		return
	}
	ns.scope.Once = ns.scope.Once || ns.Consent
	// Where pods are many, so are these as a rule.
	lists := ns.scope.ListEachKindOnce(analyzer.AllPods, kube.Jobs, kube.CronJobs, kube.ReplicaSets)
	ns.lists = lists
	defer func() {
		if ns.summaries == nil {
			ns.dropLists()
		}
	}()

	err := ns.listPods(ctx, lists)
	if apierrors.IsForbidden(err) && !ns.named && !ns.mode.Labelled && !ns.Consent {
		// Access is granted namespace by namespace, and nobody has asked for this one.
		report.Skipped = []string{name}
		return
	}
	if kube.LeavesOutPods(lists) {
		restore := collectSooner()
		defer restore()
	}
	ns.enrolled = true
	ns.scope.RecordError(err)
	if kube.Unreadable(err) {
		// The RoleBindings of a namespace that is being deleted are among the first things to go.
		if ns.scope.NamespaceDeleted() {
			ns.verdicts = evaluateKey(ctx, ns.scope, analyzer.Key{Kind: kube.Namespaces, Name: name})
		}
		return
	}
	// After a cursor, whatever concerns a healthy pod takes a request.
	ns.scope.InMemory = !ns.coverage.midway && ns.coverage.began.IsZero()
	ns.scope.Partial, report.Unfinished = ns.coverage.partial, ns.coverage.partial
	all := collector{onPods: map[*analyzer.Verdict]analyzer.Analyzer{}}
	all.scan(ctx, ns.scope, ns.analyzers(lists))
	ns.verdicts, ns.summaries = all.verdicts, all.summaries
	ns.whole = len(report.Errors) == 0 && ctx.Err() == nil && !ns.coverage.partial
	if ns.whole && name != "" {
		report.Namespaces = []string{name}
	}
	hasEvents := func(v *analyzer.Verdict) bool { return len(v.Subject.Events) > 0 }
	if !ns.DryRun && (ns.summaries != nil || slices.ContainsFunc(ns.verdicts, hasEvents)) {
		ns.announcements = record.Announcements(ctx, ns.scope.Reader, name)
	}
}

// analyzers leaves all that do not report on pods to the sweep that comes to the end of them.
func (ns *scannedNamespace) analyzers(lists *kube.Lists) []analyzer.Analyzer {
	if !ns.coverage.midway {
		return registry.Analyzers
	}
	_, held := lists.PodCounts()
	return slices.DeleteFunc(slices.Clone(registry.Analyzers), func(a analyzer.Analyzer) bool {
		return held == 0 || a.Needs()[0].Kind != kube.Pods
	})
}

func (ns *scannedNamespace) dropLists() {
	ns.lists.Close()
	ns.lists, ns.scope.Reader, ns.scope.Siblings = nil, ns.Cluster, nil
}

// finish acts on the namespace's verdicts, and returns its report.
func (ns *scannedNamespace) finish(ctx context.Context) *finding.Report {
	ns.scope.WithRecover(ctx, ns.namespaceRef(), func() { ns.announceIncidents(ctx) })
	if ns.summaries != nil {
		ns.unrecorded = nil // They hold on to all that was counted.
		ns.expandSummaries(ctx)
		ns.dropLists()
	}
	verdicts := slices.DeleteFunc(ns.verdicts, func(v *analyzer.Verdict) bool { return !selected(ns.Selector, v) })
	ns.verdicts = ns.remediateAll(ctx, verdicts)
	ns.closeCursor(ctx)
	ns.scope.Report.Unfinished = ns.scope.Report.Unfinished || ctx.Err() != nil
	return ns.report(ns.verdicts)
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
