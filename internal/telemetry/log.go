// Package telemetry tells operators what the pipeline finds and does, in logs and metrics.
package telemetry

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

// Container runtimes split a line at 16 KiB, and the halves are no longer JSON.
const (
	maxText  = 1024
	maxItem  = 256
	maxItems = 10
)

// Log returns a listener that writes one line for each finding, action, incident and sweep.
// Actions and incidents are warnings, so that a quiet log still has them.
func Log(logger *zap.SugaredLogger) finding.Listener {
	return logListener{logger.Desugar().WithOptions(zap.WithCaller(false))}
}

type logListener struct{ log *zap.Logger }

func (l logListener) Found(_ context.Context, f *finding.Finding) {
	// A replay also tells of findings whose grace has not ended.
	l.log.Info("Workload is "+string(f.State), append(findingFields(f), line("fix", f.Fix), line("evidence", f.Evidence))...)
}

func (l logListener) Acted(_ context.Context, f *finding.Finding, at time.Time) {
	fields := append(findingFields(f), zap.Time("at", at), count("deleted", f.Remedy.Deleted))
	if f.Remedy.Status == finding.Failed {
		l.log.Error("Remedy failed", fields...)
		return
	}
	l.log.Warn("Remedy applied", fields...)
}

func (l logListener) Incident(_ context.Context, i *finding.Incident) {
	l.log.Warn("Workloads share a cause", zap.String("id", i.ID()), line("namespace", i.Namespace),
		line("shared", i.Shared), zap.Time("since", i.Since),
		zap.Int("workloadCount", len(i.Workloads)), lines("workloads", i.Workloads))
}

func (l logListener) Swept(_ context.Context, r *finding.Report) {
	stuck := 0
	for i := range r.Findings {
		if r.Findings[i].State == finding.Stuck {
			stuck++
		}
	}
	level := zap.InfoLevel
	if len(r.Errors)+len(r.Warnings) > 0 {
		level = zap.WarnLevel
	}
	l.log.Log(level, "Sweep ended",
		zap.Int("namespaceCount", len(r.Namespaces)), lines("namespaces", r.Namespaces), count("skipped", len(r.Skipped)),
		zap.Int("judged", r.Judged), zap.Int("stuck", stuck), zap.Int("waiting", len(r.Findings)-stuck),
		count("incidents", len(r.Incidents)), zap.Bool("unfinished", r.Unfinished),
		count("errorCount", len(r.Errors)), lines("errors", r.Errors),
		count("warningCount", len(r.Warnings)), lines("warnings", r.Warnings), lines("unchecked", r.Unchecked))
}

// findingFields leaves out the exits: their messages are the workload's, and may hold secrets.
func findingFields(f *finding.Finding) []zap.Field {
	var target string
	if f.Remedy.Target != nil {
		target = f.Remedy.Target.String()
	}
	return []zap.Field{
		zap.String("id", f.ID()), line("namespace", f.Namespace), line("object", f.Object().String()),
		line("uid", string(f.UID)), line("owner", f.Owner.String()),
		line("cause", string(f.Cause)), zap.Time("since", f.Since), line("summary", f.Summary),
		line("action", string(f.Remedy.Action)), line("target", target), line("status", string(f.Remedy.Status)),
		line("guard", string(f.Remedy.Guard)), line("reason", f.Remedy.Reason),
		line("rule", f.Remedy.Rule), line("release", f.Remedy.Release),
	}
}

// line is a field that stays harmless after jq -r has undone JSON's escapes.
func line(key, value string) zap.Field {
	if value == "" {
		return zap.Skip()
	}
	return zap.String(key, text.Cut(text.Line(value), maxText))
}

func lines(key string, values []string) zap.Field {
	if len(values) == 0 {
		return zap.Skip()
	}
	first := slices.Clone(values[:min(len(values), maxItems)])
	for i, value := range first {
		first[i] = text.Cut(text.Line(value), maxItem)
	}
	return zap.Strings(key, first)
}

func count(key string, n int) zap.Field {
	if n == 0 {
		return zap.Skip()
	}
	return zap.Int(key, n)
}
