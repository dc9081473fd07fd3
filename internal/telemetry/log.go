// Package telemetry tells operators what the pipeline finds and does, in logs and metrics.
package telemetry

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/blendle/zapdriver"
	"github.com/go-logr/zapr"
	"go.opentelemetry.io/otel"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"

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

const envLogLevel = "UNSTICK_LOG_LEVEL"

// NewLogger returns a logger that writes JSON lines to out, in the shape of Knative's own.
func NewLogger(env map[string]string, out io.Writer) (*zap.SugaredLogger, error) {
	level, err := zapcore.ParseLevel(strings.TrimSpace(env[envLogLevel]))
	if err != nil || level > zap.ErrorLevel {
		return nil, fmt.Errorf("%s is %q, and must be debug, info, warn or error", envLogLevel, env[envLogLevel])
	}

	// Knative's core can write only to a path, and it samples, which would drop most lines
	// of a burst of actions. This one has the same encoder and does neither.
	encoding := zapdriver.NewProductionEncoderConfig()
	encoding.EncodeDuration = zapcore.StringDurationEncoder
	core := zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(zapcore.AddSync(escaper{out})), level)
	return zap.New(core, zap.AddCaller()).Named("unstick").Sugar(), nil
}

// RouteLibraryLogs sends to logger what client-go (through klog) and OpenTelemetry would
// print as plain text. It sets globals: call it once, before either is in use.
func RouteLibraryLogs(logger *zap.SugaredLogger) {
	klog.SetLogger(zapr.NewLogger(logger.Desugar().Named("client-go")))
	metrics := logger.Named("metrics")
	otel.SetLogger(zapr.NewLogger(metrics.Desugar()))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		metrics.Warnw("Could not export metrics", zap.Error(err))
	}))
}

// escaper keeps a line of JSON harmless in a terminal.
type escaper struct{ out io.Writer }

func (e escaper) Write(line []byte) (int, error) {
	_, err := io.WriteString(e.out, text.JSON(string(line)))
	return len(line), err
}
