package judge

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

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// peerKind is a stage at which workloads get stuck. Only those at one stage can fail on the same thing.
type peerKind int

const (
	podless peerKind = iota
	unscheduled
	onNode
)

// incidents holds the outages at one stage, by what their workloads fail on.
type incidents map[string]*finding.Incident

type tally struct {
	incidents incidents
	err       error
}

type peer struct {
	subject *facts.Subject
	since   time.Time
}

// Incident returns the outage that a case is part of, or nil. The scope should be a survey.
func (in *Scope) Incident(ctx context.Context, c *Case) (*finding.Incident, error) {
	if c.Diagnosis.Shared == "" {
		return nil, nil
	}
	kind := kindOfPeer(c.Subject.Object)
	counted, ok := in.tallies[kind]
	if !ok {
		counted.incidents, counted.err = in.countIncidents(ctx, kind)
		in.tallies[kind] = counted
	}
	return counted.incidents[c.Diagnosis.Shared], counted.err
}

func kindOfPeer(obj kube.Object) peerKind {
	pod, ok := obj.(*corev1.Pod)
	switch {
	case !ok:
		return podless
	case pod.Spec.NodeName == "":
		return unscheduled
	default:
		return onNode
	}
}

func (in *Scope) countIncidents(ctx context.Context, kind peerKind) (incidents, error) {
	sharing, err := in.readPeers(ctx, kind)
	if err != nil {
		return nil, err
	}
	all := incidents{}
	for _, shared := range slices.Sorted(maps.Keys(sharing)) {
		if all[shared], err = in.countPeers(ctx, shared, sharing[shared]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// readPeers groups the objects at one stage by what they fail on, with as few reads as will do.
func (in *Scope) readPeers(ctx context.Context, kind peerKind) (sharing map[string][]peer, unread error) {
	listed := kube.Pods
	if kind == podless {
		listed = kube.Jobs
	}
	objects, err := in.Reader.List(ctx, listed, kube.Query{Namespace: in.Namespace, Unfinished: true})
	if kube.Unreadable(err) {
		return nil, err
	}
	var subjects []*facts.Subject
	for _, obj := range objects {
		if s := in.peerSubject(obj); s != nil && kindOfPeer(obj) == kind {
			subjects = append(subjects, s)
		}
	}
	if in.tooFew(len(subjects), func(i int) string { return owners.Workload(subjects[i]) }) {
		return nil, nil
	}
	sharing = map[string][]peer{}
	for _, s := range subjects {
		in.Try(ctx, s.Ref(), func() {
			if kind != unscheduled || s.FromText != "" {
				s.ReadEvents(ctx, in.Reader)
			}
			if len(s.Unreadable) > 0 {
				unread = errors.New(s.Unreadable[0])
			}
			if pod, ok := s.Object.(*corev1.Pod); ok {
				s = s.WithPod(pod, owners.Of(s).Traits)
			}
			if d := causes.Diagnose(s); d != nil && d.Shared != "" {
				sharing[d.Shared] = append(sharing[d.Shared], peer{s, d.Since.UTC().Truncate(time.Second)})
			}
		})
	}
	return sharing, unread
}

// peerSubject knows the direct owner by its reference alone. It returns nil for an object that is fine.
func (in *Scope) peerSubject(obj kube.Object) *facts.Subject {
	s := &facts.Subject{Now: in.Reader.Now(), Policy: in.Policy, Object: obj, FromText: obj.GetAnnotations()[kube.FromText]}
	switch typed := obj.(type) {
	case *corev1.Pod:
		if facts.Settled(typed) {
			return nil
		}
	case *batchv1.Job:
		if s.Job = typed; typed.Status.Active > 0 || !facts.JobIsOpen(typed) {
			return nil
		}
	}
	s.Owners = referredOwner(obj)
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
func (in *Scope) tooFew(n int, workload func(int) string) bool {
	distinct := map[string]bool{}
	for i := 0; i < n && len(distinct) < in.Policy.Guards.SharedCause.Workloads; i++ {
		distinct[workload(i)] = true
	}
	return len(distinct) < in.Policy.Guards.SharedCause.Workloads
}

func (in *Scope) countPeers(ctx context.Context, shared string, sharing []peer) (*finding.Incident, error) {
	if in.tooFew(len(sharing), func(i int) string { return owners.Workload(sharing[i].subject) }) {
		return nil, nil
	}
	// Only now is it worth learning which of the Jobs or tasks are runs of one owner.
	incident := &finding.Incident{Namespace: in.Namespace, Shared: shared}
	workloads := map[string]bool{}
	for _, p := range sharing {
		s := new(*p.subject)
		if len(s.Owners) > 0 && !s.Owners[0].Type.Builtin() {
			s = in.Subject(ctx, s.Object)
		} else if s.OwnedBy(kube.Jobs) {
			job, err := in.Reader.Get(ctx, kube.Jobs, in.Namespace, s.Owners[0].Name)
			if kube.Unreadable(err) {
				return nil, err
			}
			if err == nil {
				s.Owners = slices.Concat(s.Owners, referredOwner(job))
			}
		}
		workloads[owners.Workload(s)] = true
		if incident.Since.IsZero() || p.since.Before(incident.Since) {
			incident.Since = p.since
		}
		incident.Newest = facts.Latest(incident.Newest, p.since)
	}
	if len(workloads) < in.Policy.Guards.SharedCause.Workloads {
		return nil, nil
	}
	incident.Workloads = slices.Sorted(maps.Keys(workloads))
	return incident, nil
}
