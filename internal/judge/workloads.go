package judge

import (
	"context"
	"errors"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// Workloads is the Source of stuck pods, stuck Jobs and piles.
type Workloads struct{}

// Causes implements Source.
func (Workloads) Causes() []*causes.Cause { return causes.Table }

// Survey implements Source.
func (Workloads) Survey(ctx context.Context, in *Scope) []*Case {
	pods, err := List[*corev1.Pod](ctx, in, kube.Pods)
	if kube.Unreadable(err) {
		return nil
	}
	jobs, _ := List[*batchv1.Job](ctx, in, kube.Jobs)
	in.Report.Judged += len(pods) + len(jobs)
	cases := Each(ctx, in, pods, in.pod)

	found, explained := map[types.UID]bool{}, map[types.UID]bool{}
	for _, c := range cases {
		found[c.Subject.Object.GetUID()] = true
		if job := c.Subject.Job; job != nil {
			explained[job.UID] = true
		}
	}
	for _, pod := range pods {
		if pod.Status.Phase == corev1.PodPending && !found[pod.UID] {
			in.Report.Pending++
		}
	}
	jobs = slices.DeleteFunc(jobs, func(job *batchv1.Job) bool { return explained[job.UID] })
	return slices.Concat(cases, Each(ctx, in, jobs, in.job), in.piles(ctx, pods))
}

// Look implements Source.
func (Workloads) Look(ctx context.Context, in *Scope, obj kube.Object) []*Case {
	switch typed := obj.(type) {
	case *corev1.Pod:
		return Each(ctx, in, []*corev1.Pod{typed}, in.pod)
	case *batchv1.Job:
		if c := in.firstOfJob(ctx, typed); c != nil {
			return []*Case{c}
		}
	}
	return nil
}

// firstOfJob judges a Job by the first of a few of its pods that has a finding, or else by itself.
// Each pod has hints of its own, and a sweep judges them all.
func (in *Scope) firstOfJob(ctx context.Context, job *batchv1.Job) *Case {
	const few = 3
	if !facts.JobIsOpen(job) {
		return nil
	}
	s := &facts.Subject{Now: in.Reader.Now(), Policy: in.Policy, Object: job, Job: job}
	unsettled := slices.DeleteFunc(slices.Clone(in.crew(ctx, s).members), func(m facts.Member) bool { return facts.Settled(m.Pod) })
	for _, member := range unsettled[:min(len(unsettled), few)] {
		if c := in.pod(ctx, member.Pod); c != nil {
			return c
		}
	}
	if len(unsettled) > few {
		return nil
	}
	return in.job(ctx, job)
}

// PodSubject gathers the facts about a pod, or returns nil if the pod is exempt.
func (in *Scope) PodSubject(ctx context.Context, pod *corev1.Pod) *facts.Subject {
	s := in.Subject(ctx, pod)
	if owners.Exempt(s) {
		return nil
	}
	s.ReadEvents(ctx, in.Reader)
	s = s.WithPod(pod, owners.Of(s).Traits)
	if deadline := pod.DeletionTimestamp; deadline != nil && !kube.Finished(pod) && pod.Spec.NodeName != "" && deadline.Time.Before(s.Now) {
		s.ReadNode(ctx, in.Reader)
	}
	return s
}

func (in *Scope) pod(ctx context.Context, pod *corev1.Pod) *Case {
	if facts.Settled(pod) {
		return nil
	}
	s := in.PodSubject(ctx, pod)
	if s == nil {
		return nil
	}
	d := in.diagnose(ctx, s)
	if d == nil {
		return nil
	}
	c := Decide(s, d, owners.Choose(s, d))
	if c != nil && hasCrew(s) && c.Plan.Action != finding.None && (in.cheap || c.Finding.State == finding.Stuck && mayHaveSiblings(s)) {
		s.Crew = in.crew(ctx, s).members
		c = Decide(s, d, owners.Choose(s, d))
	}
	if c != nil {
		c.Again = func(ctx context.Context, in *Scope) *Case {
			if pod, ok := Reread(ctx, in, kube.Pods, pod); ok {
				return in.pod(ctx, pod)
			}
			return nil
		}
		if hasCrew(s) {
			c.LastLook = c.withFreshCrew
		}
	}
	return c
}

func (in *Scope) job(ctx context.Context, job *batchv1.Job) *Case {
	if !facts.JobIsOpen(job) {
		return nil
	}
	s := in.Subject(ctx, job)
	// An active Job with no finding among its pods matters only to a CronJob that waits for it.
	if job.Status.Active > 0 && len(s.MissedRuns()) == 0 {
		return nil
	}
	s.ReadEvents(ctx, in.Reader)
	if len(s.With("FailedCreate")) == 0 && !s.BlocksSchedule() {
		in.noteGaps(s)
		return nil
	}
	s.Crew = in.crew(ctx, s).members
	d := in.diagnose(ctx, s)
	if d == nil {
		return nil
	}
	c := Decide(s, d, owners.Choose(s, d))
	if c != nil {
		c.Again = func(ctx context.Context, in *Scope) *Case {
			if job, ok := Reread(ctx, in, kube.Jobs, job); ok {
				return in.job(ctx, job)
			}
			return nil
		}
		c.LastLook = c.withFreshCrew
	}
	return c
}

// diagnose finds the cause, and checks live whatever the cause says is absent.
func (in *Scope) diagnose(ctx context.Context, s *facts.Subject) *causes.Diagnosis {
	defer in.noteGaps(s)
	d := causes.Diagnose(s)
	if d == nil || d.Absent.Name == "" {
		return d
	}
	kind, _ := kube.KindFor("v1", d.Absent.Kind)
	if kind != kube.Claims && kind != kube.ServiceAccounts {
		return d
	}
	_, err := in.Reader.Get(ctx, kind, in.Namespace, d.Absent.Name)
	if s.Note(err); err == nil {
		return nil
	}
	return d
}

func (in *Scope) noteGaps(s *facts.Subject) {
	for _, gap := range s.Unreadable {
		in.Fail(errors.New(gap))
	}
}
