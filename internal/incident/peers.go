package incident

import (
	"context"
	"errors"
	"strings"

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

// readPeers returns those of a namespace's objects at one stage that may make an incident
// by themselves, with as few reads as will do. The scope should list each kind once.
func readPeers(ctx context.Context, scope *analyzer.Scope, at stage) ([]Member, error) {
	listed := kube.Pods
	if at == noPods {
		listed = kube.Jobs
	}
	objects, err := scope.Reader.List(ctx, listed, kube.Query{Namespace: scope.Namespace, Unfinished: true, Troubled: true})
	if kube.Unreadable(err) {
		return nil, err
	}
	var subjects []*facts.Subject
	workloads := map[string]bool{}
	for _, obj := range objects {
		if s := peerSubject(scope, obj); s != nil && stageOf(obj) == at {
			subjects, workloads[s.Workload()] = append(subjects, s), true
		}
	}
	if len(workloads) < scope.Policy.Guards.SharedCause.Workloads {
		return nil, nil
	}

	var members []Member
	diagnoses := make([]*analyzer.Diagnosis, len(subjects))
	for i, s := range subjects {
		scope.WithRecover(ctx, s.Ref(), func() {
			if at != unscheduled || s.FromText != "" {
				s.ReadEvents(ctx, scope.Reader)
			}
			if pod, ok := s.Object.(*corev1.Pod); ok {
				s = s.WithPod(pod, owners.Of(s).OwnerProfile)
			}
			subjects[i], diagnoses[i] = s, causes.Diagnose(s)
		})
		if len(s.Unreadable) > 0 {
			return nil, errors.New(s.Unreadable[0])
		}
		if diagnoses[i] != nil {
			members = append(members, MemberOf(s, diagnoses[i]))
		}
	}

	// Only in what looks like an incident is it worth learning which of the Jobs or tasks are runs of one owner.
	index := NewIndex(scope.Policy, scope.Reader.Now(), members, nil)
	members = nil
	for i, s := range subjects {
		if diagnoses[i] == nil || index.Find(MemberOf(s, diagnoses[i])) == nil {
			continue
		}
		if !s.OwnedBy(kube.ReplicaSets) {
			owned := owners.NewSubject(ctx, scope, s.Object)
			if len(owned.Unreadable) > 0 {
				return nil, errors.New(owned.Unreadable[0])
			}
			s.Owners, s.Job, s.CronJob = owned.Owners, owned.Job, owned.CronJob
		}
		members = append(members, MemberOf(s, diagnoses[i]))
	}
	return members, nil
}

// peerSubject knows the direct owner by its reference alone. It returns nil for an object that is fine.
func peerSubject(scope *analyzer.Scope, obj kube.Object) *facts.Subject {
	s := scope.NewSubject(obj)
	s.FromText = obj.GetAnnotations()[kube.FromText]
	if recovered(obj) {
		return nil
	}
	s.Job, _ = obj.(*batchv1.Job)
	if ref := kube.OwnerOf(obj); ref != nil {
		owner := facts.Owner{Ref: finding.Ref{Kind: ref.Kind, Name: ref.Name}, UID: ref.UID}
		owner.Type, _ = kube.KindFor(ref.APIVersion, ref.Kind)
		// A ReplicaSet is named after its Deployment.
		name, hashed := strings.CutSuffix(ref.Name, "-"+obj.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey])
		if hashed && owner.Type == kube.ReplicaSets {
			owner.Ref = finding.Ref{Kind: kube.Deployments.Name, Name: name}
		}
		s.Owners = []facts.Owner{owner}
	}
	s.Group = owners.Group(s)
	return s
}

// recovered reports whether an object's status shows that it is not stuck itself.
func recovered(obj kube.Object) bool {
	switch typed := obj.(type) {
	case *corev1.Pod:
		return facts.HealthyOrFinished(typed) || kube.Finished(typed)
	case *batchv1.Job:
		return typed.Status.Active > 0 || !facts.JobActive(typed)
	default:
		return false
	}
}
