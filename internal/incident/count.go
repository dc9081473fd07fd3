// Package incident finds the outages in which many workloads fail on the same thing.
package incident

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// stage is where workloads get stuck. Only those at one stage can fail on the same thing.
type stage int

const (
	noPods stage = iota
	unscheduled
	onNode
)

// incidents holds the outages at one stage, by what their workloads fail on.
type incidents map[string]*finding.Incident

// Counter finds the incidents of one namespace. Its scope should list each kind once.
type Counter struct {
	scope  *analyzer.Scope
	counts map[stage]count
}

type count struct {
	incidents incidents
	err       error
}

// NewCounter makes no request.
func NewCounter(scope *analyzer.Scope) *Counter {
	return &Counter{scope: scope, counts: map[stage]count{}}
}

type peer struct {
	subject *facts.Subject
	since   time.Time
}

// Find returns the incident that a verdict is part of, or nil.
func (c *Counter) Find(ctx context.Context, v *analyzer.Verdict) (*finding.Incident, error) {
	if v.Diagnosis.Dependency == "" {
		return nil, nil
	}
	at := stageOf(v.Subject.Object)
	counted, ok := c.counts[at]
	if !ok {
		counted.incidents, counted.err = c.countIncidents(ctx, at)
		c.counts[at] = counted
	}
	return counted.incidents[v.Diagnosis.Dependency], counted.err
}

func stageOf(obj kube.Object) stage {
	pod, ok := obj.(*corev1.Pod)
	switch {
	case !ok:
		return noPods
	case pod.Spec.NodeName == "":
		return unscheduled
	default:
		return onNode
	}
}

func (c *Counter) countIncidents(ctx context.Context, at stage) (incidents, error) {
	sharing, err := c.readPeers(ctx, at)
	if err != nil {
		return nil, err
	}
	all := incidents{}
	for _, shared := range slices.Sorted(maps.Keys(sharing)) {
		if all[shared], err = c.countPeers(ctx, shared, sharing[shared]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// readPeers groups the objects at one stage by what they fail on, with as few reads as will do.
func (c *Counter) readPeers(ctx context.Context, at stage) (sharing map[string][]peer, unread error) {
	listed := kube.Pods
	if at == noPods {
		listed = kube.Jobs
	}
	objects, err := c.scope.Reader.List(ctx, listed, kube.Query{Namespace: c.scope.Namespace, Unfinished: true})
	if kube.Unreadable(err) {
		return nil, err
	}
	var subjects []*facts.Subject
	for _, obj := range objects {
		if s := c.peerSubject(obj); s != nil && stageOf(obj) == at {
			subjects = append(subjects, s)
		}
	}
	if c.tooFew(len(subjects), func(i int) string { return subjects[i].Workload() }) {
		return nil, nil
	}
	sharing = map[string][]peer{}
	for _, s := range subjects {
		c.scope.WithRecover(ctx, s.Ref(), func() {
			if at != unscheduled || s.FromText != "" {
				s.ReadEvents(ctx, c.scope.Reader)
			}
			if len(s.Unreadable) > 0 {
				unread = errors.New(s.Unreadable[0])
			}
			if pod, ok := s.Object.(*corev1.Pod); ok {
				s = s.WithPod(pod, owners.Of(s).OwnerProfile)
			}
			if d := causes.Diagnose(s); d != nil && d.Dependency != "" {
				sharing[d.Dependency] = append(sharing[d.Dependency], peer{s, d.Since.UTC().Truncate(time.Second)})
			}
		})
	}
	return sharing, unread
}

// peerSubject knows the direct owner by its reference alone. It returns nil for an object that is fine.
func (c *Counter) peerSubject(obj kube.Object) *facts.Subject {
	s := &facts.Subject{Now: c.scope.Reader.Now(), Policy: c.scope.Policy, Object: obj, FromText: obj.GetAnnotations()[kube.FromText]}
	switch typed := obj.(type) {
	case *corev1.Pod:
		if facts.HealthyOrFinished(typed) {
			return nil
		}
	case *batchv1.Job:
		if s.Job = typed; typed.Status.Active > 0 || !facts.JobActive(typed) {
			return nil
		}
	}
	s.Owners = referredOwner(obj)
	s.Group = owners.Group(s)
	return s
}

// referredOwner is a chain of one, read from the reference. A ReplicaSet is named after its Deployment.
func referredOwner(obj kube.Object) []facts.Owner {
	ref := kube.OwnerOf(obj)
	if ref == nil {
		return nil
	}
	owner := facts.Owner{Ref: finding.Ref{Kind: ref.Kind, Name: ref.Name}, UID: ref.UID}
	owner.Type, _ = kube.KindFor(ref.APIVersion, ref.Kind)
	if name, ok := strings.CutSuffix(ref.Name, "-"+obj.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]); ok && owner.Type == kube.ReplicaSets {
		owner.Ref = finding.Ref{Kind: kube.Deployments.Name, Name: name}
	}
	return []facts.Owner{owner}
}

// tooFew reports whether n objects make fewer workloads than an incident needs.
func (c *Counter) tooFew(n int, workload func(int) string) bool {
	distinct := map[string]bool{}
	for i := 0; i < n && len(distinct) < c.scope.Policy.Guards.SharedCause.Workloads; i++ {
		distinct[workload(i)] = true
	}
	return len(distinct) < c.scope.Policy.Guards.SharedCause.Workloads
}

func (c *Counter) countPeers(ctx context.Context, shared string, sharing []peer) (*finding.Incident, error) {
	if c.tooFew(len(sharing), func(i int) string { return sharing[i].subject.Workload() }) {
		return nil, nil
	}
	// Only now is it worth learning which of the Jobs or tasks are runs of one owner.
	incident := &finding.Incident{Namespace: c.scope.Namespace, Shared: shared}
	workloads := map[string]bool{}
	for _, p := range sharing {
		s := new(*p.subject)
		if len(s.Owners) > 0 && !s.Owners[0].Type.Builtin() {
			s = owners.NewSubject(ctx, c.scope, s.Object)
		} else if s.OwnedBy(kube.Jobs) {
			job, err := c.scope.Reader.Get(ctx, kube.Jobs, c.scope.Namespace, s.Owners[0].Name)
			if kube.Unreadable(err) {
				return nil, err
			}
			if err == nil {
				s.Owners = slices.Concat(s.Owners, referredOwner(job))
			}
		}
		workloads[s.Workload()] = true
		if incident.Since.IsZero() || p.since.Before(incident.Since) {
			incident.Since = p.since
		}
		incident.Newest = facts.Latest(incident.Newest, p.since)
	}
	if len(workloads) < c.scope.Policy.Guards.SharedCause.Workloads {
		return nil, nil
	}
	incident.Workloads = slices.Sorted(maps.Keys(workloads))
	return incident, nil
}
