package tracker

import (
	"context"
	"errors"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// view is a namespace as a whole sweep saw it.
type view struct {
	*Observation
	// lists reads the namespace's Jobs once, for all of its CronJobs.
	cluster, lists kube.Reader
	bySeries       map[episode.Series][]*analyzer.Verdict
	// byObject leaves out piles, whose object is an owner, and what is being removed.
	byObject map[types.UID]*analyzer.Verdict
}

// workload is what is left of the workload of an episode. Object and owner are nil if they have gone.
type workload struct {
	object, owner kube.Object
	pods          []*corev1.Pod
	jobs          []*batchv1.Job
}

func newView(cluster kube.Reader, o *Observation) *view {
	v := &view{
		Observation: o, cluster: cluster, lists: kube.NewLists(cluster, o.Scope.Namespace, nil),
		bySeries: map[episode.Series][]*analyzer.Verdict{}, byObject: map[types.UID]*analyzer.Verdict{},
	}
	for _, verdict := range o.Verdicts {
		v.bySeries[seriesOf(verdict)] = append(v.bySeries[seriesOf(verdict)], verdict)
		if verdict.Subject.FailedPods == nil && !beingRemoved(verdict) {
			v.byObject[verdict.Finding.UID] = verdict
		}
	}
	return v
}

func (v *view) stuck(pod *corev1.Pod) bool {
	verdict := v.byObject[pod.UID]
	return verdict != nil && verdict.Finding.State == finding.Stuck
}

func (v *view) read(ctx context.Context, e *episode.Episode) (w *workload, err error) {
	status := &e.Status
	w = &workload{}
	// The object first: whatever removed it has then already happened to the owner.
	if w.object, err = v.get(ctx, status.Object); err != nil {
		return nil, err
	}
	w.owner = w.object
	if status.Owner.UID != status.Object.UID {
		if w.owner, err = v.get(ctx, status.Owner); err != nil {
			return nil, err
		}
	}
	if _, scheduled := w.owner.(*batchv1.CronJob); scheduled {
		w.jobs, err = kube.List[*batchv1.Job](ctx, v.lists, kube.Jobs, kube.Query{Namespace: v.Scope.Namespace, Owner: status.Owner.UID})
	} else {
		w.pods, err = v.podsOf(ctx, w.owner)
	}
	return w, err
}

// get reads an object as it is now. It returns nil if that has gone, or another has its name.
func (v *view) get(ctx context.Context, ref episode.Reference) (kube.Object, error) {
	if ref.Resource == "" {
		return nil, nil
	}
	kind, _ := kube.KindFor(ref.APIVersion, ref.Kind)
	if known, ok := registry.Kinds().Lookup(kind.GroupKind()); ok && !known.MetadataOnly {
		kind = known
	} else {
		kind.Resource, kind.MetadataOnly = ref.Resource, true
	}
	namespace := v.Scope.Namespace
	if !registry.Kinds().Namespaced(kind) {
		namespace = ""
	}
	obj, err := v.cluster.Get(ctx, kind, namespace, ref.Name)
	if errors.Is(err, kube.ErrAbsent) || err == nil && obj.GetUID() != ref.UID {
		return nil, nil
	}
	return obj, err
}

// podsOf lists the pods of a controller that has a selector.
func (v *view) podsOf(ctx context.Context, owner kube.Object) ([]*corev1.Pod, error) {
	replicas, _ := facts.ReplicasOf(owner)
	selector := replicas.Selector
	if job, ok := owner.(*batchv1.Job); ok {
		selector = job.Spec.Selector
	}
	if selector == nil {
		return nil, nil
	}
	matching, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, err
	}
	return kube.List[*corev1.Pod](ctx, v.cluster, kube.Pods, kube.Query{Namespace: v.Scope.Namespace, Labels: matching})
}
