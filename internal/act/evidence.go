package act

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
	"github.com/unstick/unstick/internal/wellknown"
)

// evidence is the value of the annotation wellknown.Evidence.
type evidence struct {
	At    time.Time      `json:"at"`
	Cause finding.Cause  `json:"cause"`
	Exits []finding.Exit `json:"exits"`
	Logs  []tail         `json:"logs,omitempty"`
}

// tail is the end of one container's log.
type tail struct {
	Pod       string `json:"pod"`
	Container string `json:"container"`
	Text      string `json:"text"`
}

// evidence returns what an action is about to destroy, or nothing if no container has ended.
func (p *Pass) evidence(c *judge.Case, logs []tail) string {
	if len(c.Finding.Exits) == 0 {
		return ""
	}
	// Strings, numbers and a time of this century always marshal.
	saved, _ := json.Marshal(evidence{At: p.client.Now().Truncate(time.Second), Cause: c.Finding.Cause, Exits: c.Finding.Exits, Logs: logs})
	return string(saved)
}

// saveEvidence annotates the highest built-in owner. It goes through the status subresource,
// which takes annotations, so that unstick needs no right to any template.
func (p *Pass) saveEvidence(ctx context.Context, c *judge.Case, logs []tail) error {
	saved, holder := p.evidence(c, logs), evidenceHolder(c)
	if saved == "" || holder == nil {
		return nil
	}
	if err := p.patch(ctx, holder, status, kube.Patch{Annotations: map[string]string{wellknown.Evidence: saved}}); err != nil {
		return fmt.Errorf("save the evidence: %w", err)
	}
	return nil
}

// evidenceHolder returns nil if there is no such owner. The action's Event then holds the exit codes.
func evidenceHolder(c *judge.Case) kube.Object {
	holders := []kube.Kind{kube.Jobs, kube.CronJobs, kube.ReplicaSets, kube.Deployments, kube.StatefulSets}
	for _, obj := range slices.Backward(slices.Collect(c.Subject.Chain())) {
		if slices.Contains(holders, kube.KindOf(obj)) {
			return obj
		}
	}
	return nil
}

// logTails reads the logs that an action is about to destroy, if the policy has opted in.
// A log that cannot be read holds nothing back.
func (p *Pass) logTails(ctx context.Context, c *judge.Case) []tail {
	const mostLogs, longest = 3, 4 << 10
	lines := c.Subject.Policy.Evidence.LogLines
	if lines == 0 || c.Plan.Action == finding.FailPod || c.Plan.Action == finding.PatchTemplate || evidenceHolder(c) == nil {
		return nil
	}
	var logs []tail
	for _, exit := range c.Finding.Exits[:min(len(c.Finding.Exits), mostLogs)] {
		log, err := p.client.Logs(ctx, c.Finding.Namespace, exit.Pod, exit.Container, false, lines)
		if err != nil {
			logging.FromContext(ctx).Warnw("Could not save a log", "namespace", c.Finding.Namespace, "error", text.Line(err.Error()))
			continue
		}
		logs = append(logs, tail{Pod: exit.Pod, Container: exit.Container, Text: log[max(len(log)-longest, 0):]})
	}
	return logs
}
