package workloads

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// needsSiblings reports whether the other pods of a Job or StatefulSet could change the remedy.
// Until the write it saves a list for the common Job of one pod.
func needsSiblings(scope *analyzer.Scope, v *analyzer.Verdict) bool {
	s := v.Subject
	if v.Diagnosis.Class == analyzer.Terminated {
		return scope.InMemory || v.Due()
	}
	if !s.OwnedBy(kube.Jobs) && !s.OwnedBy(kube.StatefulSets) {
		return false
	}
	wanted := s.Settings(v.Finding.Cause).Action == policy.Remedy || v.Plan.Superseded || v.Plan.Done
	if v.Plan.Action == finding.None || v.Diagnosis.SkipReason != "" || !wanted {
		return false
	}
	if scope.InMemory || scope.BeforeWrite || s.Job != nil && hasFailedPods(s.Job) {
		return true
	}
	several := s.Job == nil || s.Job.Status.Active > 1 || ptr.Deref(s.Job.Spec.Parallelism, 1) > 1 || jobSetOf(s) != nil
	return several && (v.Finding.State == finding.Stuck || v.Plan.Done)
}

// hasFailedPods reports whether a pod of a Job may be a retry. A podFailurePolicy can leave failures uncounted.
func hasFailedPods(job *batchv1.Job) bool {
	return job.Status.Failed > 0 || job.Spec.PodFailurePolicy != nil
}

// readSiblings gives a subject the unfinished pods of its Job or StatefulSet, which are listed once for a scope.
func readSiblings(ctx context.Context, scope *analyzer.Scope, s *facts.Subject) {
	owner := s.Object.GetUID()
	if s.Pod != nil && len(s.Owners) == 0 {
		readRelaunch(ctx, scope, s)
		return
	}
	if s.Pod != nil {
		owner = s.Owners[0].UID
	}
	if owner == "" {
		return
	}
	if scope.Siblings[owner] == nil {
		query := kube.Query{Namespace: scope.Namespace, Owner: owner, Unfinished: s.Job == nil || !hasFailedPods(s.Job)}
		// A Job may have thousands of Succeeded pods, so only a time is kept of them.
		var newestSucceeded time.Time
		query.Keep = func(obj kube.Object) bool {
			pod, ok := obj.(*corev1.Pod)
			if ok && pod.Status.Phase == corev1.PodSucceeded && facts.OwnerUID(pod) == owner {
				newestSucceeded = facts.Latest(newestSucceeded, pod.CreationTimestamp.Time)
			}
			return ok && (!kube.Finished(pod) || !facts.ActedAt(pod).IsZero())
		}
		query.OwnerSelector = selectorOf(s)
		pods, err := kube.List[*corev1.Pod](ctx, scope.Reader, kube.Pods, query)
		siblings := summarize(s, pods)
		siblings.NewestSucceeded = newestSucceeded
		if !kube.Unreadable(err) {
			err = addJobSet(ctx, scope, s, siblings)
		}
		siblings.Err, scope.Siblings[owner] = err, siblings
	}
	s.Siblings = *scope.Siblings[owner]
	if kube.Unreadable(s.Siblings.Err) {
		s.RecordError(s.Siblings.Err)
	}
}

func selectorOf(s *facts.Subject) *metav1.LabelSelector {
	switch {
	case s.Job != nil:
		return s.Job.Spec.Selector
	case s.StatefulSet != nil:
		return s.StatefulSet.Spec.Selector
	default:
		return nil
	}
}

// summarize sorts pods by what their status alone shows.
func summarize(of *facts.Subject, pods []*corev1.Pod) *facts.Siblings {
	// Within a minute a pod with nothing in its way has its volumes.
	const young = time.Minute
	// By then an autoscaler has brought a node. What the pod waits for may be the room that the stuck ones take.
	const nodeComesWithin = 15 * time.Minute
	// Under a successPolicy the other pods may complete the Job without a stuck one, however late.
	mayFinishWithout := of.Job != nil && of.Job.Spec.SuccessPolicy != nil
	siblings := &facts.Siblings{}
	for _, pod := range pods {
		if kube.Finished(pod) {
			siblings.AddRemedied(pod)
			continue
		}
		siblings.All = append(siblings.All, pod)
		add := func(list *[]*corev1.Pod, belongs bool) {
			if belongs {
				*list = append(*list, pod)
			}
		}
		s := &facts.Subject{Now: of.Now, Policy: of.Policy, Owners: of.Owners}
		if of.Job != nil && metav1.IsControlledBy(pod, of.Job) {
			s.Job = of.Job // Its template may name the main container.
		}
		s = s.WithPod(pod, facts.OwnerProfile{})
		age := of.Now.Sub(pod.CreationTimestamp.Time)
		d := causes.Diagnose(s)
		deleted := pod.DeletionTimestamp != nil
		troubled := d != nil && d.Cause.Name != messages.NotStarting && !deleted
		starting := !troubled && !deleted && pod.Spec.NodeName != ""
		add(&siblings.Troubled, troubled)
		add(&siblings.Working, !deleted && working(s, d))
		add(&siblings.Protected, facts.Protected(pod))
		add(&siblings.Unscheduled, pod.Spec.NodeName == "" && !deleted && (age < nodeComesWithin || mayFinishWithout))
		add(&siblings.NotStarted, !deleted && !s.Started())
		add(&siblings.Young, !troubled && !deleted && age < young)
		add(&siblings.Starting, starting)
		add(&siblings.Sandboxed, starting && facts.Condition(pod, corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue)
		add(&siblings.Ending, deleted || facts.Failing(pod))
		add(&siblings.Unready, deleted || facts.Condition(pod, corev1.PodReady).Status != corev1.ConditionTrue)
	}
	siblings.Index()
	return siblings
}

// working reports whether a pod has work to lose. The diagnosis may be nil.
func working(s *facts.Subject, d *analyzer.Diagnosis) bool {
	if s.Debugger() != "" {
		return true
	}
	main := s.Main()
	mainIsAtFault := main != nil && d != nil && d.Container == main.Name &&
		d.Class != analyzer.WorkDone && d.SkipReason == "" && !d.Transient && !main.Running()
	return s.Find(func(c *facts.Container) bool {
		if c.IsSidecar() {
			return false
		}
		// An init container that waits for what cannot come is not at work.
		deadlocked := d != nil && d.Container == c.Name && d.Class == analyzer.Blocked && d.SkipReason == ""
		done := c.Succeeded() && !c.Init && (d == nil || d.Class != analyzer.WorkFailed)
		return done || c.Running() && !deadlocked && !mainIsAtFault
	}) != nil
}
