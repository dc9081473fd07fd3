package failedpods

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var failedPile = analyzer.CauseSpec{
	Name: "failed-pile", Grace: 15 * time.Minute, Action: policy.Remedy,
	Remedies: []finding.Action{finding.DeletePod},
}

// failure is what makes two Failed pods the same evidence.
type failure struct {
	container, reason string
	code              int32
}

// diagnose needs a surplus of at least one pod.
func diagnose(s *facts.Subject, surplus []*corev1.Pod) *analyzer.Diagnosis {
	grace := s.Grace(failedPile.Name)
	// However long the pile has stood, a log shipper needs a moment with each pod.
	minAge := min(grace, time.Minute)
	failing := failingSince(s)
	d := &analyzer.Diagnosis{Cause: &failedPile, Class: analyzer.Terminated}
	for _, pod := range slices.Backward(surplus) {
		ended := facts.EndedAt(pod)
		since := ended
		if !failing.IsZero() && failing.Before(since) {
			since = failing
		}
		if d.Since.IsZero() || since.Before(d.Since) {
			d.Since = since
		}
		if s.Now.Sub(since) >= grace && s.Now.Sub(ended) >= minAge {
			d.FinishedPods = append(d.FinishedPods, pod)
		}
	}
	newest := surplus[0]
	d.Summary = fmt.Sprintf("%d Failed pods have piled up, %d more than are kept; %s", len(s.FailedPods), len(surplus), failureOf(newest))
	d.Fix = "mend the failure; a lower backoffLimit and ttlSecondsAfterFinished keep a pile small"
	if !slices.Contains([]kube.Kind{kube.Jobs, kube.CronJobs}, s.Top().Type) {
		d.Fix = "mend what makes the pods fail; Kubernetes keeps them until the cluster has 12,500"
	}
	d.Message = newest.Status.Message
	d.Commands = []string{text.Kubectl(s.Namespace(), "logs %s --all-containers --tail 20", slices.MaxFunc(s.FailedPods, facts.ByEnd).Name)}
	evicted := newest.Status.Reason == "Evicted" && d.Message != ""
	if evicted || strings.HasPrefix(d.Message, "Pod was rejected") {
		// The kubelet ended the pod, so its log would not say why.
		meaning := messages.ReadRejection(newest)
		d.Summary, d.Fix, d.Commands = d.Summary+": "+meaning.Summary, meaning.Fix, meaning.Commands
	}
	return d
}

// surplusOf returns the Failed pods of one workload that need not be kept, the newest first.
// A pod that still has a finalizer has not been counted by its Job.
func surplusOf(failed []*corev1.Pod, keep int) []*corev1.Pod {
	type ended struct {
		pod *corev1.Pod
		at  time.Time
	}
	pods := make([]ended, len(failed))
	for i, pod := range failed {
		pods[i] = ended{pod, facts.EndedAt(pod)}
	}
	slices.SortFunc(pods, func(a, b ended) int { return cmp.Or(b.at.Compare(a.at), cmp.Compare(b.pod.Name, a.pod.Name)) })

	var surplus []*corev1.Pod
	type run struct {
		job   types.UID
		index string
	}
	runs, failures := map[run]bool{}, map[failure]bool{}
	for i, next := range pods {
		pod, how := next.pod, failureOf(next.pod)
		kept := i < keep || !failures[how] || len(pod.Finalizers) > 0 || facts.Protected(pod)
		failures[how] = true
		if owner := kube.OwnerOf(pod); owner != nil && owner.Kind == kube.Jobs.Name {
			// Each index of an Indexed Job has an input, and so a log, of its own.
			of := run{owner.UID, facts.CompletionIndex(pod)}
			kept = kept || !runs[of]
			runs[of] = true
		}
		if !kept {
			surplus = append(surplus, pod)
		}
	}
	return surplus
}

// failingSince returns when a CronJob's unbroken run of failed Jobs began, or zero. Its history
// limit removes old pods while new ones fail, so the pile can be far older than any pod in it.
func failingSince(s *facts.Subject) time.Time {
	var succeeded, first time.Time
	if s.CronJob != nil && s.CronJob.Status.LastSuccessfulTime != nil {
		succeeded = s.CronJob.Status.LastSuccessfulTime.Time
	}
	seen := s.EventsWith("SawCompletedJob")
	for _, event := range seen {
		if !strings.HasSuffix(event.Message, "Failed") {
			succeeded = facts.Latest(succeeded, event.Last)
		}
	}
	for _, event := range seen {
		if event.First.After(succeeded) && (first.IsZero() || event.First.Before(first)) {
			first = event.First
		}
	}
	return first
}

func failureOf(pod *corev1.Pod) failure {
	if container, exit := facts.FirstFailure(pod); exit != nil {
		return failure{container, cmp.Or(pod.Status.Reason, exit.Reason), exit.ExitCode}
	}
	return failure{reason: cmp.Or(pod.Status.Reason, "unknown")}
}

func (f failure) String() string {
	if f.container == "" {
		return fmt.Sprintf("the reason given is %s", f.reason)
	}
	return fmt.Sprintf("container %q ends with exit code %d (%s)", f.container, f.code, f.reason)
}
