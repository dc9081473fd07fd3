package failedpods

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

// pile is the Failed pods of one workload.
type pile struct {
	pods []*corev1.Pod
	// members holds a pod with its owners for each owner and grace of its own.
	members map[string]*facts.Subject
	// sample is one of them with its chain of owners.
	sample *facts.Subject
}

func groupByWorkload(ctx context.Context, scope *analyzer.Scope, pods []*corev1.Pod) map[string]*pile {
	piles, byOwner := map[string]*pile{}, map[types.UID]*facts.Subject{}
	for _, pod := range pods {
		owner := facts.OwnerUID(pod)
		s := byOwner[owner]
		if s == nil || owner == "" {
			s = owners.NewSubject(ctx, scope, pod)
			byOwner[owner] = s
			scope.RecordUnreadable(s)
		}
		workload := workloadOf(s, pod)
		if workload == "" {
			continue
		}
		p := piles[workload]
		if p == nil {
			p = &pile{sample: s, members: map[string]*facts.Subject{}}
			piles[workload] = p
		}
		p.pods = append(p.pods, pod)
		if key := fmt.Sprint(owner, facts.MetadataValues(pod, wellknown.Grace)); p.members[key] == nil {
			p.members[key] = &facts.Subject{Object: pod, Owners: s.Owners, InNamespace: s.InNamespace}
		}
	}
	return piles
}

// workloadOf returns the workload on whose pile a pod counts, or nothing if it counts on none.
func workloadOf(s *facts.Subject, pod *corev1.Pod) string {
	optedOut := func(o facts.Owner) bool { return o.Object != nil && facts.Protected(o.Object) }
	switch {
	case owners.Of(s).RetainsFailedPods && !s.Policy.Piles.Engines, pod.Annotations[corev1.MirrorPodAnnotationKey] != "":
		return ""
	case s.Job != nil && facts.JobSuspendedOrExternal(s.Job), len(s.Owners) > 0 && s.Owners[0].Gone:
		return ""
	case slices.ContainsFunc(s.Owners[:max(len(s.Owners)-1, 0)], optedOut):
		return "" // One Job of a CronJob has opted out. The rest are still a pile.
	case len(s.Owners) > 0 || s.Group != "":
		return s.Workload()
	case pod.GenerateName != "":
		return "pods/" + strings.TrimSuffix(pod.GenerateName, "-")
	default:
		return "pods/ownerless"
	}
}

// subject is the pile's top-level owner, or a placeholder where there is none to read.
func (p *pile) subject(ctx context.Context, scope *analyzer.Scope, workload string) *facts.Subject {
	top, ownerless := p.sample.Top(), len(p.sample.Owners) == 0
	if ownerless {
		top = facts.Owner{Ref: finding.Ref{Kind: "Pods", Name: workload[strings.LastIndexByte(workload, '/')+1:]}, Known: true}
		top.Type.Name, top.UID = top.Kind, types.UID(finding.Digest(scope.Namespace, workload))
	}
	obj := top.Object
	if obj == nil {
		obj = facts.Placeholder(top.Type, scope.Namespace, top.Name, top.UID)
	}
	s := owners.NewSubject(ctx, scope, obj)
	s.Group, s.FailedPods = workload, p.pods
	for _, key := range slices.Sorted(maps.Keys(p.members)) {
		s.Members = append(s.Members, p.members[key])
	}
	s.Ownerless = ownerless && !owners.Of(p.sample).RetainsFailedPods
	s.Unreadable, s.Omitted, s.FromText = p.sample.Unreadable, p.sample.Omitted, p.sample.FromText
	if !top.Known || top.Gone {
		s.Owners = []facts.Owner{top}
	}
	switch {
	case scope.Previous != nil:
		s.Events = scope.Previous.Subject.Events
	case top.Type == kube.CronJobs:
		s.ReadEvents(ctx, scope.Reader)
	}
	return s
}
