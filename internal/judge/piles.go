package judge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

// heap is the Failed pods of one workload.
type heap struct {
	pods   []*corev1.Pod
	owners map[types.UID]bool
	// graces holds the grace annotation that applies to each, also the empty one.
	graces map[string]bool
	// sample is one of them with its chain of owners.
	sample *facts.Subject
}

// piles judges the Failed pods of each workload.
func (in *Scope) piles(ctx context.Context, pods []*corev1.Pod) []*Case {
	var cases []*Case
	heaps := in.heaps(ctx, pods)
	for _, key := range slices.Sorted(maps.Keys(heaps)) {
		h := heaps[key]
		if len(causes.Surplus(h.pods, in.Policy.Piles.Keep)) == 0 {
			continue
		}
		in.Try(ctx, h.sample.Top().Ref, func() {
			s := in.pileSubject(ctx, key, h)
			if s.Top().Type == kube.CronJobs {
				s.ReadEvents(ctx, in.Reader)
			}
			if c := pileCase(s, key, h); c != nil {
				cases = append(cases, c)
			}
		})
	}
	return cases
}

// heaps groups the Failed pods by workload.
func (in *Scope) heaps(ctx context.Context, pods []*corev1.Pod) map[string]*heap {
	failed := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
		// A worker that unstick failed has a finding of its own.
		return pod.Status.Phase != corev1.PodFailed || pod.DeletionTimestamp != nil || owners.IsAirflowWorker(pod) && !facts.Settled(pod)
	})
	if len(failed) <= in.Policy.Piles.Keep {
		return nil
	}
	heaps, chains := map[string]*heap{}, map[types.UID]*facts.Subject{}
	Each(ctx, in, failed, func(ctx context.Context, pod *corev1.Pod) *Case {
		var ownerUID types.UID
		if owner := kube.OwnerOf(pod); owner != nil {
			ownerUID = owner.UID
		}
		s := chains[ownerUID]
		if s == nil || ownerUID == "" {
			s = in.Subject(ctx, pod)
			chains[ownerUID] = s
			in.noteGaps(s)
		}
		if key := pileKey(s, pod); key != "" {
			heaps[key] = cmp.Or(heaps[key], &heap{sample: s, owners: map[types.UID]bool{}, graces: map[string]bool{}})
			heaps[key].pods = append(heaps[key].pods, pod)
			heaps[key].owners[ownerUID] = true
			heaps[key].graces[(&facts.Subject{Object: pod, Owners: s.Owners}).Annotation(wellknown.Grace)] = true
		}
		return nil
	})
	return heaps
}

// pileKey returns the workload on whose pile a pod counts, or nothing if it counts on none.
func pileKey(s *facts.Subject, pod *corev1.Pod) string {
	owner := owners.Of(s)
	switch {
	case owner.Engine && !s.Policy.Piles.Engines, pod.Annotations[corev1.MirrorPodAnnotationKey] != "":
		return ""
	case s.Job != nil && facts.JobIsAside(s.Job), len(s.Owners) > 0 && s.Owners[0].Gone:
		return ""
	case slices.ContainsFunc(s.Owners[:max(len(s.Owners)-1, 0)], func(o facts.Owner) bool { return o.Object != nil && facts.OptedOut(o.Object) }):
		return "" // One Job of a CronJob has opted out. The rest are still a pile.
	case len(s.Owners) > 0 || owner.Workload != nil:
		return owners.Workload(s)
	case pod.GenerateName != "":
		return "pods/" + strings.TrimSuffix(pod.GenerateName, "-")
	default:
		return "pods/ownerless"
	}
}

func pileCase(s *facts.Subject, key string, h *heap) *Case {
	d := causes.Diagnose(s)
	if d == nil {
		return nil
	}
	c := Decide(s, d, owners.Choose(s, d))
	if c == nil {
		return nil
	}
	c.Finding.Workload = key
	// Each deletion is conditional on the version of the pod that was judged, so only the owners are read again.
	c.Again = func(ctx context.Context, in *Scope) *Case {
		const fewerThanAPage = 20
		if len(h.owners) > fewerThanAPage {
			in.Reader = kube.NewLists(in.Reader, in.Namespace, nil)
		}
		again := in.heaps(ctx, h.pods)[key]
		if again == nil {
			return nil
		}
		fresh := in.pileSubject(ctx, key, again)
		fresh.Events = s.Events
		return pileCase(fresh, key, again)
	}
	return c
}

// pileSubject makes the top-level owner the subject, or a stand-in where there is none to read.
func (in *Scope) pileSubject(ctx context.Context, key string, h *heap) *facts.Subject {
	top := h.sample.Top()
	obj := top.Object
	if obj == nil || len(h.sample.Owners) == 0 {
		if len(h.sample.Owners) == 0 {
			top = facts.Owner{Ref: finding.Ref{Kind: "Pods", Name: key[strings.LastIndexByte(key, '/')+1:]}, Known: true}
			top.Type.Name, top.UID = top.Kind, types.UID(finding.Digest(in.Namespace, key))
		}
		standIn := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: in.Namespace, Name: top.Name, UID: top.UID}}
		standIn.SetGroupVersionKind(top.Type.GVK())
		obj = standIn
	}
	s := in.Subject(ctx, obj)
	s.Failed, s.Ownerless = h.pods, len(h.sample.Owners) == 0 && !owners.Of(h.sample).Engine
	s.Graces = slices.Sorted(maps.Keys(h.graces))
	s.Unreadable, s.Omitted, s.FromText = h.sample.Unreadable, h.sample.Omitted, h.sample.FromText
	if !top.Known || top.Gone {
		s.Owners = []facts.Owner{top}
	}
	return s
}
