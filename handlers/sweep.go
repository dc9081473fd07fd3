package handlers

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guards"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// namespacesAtOnce trades the time of a sweep of many namespaces against its memory.
const namespacesAtOnce = 3

// Sweep judges a namespace, or all that are enrolled if none is given, from a few paged lists.
// When the context ends it returns what it has, and leaves the rest to the next sweep.
func (p *Pipeline) Sweep(ctx context.Context, namespace string) *finding.Report {
	var all *finding.Report
	started := p.options.Cluster.Now()
	if namespace == "" {
		all = p.sweepAll(ctx)
	} else {
		all = p.sweep(ctx, namespace, p.actor.Mode(ctx, namespace), false)
	}
	all.Started, all.Time = started, p.options.Cluster.Now()
	all.Sort()
	p.options.Listener.Swept(ctx, all)
	return all
}

func (p *Pipeline) sweepAll(ctx context.Context) *finding.Report {
	all := &finding.Report{}
	modes, err := p.modes(ctx)
	if err != nil {
		all.Errors = []string{err.Error()}
	}
	var (
		group errgroup.Group
		mu    sync.Mutex
		done  int
	)
	group.SetLimit(namespacesAtOnce)
	// Whatever one sweep has no time for, another begins with.
	rand.Shuffle(len(modes), func(i, j int) { modes[i], modes[j] = modes[j], modes[i] })
	for _, next := range modes {
		group.Go(func() error {
			one := &finding.Report{Unfinished: true}
			if ctx.Err() == nil {
				one = p.sweep(ctx, next.namespace, next.mode, true)
			}
			mu.Lock()
			defer mu.Unlock()
			all.Add(one)
			if done++; p.options.Progress != nil {
				p.options.Progress(done, len(modes))
			}
			return nil
		})
	}
	_ = group.Wait() // Failures are in the report.
	return all
}

type namespaceMode struct {
	namespace string
	mode      guards.Mode
}

func (p *Pipeline) modes(ctx context.Context) ([]namespaceMode, error) {
	var modes []namespaceMode
	if snapshot, ok := p.options.Cluster.(*kube.Snapshot); ok {
		for _, namespace := range snapshot.Namespaces() {
			modes = append(modes, namespaceMode{namespace, p.actor.Mode(ctx, namespace)})
		}
		return modes, nil
	}
	namespaces, err := p.options.Cluster.List(ctx, kube.Namespaces, kube.Query{})
	for _, namespace := range namespaces {
		modes = append(modes, namespaceMode{namespace.GetName(), guards.ModeOf(p.options.Policy(), namespace, p.options.Consent)})
	}
	return modes, err
}

// sweep judges one namespace. As one of all, it may turn out not to be enrolled.
func (p *Pipeline) sweep(ctx context.Context, namespace string, mode guards.Mode, oneOfAll bool) *finding.Report {
	// A person who names a namespace that is off still gets to see what is stuck there.
	if asked := !oneOfAll && p.options.Consent && !mode.Absent; mode.Mode == policy.Off && !asked {
		if mode.Absent {
			return &finding.Report{Errors: []string{mode.Why}}
		}
		return &finding.Report{Skipped: []string{namespace}}
	}
	in := judge.NewSurvey(ctx, p.options.Cluster, namespace, p.options.Policy())
	_, err := in.Reader.Get(ctx, kube.Pods, namespace, "")
	switch {
	case apierrors.IsForbidden(err) && oneOfAll && !mode.Labelled && !p.options.Consent:
		// Access is granted namespace by namespace, and nobody has asked for this one.
		return &finding.Report{Skipped: []string{namespace}}
	case kube.Unreadable(err):
		in.Fail(err)
		in.Report.Unfinished = ctx.Err() != nil
		return report(in, nil)
	}

	cases := p.collect(ctx, in, func(source judge.Source) []*judge.Case { return source.Survey(ctx, in) })
	cases = slices.DeleteFunc(cases, func(c *judge.Case) bool { return !selected(p.options.Selector, c) })
	if len(in.Report.Errors) == 0 {
		in.Report.Namespaces = []string{namespace}
	}
	settle(ctx, in, p.actor.Pass(mode, in), cases)
	in.Report.Unfinished = ctx.Err() != nil
	return report(in, cases)
}

// selected reports whether a selector matches a case's object, with the labels that it inherits
// from its owners. A pile is selected only if all of its pods are.
func selected(selector labels.Selector, c *judge.Case) bool {
	if selector == nil {
		return true
	}
	inherited := c.Subject.Labels()
	if c.Subject.Failed == nil {
		return selector.Matches(inherited)
	}
	return !slices.ContainsFunc(c.Subject.Failed, func(pod *corev1.Pod) bool { return !selector.Matches(labels.Merge(inherited, pod.Labels)) })
}
