package judge

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// NewSurvey returns a scope that lists each kind once.
func NewSurvey(ctx context.Context, r kube.Reader, namespace string, p *policy.Policy) *Scope {
	return newSurvey(ctx, r, namespace, p, kube.Query{})
}

func newSurvey(ctx context.Context, r kube.Reader, namespace string, p *policy.Policy, pods kube.Query) *Scope {
	in := NewScope(r, namespace, p)
	// Most Events are about pods that are fine. The list is read after that of the pods.
	wanted := func(obj kube.Object) bool {
		about := obj.(*corev1.Event).InvolvedObject
		if about.Kind != kube.Pods.Name {
			return true
		}
		pod, err := kube.Get[*corev1.Pod](ctx, in.Reader, kube.Pods, namespace, about.Name)
		return err == nil && !facts.Settled(pod)
	}
	in.cheap = true
	in.Reader = kube.NewLists(r, namespace, map[kube.Kind]kube.Query{kube.Pods: pods, kube.Events: {Keep: wanted}})
	return in
}

const (
	// surveysAtOnce bounds the memory that a storm of hints can take.
	surveysAtOnce = 4
	// A survey is used again for reuseFactor times as long as it took, up to reuseAtMost.
	// So a small namespace is always read afresh, and a crowded one is not read without pause.
	reuseFactor, reuseAtMost = 10, time.Minute
	surveysKept              = 256
)

// Lookout finds incidents for those who have judged one object and not its namespace.
// Concurrent callers share one survey, which keeps only the pods in trouble. It is safe for concurrent use.
type Lookout struct {
	reader  kube.Reader
	flights singleflight.Group
	room    *semaphore.Weighted
	recent  *lru.Cache
}

// survey is what a Lookout has counted in one namespace, at one stage.
type survey struct {
	incidents      incidents
	began, expires time.Time
}

// NewLookout makes no request.
func NewLookout(r kube.Reader) *Lookout {
	return &Lookout{reader: r, room: semaphore.NewWeighted(surveysAtOnce), recent: lru.New(surveysKept)}
}

// Incident returns the outage that a case is part of, or nil.
func (l *Lookout) Incident(ctx context.Context, c *Case) (*finding.Incident, error) {
	kind := kindOfPeer(c.Subject.Object)
	key := fmt.Sprint(c.Finding.Namespace, "/", kind)
	kept, _ := l.recent.Get(key)
	// An earlier survey will do only if the action was already due then: it allows nothing that it would not have allowed at the time.
	if last, ok := kept.(survey); ok && !last.began.Before(c.Finding.Due) && l.reader.Now().Before(last.expires) {
		return last.incidents[c.Diagnosis.Shared], nil
	}
	counted, err, _ := l.flights.Do(key, func() (any, error) {
		fresh, err := l.survey(ctx, c.Finding.Namespace, kind, c.Subject.Policy)
		if err == nil {
			l.recent.Add(key, fresh)
		}
		return fresh.incidents, err
	})
	return counted.(incidents)[c.Diagnosis.Shared], err
}

func (l *Lookout) survey(ctx context.Context, namespace string, kind peerKind, p *policy.Policy) (survey, error) {
	if err := l.room.Acquire(ctx, 1); err != nil {
		return survey{}, err
	}
	defer l.room.Release(1)
	troubled := kube.Query{Unfinished: true, Keep: func(obj kube.Object) bool {
		pod, ok := obj.(*corev1.Pod)
		return ok && !facts.Settled(pod)
	}}
	began := l.reader.Now()
	counted, err := newSurvey(ctx, l.reader, namespace, p, troubled).countIncidents(ctx, kind)
	ended := l.reader.Now()
	return survey{counted, began, ended.Add(min(reuseFactor*ended.Sub(began), reuseAtMost))}, err
}
