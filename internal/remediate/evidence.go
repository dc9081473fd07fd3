package remediate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
	"github.com/unstick/unstick/internal/wellknown"
)

// evidence is the value of the annotation wellknown.Evidence.
type evidence struct {
	At    time.Time      `json:"at"`
	Cause finding.Cause  `json:"cause"`
	Exits []finding.Exit `json:"exits"`
	Logs  []LogTail      `json:"logs,omitempty"`
	// LastRemedy is kept on a CronJob, whose history limit soon removes the Job that names the cause.
	LastRemedy wellknown.LastRemedy `json:"lastRemedy,omitzero"`
}

// LogTail is the end of one container's log.
type LogTail struct {
	Pod       string `json:"pod"`
	Container string `json:"container"`
	Text      string `json:"text"`
}

// evidence returns what an action is about to destroy, or nothing if no container has ended and there is no remedy to keep.
func (r *Remediator) evidence(v *analyzer.Verdict, logs []LogTail, last wellknown.LastRemedy) string {
	if len(v.Finding.Exits) == 0 && last.Cause == "" {
		return ""
	}
	// Strings, numbers and a time of this century always marshal.
	saved, _ := json.Marshal(evidence{
		At: r.client.Now().Truncate(time.Second), Cause: v.Finding.Cause,
		Exits: append([]finding.Exit{}, v.Finding.Exits...), Logs: logs, LastRemedy: last,
	})
	return string(saved)
}

func lastRemedyOf(obj kube.Object) wellknown.LastRemedy {
	return wellknown.ReadLastRemedy(obj.GetAnnotations()[wellknown.Evidence])
}

// saveCause leaves the cause on the CronJob before one of its runs is ended.
// Of many runs that are ended together, the first stands for all.
func (r *Remediator) saveCause(ctx context.Context, v *analyzer.Verdict, logs []LogTail) error {
	s, f, now := v.Subject, &v.Finding, r.client.Now().Truncate(time.Second)
	endsRun := slices.Contains([]finding.Action{finding.FailJob, finding.FailPod, finding.CompleteJob}, v.Plan.Action)
	if !endsRun || s.CronJob == nil || s.Job == nil {
		return nil
	}
	if last := lastRemedyOf(s.CronJob); last.Cause == f.Cause && now.Sub(last.At) < time.Minute {
		return nil
	}
	last := wellknown.LastRemedy{At: now, Job: s.Job.Name, Action: v.Plan.Action, Cause: f.Cause, Summary: f.Summary}
	return r.annotate(ctx, s.CronJob, r.evidence(v, logs, last))
}

// saveEvidence annotates the highest built-in owner. It goes through the status subresource,
// which takes annotations, so that unstick needs no right to any template.
func (r *Remediator) saveEvidence(ctx context.Context, v *analyzer.Verdict, logs []LogTail) error {
	holder := evidenceHolder(v)
	if holder == nil || len(v.Finding.Exits) == 0 {
		return nil
	}
	return r.annotate(ctx, holder, r.evidence(v, logs, lastRemedyOf(holder)))
}

func (r *Remediator) annotate(ctx context.Context, holder kube.Object, saved string) error {
	if err := r.apply(ctx, holder, status, kube.Patch{Annotations: map[string]string{wellknown.Evidence: saved}}); err != nil {
		return fmt.Errorf("save the evidence: %w", err)
	}
	return nil
}

// evidenceHolder returns nil if there is no such owner. The action's Event then holds the exit codes.
func evidenceHolder(v *analyzer.Verdict) kube.Object {
	holders := []kube.Kind{kube.Jobs, kube.CronJobs, kube.ReplicaSets, kube.Deployments, kube.StatefulSets}
	for _, obj := range slices.Backward(slices.Collect(v.Subject.Chain())) {
		if slices.Contains(holders, kube.KindOf(obj)) {
			return obj
		}
	}
	return nil
}

// ReadLogs reads the logs that an action is about to destroy, if the policy has opted in.
// A log that cannot be read holds nothing back.
func (r *Remediator) ReadLogs(ctx context.Context, v *analyzer.Verdict) []LogTail {
	const mostLogs, longest = 3, 4 << 10
	lines := v.Subject.Policy.Evidence.LogLines
	if lines == 0 || v.Plan.Action == finding.FailPod || v.Plan.Action == finding.PatchTemplate || evidenceHolder(v) == nil {
		return nil
	}
	var logs []LogTail
	for _, exit := range v.Finding.Exits[:min(len(v.Finding.Exits), mostLogs)] {
		log, err := r.client.Logs(ctx, v.Finding.Namespace, exit.Pod, exit.Container, false, lines)
		if err != nil {
			logging.FromContext(ctx).Warnw("Could not save a log", "namespace", v.Finding.Namespace, "error", text.Line(err.Error()))
			continue
		}
		logs = append(logs, LogTail{Pod: exit.Pod, Container: exit.Container, Text: log[max(len(log)-longest, 0):]})
	}
	return logs
}
