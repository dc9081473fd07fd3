package kube

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
)

// ErrTooMany is the answer to a question about all the pods of a namespace that cannot be listed in one sweep.
// It comes with the pods that are held, which may serve an explanation.
var ErrTooMany = errors.New("the namespace has too many pods to list them again")

// Asking the source is worth it for a few questions. Beyond these, one list of all pods costs less.
const mostBySelector, mostUnselected = 32, 2

// podList is what Lists knows of the pods that it does not hold. The pods of a single page are all held.
type podList struct {
	PodFilter
	pager Pager

	listed, held int
	// last is the greatest name so far. A list is in order of names, so a pod that comes twice is counted once.
	last string
	// troubled has the name of each pod that is not fine, and whether Query.notRunning would miss it.
	troubled map[string]bool

	// dropping is set once pods that are fine are left out, and owners has a hash of the owner of each.
	dropping bool
	owners   map[uint64]struct{}
	seed     maphash.Seed
	// skipped means that some pages were not read, and caughtUp that the troubled pods on them have been since.
	skipped, caughtUp bool

	bySelector, unselected int
}

func newPodList(pager Pager, filter PodFilter) *podList {
	return &podList{
		PodFilter: filter, pager: pager, troubled: map[string]bool{}, owners: map[uint64]struct{}{}, seed: maphash.MakeSeed(),
	}
}

func (p *podList) leavesOut() bool { return p != nil && p.dropping }

// keep reports whether a pod is to be held, and notes what is needed of it otherwise.
func (p *podList) keep(obj Object) bool {
	pod, ok := obj.(*corev1.Pod)
	if !ok {
		return false
	}
	if pod.Name > p.last {
		p.last = pod.Name
		p.listed++
	}
	fine := p.Fine(pod)
	if !fine {
		p.troubled[pod.Name] = RunningOrSucceeded(pod)
	}
	if !p.dropping || !fine || pod.Status.Phase == corev1.PodFailed {
		p.held++
		return true
	}
	if owner := OwnerOf(pod); owner != nil {
		p.owners[maphash.Comparable(p.seed, owner.UID)] = struct{}{}
	}
	return false
}

// concerns reports whether an Event is about anything but a pod that is fine.
func (p *podList) concerns(obj Object) bool {
	event, ok := obj.(*corev1.Event)
	if !ok || event.InvolvedObject.Kind != Pods.Name {
		return true
	}
	_, troubled := p.troubled[event.InvolvedObject.Name]
	return troubled
}

// ReadPods lists the namespace's pods, which Lists otherwise does when it is first asked for one.
// If there is more than a page, resume may give a token to skip to, where an empty one is the end, and pause may
// end the list after any further page. It then returns the token to go on from. Both may be nil.
func (l *Lists) ReadPods(ctx context.Context, resume func() (string, bool), pause func() bool) (token string, err error) {
	p := l.pods
	if p == nil {
		_, err := l.load(ctx, Pods, l.namespace)
		return "", err
	}
	defer func() {
		l.listed[Pods] = err
		l.snapshot.Complete(Pods)
	}()
	if p.Unfinished {
		p.dropping = true
		return walk(ctx, p.pager, Pods, Query{Namespace: l.namespace, Unfinished: true, Keep: p.keep, byStatus: true}, "", l.add, nil)
	}
	query := Query{Namespace: l.namespace}
	var first []Object
	token, err = walk(ctx, p.pager, Pods, query, "", func(pod Object) { first = append(first, pod) }, func() bool { return true })
	if err != nil {
		return "", err
	}
	p.dropping = token != ""
	for _, pod := range first {
		if p.keep(pod) {
			l.snapshot.Add(pod)
		}
	}
	if token == "" {
		return "", nil
	}
	if resume != nil {
		if stored, found := resume(); found {
			token, p.skipped = stored, true
		}
		if token == "" {
			return "", nil
		}
	}
	query.Keep, query.byStatus = p.keep, true
	if !p.skipped {
		l.prefetch(ctx)
	}
	token, err = walk(ctx, p.pager, Pods, query, token, l.add, pause)
	p.skipped = p.skipped || token != ""
	return token, err
}

