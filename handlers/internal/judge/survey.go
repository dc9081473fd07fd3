package judge

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/handlers/internal/facts"
	"github.com/unstick/unstick/internal/cluster"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

// NewSurvey returns a scope that lists each kind once.
func NewSurvey(ctx context.Context, r cluster.Reader, namespace string, p *policy.Policy) *Scope {
	return newSurvey(ctx, r, namespace, p, cluster.Query{})
}

func newSurvey(ctx context.Context, r cluster.Reader, namespace string, p *policy.Policy, pods cluster.Query) *Scope {
	in := NewScope(r, namespace, p)
	// Most Events are about pods that are fine. The list is read after that of the pods.
	wanted := func(obj cluster.Object) bool {
		about := obj.(*corev1.Event).InvolvedObject
		if about.Kind != cluster.Pods.Name {
			return true
		}
		pod, err := cluster.Get[*corev1.Pod](ctx, in.Reader, cluster.Pods, namespace, about.Name)
		return err == nil && !facts.Settled(pod)
	}
	in.cheap = true
	in.Reader = cluster.NewLists(r, namespace, map[cluster.Kind]cluster.Query{cluster.Pods: pods, cluster.Events: {Keep: wanted}})
	return in
}

// surveysAtOnce bounds the memory that a storm of hints can take.
const surveysAtOnce = 4

// Lookout finds incidents for those who have judged one object and not its namespace.
// Concurrent callers share one survey, which keeps only the pods in trouble. It is safe for concurrent use.
type Lookout struct {
	reader  cluster.Reader
	flights singleflight.Group
	room    *semaphore.Weighted
}

// NewLookout makes no request.
func NewLookout(r cluster.Reader) *Lookout {
	return &Lookout{reader: r, room: semaphore.NewWeighted(surveysAtOnce)}
}

// Incident returns the outage that a case is part of, or nil.
func (l *Lookout) Incident(ctx context.Context, c *Case) (*finding.Incident, error) {
	namespace, kind := c.Finding.Namespace, kindOfPeer(c.Subject.Object)
	counted, err, _ := l.flights.Do(fmt.Sprint(namespace, "/", kind), func() (any, error) {
		if err := l.room.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer l.room.Release(1)
		troubled := cluster.Query{Unfinished: true, Keep: func(obj cluster.Object) bool {
			pod, ok := obj.(*corev1.Pod)
			return ok && !facts.Settled(pod)
		}}
		return newSurvey(ctx, l.reader, namespace, c.Subject.Policy, troubled).countIncidents(ctx, kind)
	})
	all, _ := counted.(incidents)
	return all[c.Diagnosis.Shared], err
}
