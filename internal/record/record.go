// Package record reports findings, actions and incidents: in Events, and to the listeners.
// An Event's name comes from what it says, so the API server is the memory that replicas share.
package record

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

const (
	// FindingsPerWorkload keeps 8,000 stuck runs of one CronJob from becoming 16,000 Events.
	FindingsPerWorkload = 3
	// eventTTL is how long the API server keeps an Event by default.
	eventTTL         = time.Hour
	groupsRemembered = 1024
)

// EventWriter creates Events.
type EventWriter interface {
	CreateEvent(context.Context, *corev1.Event) error
}

// Recorder is safe for concurrent use.
type Recorder struct {
	reader   kube.Reader
	writer   EventWriter
	listener finding.Listener

	mu sync.Mutex
	// limiters holds a *rate.Limiter for each group that single reconciles have recorded.
	limiters *lru.Cache
}

// group is the findings that say the same about one workload.
type group struct {
	namespace, workload string
	cause               finding.Cause
	status              finding.Status
}

// New makes no request.
func New(reader kube.Reader, writer EventWriter, listener finding.Listener) *Recorder {
	return &Recorder{reader: reader, writer: writer, listener: listener, limiters: lru.New(groupsRemembered)}
}

// Action records a remedy that was applied or has failed, and its finding if that has not been recorded yet.
// It does so even if the caller's context has ended.
func (r *Recorder) Action(ctx context.Context, v *analyzer.Verdict) {
	ctx = context.WithoutCancel(ctx)
	unrecorded := !slices.ContainsFunc(v.Subject.Events, func(e facts.Event) bool { return strings.HasPrefix(e.Name, eventName("")) })
	if unrecorded && r.limiterOf(&v.Finding).AllowN(r.reader.Now(), 1) {
		r.listener.Found(ctx, &v.Finding)
	}
	r.listener.Acted(ctx, &v.Finding, r.reader.Now())
	r.createEvents(ctx, v)
}

// Findings records a sweep's stuck findings: the oldest few of each workload and cause. Those are
// the same ones in the next sweep, so nothing is written while nothing changes.
func (r *Recorder) Findings(ctx context.Context, verdicts []*analyzer.Verdict) {
	verdicts = slices.DeleteFunc(slices.Clone(verdicts), func(v *analyzer.Verdict) bool { return !reportable(v) })
	slices.SortStableFunc(verdicts, func(a, b *analyzer.Verdict) int {
		return cmp.Or(a.Finding.Since.Compare(b.Finding.Since), cmp.Compare(a.Finding.Name, b.Finding.Name))
	})
	seen := map[group]int{}
	for _, v := range verdicts {
		g := group{workload: v.Finding.Workload, cause: v.Finding.Cause}
		seen[g]++
		if seen[g] <= FindingsPerWorkload && IsUnrecorded(v) {
			r.found(ctx, v)
		}
	}
}

// Finding records one stuck finding, unless a few of its workload have said the same within the hour.
func (r *Recorder) Finding(ctx context.Context, v *analyzer.Verdict) {
	if reportable(v) && IsUnrecorded(v) && r.limiterOf(&v.Finding).AllowN(r.reader.Now(), 1) && !r.ownerHasEnough(ctx, v) {
		r.found(ctx, v)
	}
}

func (r *Recorder) found(ctx context.Context, v *analyzer.Verdict) {
	if ctx.Err() == nil && r.createEvents(ctx, v) {
		r.listener.Found(ctx, &v.Finding)
	}
}

// reportable leaves out what is not stuck, and an action that was just taken, which Action has recorded.
func reportable(v *analyzer.Verdict) bool { return v.Finding.State == finding.Stuck && !v.Acted() }

// IsUnrecorded reports whether a stuck finding has something to say that no Event says yet.
func IsUnrecorded(v *analyzer.Verdict) bool {
	f := &v.Finding
	// A write to a Job has left its Event on one of its pods, and that stands for all.
	recordedOnSibling := v.Plan.Done && v.Plan.Target != f.Object() && len(v.Subject.Siblings.All) > 1
	recorded := recordedOnSibling || v.Diagnosis.Recorded || v.Subject.HasEvent(eventName(f.ID()))
	return !v.Planned() && f.Remedy.Guard != finding.GuardOptOut && !recorded
}

func (r *Recorder) limiterOf(f *finding.Finding) *rate.Limiter {
	r.mu.Lock()
	defer r.mu.Unlock()
	g := group{f.Namespace, f.Workload, f.Cause, f.Remedy.Status}
	kept, _ := r.limiters.Get(g)
	limiter, ok := kept.(*rate.Limiter)
	if !ok {
		limiter = rate.NewLimiter(rate.Every(eventTTL/FindingsPerWorkload), FindingsPerWorkload)
		r.limiters.Add(g, limiter)
	}
	return limiter
}

// ownerHasEnough counts what other replicas, and this one before a restart, have written on the top-level owner.
func (r *Recorder) ownerHasEnough(ctx context.Context, v *analyzer.Verdict) bool {
	top := v.Subject.Top()
	if top.UID == v.Finding.UID || top.UID == "" {
		return false
	}
	// The list makes the API server read all Events of the namespace, and a Job's only pod has none to count.
	if job, ok := top.Object.(*batchv1.Job); ok && job.Status.Active == 1 && job.Status.Failed == 0 {
		return false
	}
	reason, _ := eventText(&v.Finding)
	// Without the list, the limiter still bounds this replica.
	same, _ := r.reader.List(ctx, kube.Events, kube.Query{Namespace: v.Finding.Namespace, About: top.UID, Keep: func(obj kube.Object) bool {
		event, ok := obj.(*corev1.Event)
		return ok && event.Reason == reason && strings.Contains(event.Message, ": "+string(v.Finding.Cause)+": ")
	}})
	return len(same) >= FindingsPerWorkload
}
