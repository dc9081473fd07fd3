package analyzer

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

// Verdict is a finding together with all that led to it. It is plain data, with no closure and no client.
type Verdict struct {
	// Key is what to evaluate in order to decide again.
	Key       Key
	Subject   *facts.Subject
	Diagnosis *Diagnosis
	Plan      Plan
	// Finding gets its remedy from the guards.
	Finding finding.Finding
	// ApprovedBy is the user who has asked for this very remedy, which no outage or budget then holds.
	ApprovedBy string
}

// Planned reports whether the verdict calls for an action that no guard has stopped.
func (v *Verdict) Planned() bool { return v.Finding.Remedy.Status == finding.Planned }

// Acted reports whether the action has just been applied or has failed, as opposed to found already written.
func (v *Verdict) Acted() bool {
	status := v.Finding.Remedy.Status
	return status == finding.Failed || status == finding.Applied && !v.Plan.Done
}

// Due reports whether the grace has ended.
func (v *Verdict) Due() bool { return !v.Subject.Now.Before(v.Finding.Due) }

// longestMessage bounds text that the cluster supplies.
const longestMessage = 1024

// retryGrace is the longest grace of a pod that replaces one that unstick failed, which has had the whole grace.
const retryGrace = 30 * time.Second

// NewVerdict applies the policy's grace and the clock to a diagnosis. It returns nil if there is nothing to report.
func NewVerdict(s *facts.Subject, d *Diagnosis, plan Plan) *Verdict {
	if s.Settings(d.Cause.Name).Action == policy.Ignore {
		return nil
	}
	grace := s.Grace(d.Cause.Name)
	if d.GraceOverride != nil {
		grace = *d.GraceOverride
	}
	if plan.Retry {
		grace = min(grace, retryGrace)
	}
	grace = max(grace, d.MinGrace)
	since := d.Since
	if since.IsZero() {
		since = s.Now
	}
	stillNormal := d.Cause.ReportAfter > 0 && s.Now.Sub(since) < min(d.Cause.ReportAfter, grace)
	if stillNormal && !d.Overdue && !d.ReportNow && !s.Undated(since) {
		return nil
	}

	v := &Verdict{Key: KeyOf(s.Object), Subject: s, Diagnosis: d, Plan: plan, Finding: describe(s, d, since, grace)}
	v.Finding.Unknown = slices.Concat(s.Unreadable, s.Omitted)
	if s.FromText != "" {
		v.Finding.Unknown, v.Finding.UID = append(v.Finding.Unknown, s.FromText), ""
	}
	if plan.Superseded {
		v.Finding.Fix = "the CronJob's template has changed since, and its next run will use the new one"
	}
	if v.Due() || d.Overdue {
		v.Finding.State = finding.Stuck
	}
	return v
}

func describe(s *facts.Subject, d *Diagnosis, since time.Time, grace time.Duration) finding.Finding {
	since = since.UTC().Truncate(time.Second)
	f := finding.Finding{
		Namespace: s.Namespace(), Kind: s.Ref().Kind, Name: s.Ref().Name, UID: s.Object.GetUID(),
		Owner: s.Top().Ref, Workload: s.Workload(),
		Cause: d.Cause.Name, State: finding.Waiting, Since: since, Due: since.Add(grace),
		Summary: text.Cut(d.Summary, longestMessage), Fix: text.Cut(d.Fix, longestMessage), Commands: d.Commands,
		Evidence: text.Cut(d.Message, longestMessage), Container: d.Container, LostNode: d.LostNode,
		Exits: exits(s, d), Pods: len(s.FailedPods), Remedy: finding.Remedy{Action: finding.None},
	}
	if s.FailedPods == nil {
		f.BlockedRuns = len(s.MissedRuns())
	}
	if f.BlockedRuns > 0 {
		f.Summary += fmt.Sprintf("; this has blocked %s of CronJob %q", text.Count(f.BlockedRuns, "run"), s.CronJob.Name)
	}
	return f
}

// mostExits keeps the evidence small enough for an annotation.
const mostExits = 10

// exits lists how containers ended in the pods that a remedy may remove, once for each distinct way.
func exits(s *facts.Subject, d *Diagnosis) []finding.Exit {
	pods := slices.Clone(d.FinishedPods)
	if s.Pod != nil {
		pods = []*corev1.Pod{s.Pod}
	}
	slices.Reverse(pods)
	pods = append(pods, s.Siblings.All[:min(len(s.Siblings.All), mostExits)]...)
	var list []finding.Exit
	seen := map[finding.Exit]bool{}
	for _, pod := range pods[:min(len(pods), 100*mostExits)] {
		for i, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			c := facts.Container{Status: status}
			ended := c.LastExit()
			if ended == nil || ended.ExitCode < 0 || ended.ExitCode == 0 && i < len(pod.Status.InitContainerStatuses) {
				continue
			}
			exit := finding.Exit{
				Container: status.Name, Code: ended.ExitCode, Reason: ended.Reason,
				Message: text.Cut(ended.Message, longestMessage),
			}
			if !seen[exit] {
				seen[exit] = true
				exit.Pod = pod.Name
				list = append(list, exit)
			}
			if len(list) == mostExits {
				return list
			}
		}
	}
	return list
}