func (l *Lists) add(obj Object) { l.snapshot.Add(obj) }

// PodCounts returns how many pods have been listed, and how many of them are held. Both are zero if the source has no pages.
func (l *Lists) PodCounts() (listed, held int) {
	if l.pods == nil {
		return 0, 0
	}
	return l.pods.listed, l.pods.held
}

// TroubledRunning returns the names of the troubled pods that no field selector tells from healthy ones.
func (l *Lists) TroubledRunning() []string {
	if l.pods == nil {
		return nil
	}
	names := slices.Sorted(maps.Keys(l.pods.troubled))
	return slices.DeleteFunc(names, func(name string) bool { return !l.pods.troubled[name] })
}

// CatchUp reads what matters of the pages that ReadPods has skipped: the pods that are not running, and those that
// an earlier reader of these pages has had from TroubledRunning. It reports whether it got to the end before a pause.
func (l *Lists) CatchUp(ctx context.Context, names []string, pause func() bool) (bool, error) {
	const concurrentReads = 8
	p, pods := l.pods, make([]Object, len(names))
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for i, name := range names {
		group.Go(func() error {
			pod, err := l.source.Get(reading, Pods, l.namespace, name)
			if Unreadable(err) {
				return err
			}
			pods[i] = pod
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return false, err
	}
	for _, pod := range pods {
		if p.keep(pod) {
			l.add(pod)
		}
	}
	token, err := walk(ctx, p.pager, Pods, Query{Namespace: l.namespace, notRunning: true, Keep: p.keep}, "", l.add, pause)
	p.caughtUp = err == nil && token == ""
	return p.caughtUp, err
}

// ReadPending adds the Pending pods of the pages that ReadPods has skipped, up to a pause.
func (l *Lists) ReadPending(ctx context.Context, pause func() bool) error {
	query := Query{Namespace: l.namespace, Unfinished: true, notRunning: true, Keep: func(pod Object) bool {
		_, held := l.pods.troubled[pod.GetName()]
		return !held && l.pods.keep(pod)
	}}
	_, err := walk(ctx, l.pods.pager, Pods, query, "", l.add, pause)
	return err
}

// LeavesOutPods reports whether a Reader is of a namespace whose healthy pods are too many to hold.
// A list of all of them then takes long, if it can be had at all.
func LeavesOutPods(r Reader) bool {
	l, ok := r.(*Lists)
	return ok && l.pods.leavesOut()
}

// listPods answers from memory only where no pod that was left out could match.
func (l *Lists) listPods(ctx context.Context, query Query) ([]Object, error) {
	p := l.pods
	_, ownerHasMore := p.owners[maphash.Comparable(p.seed, query.Owner)]
	switch {
	case query.Troubled && p.skipped && !p.caughtUp:
		list, _ := l.snapshot.List(ctx, Pods, query)
		return list, fmt.Errorf("the full list of pods %w", ErrOmitted)
	case query.Troubled, query.Owner != "" && !ownerHasMore && !p.skipped:
		return l.snapshot.List(ctx, Pods, query)
	case query.Labels != nil || query.OwnerSelector != nil || query.Node != "":
		p.bySelector++
	case p.skipped:
		held, _ := l.snapshot.List(ctx, Pods, query)
		return held, ErrTooMany
	default:
		p.unselected++
	}
	if p.skipped || p.bySelector <= mostBySelector && p.unselected <= mostUnselected {
		return l.source.List(ctx, Pods, query)
	}
	// A pod that is held stays as it was first listed, as verdicts may already rest on that.
	missing := func(pod Object) bool {
		_, err := l.snapshot.Get(ctx, Pods, l.namespace, pod.GetName())
		return err != nil && p.Fine(pod.(*corev1.Pod))
	}
	if _, err := walk(ctx, p.pager, Pods, Query{Namespace: l.namespace, Unfinished: p.Unfinished, Keep: missing}, "", l.add, nil); err != nil {
		return nil, err
	}
	p.dropping = false
	return l.snapshot.List(ctx, Pods, query)
}
