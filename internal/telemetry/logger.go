// Package telemetry tells operators what the pipeline finds and does, in logs and metrics.
package telemetry

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/blendle/zapdriver"
	"github.com/go-logr/zapr"
	"go.opentelemetry.io/otel"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	"knative.dev/pkg/logging"
)

const envLogLevel = "UNSTICK_LOG_LEVEL"

// NewLogger returns a logger that writes JSON lines to out, in the shape of Knative's own.
func NewLogger(env map[string]string, out io.Writer) (*zap.SugaredLogger, error) {
	wanted, err := zapcore.ParseLevel(strings.TrimSpace(env[envLogLevel]))
	if err != nil || wanted > zap.ErrorLevel {
		return nil, fmt.Errorf("%s is %q, and must be debug, info, warn or error", envLogLevel, env[envLogLevel])
	}

	// Knative's core can write only to a path, and it samples, which would drop most lines
	// of a burst of actions. This one has the same encoder and does neither.
	encoding := zapdriver.NewProductionEncoderConfig()
	encoding.EncodeDuration = zapcore.StringDurationEncoder
	// NewLogger remarks on its own making, so the level stays above that until it is done.
	level := zap.NewAtomicLevelAt(zap.ErrorLevel)
	core := zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(zapcore.AddSync(escaper{out})), level)
	logger, _ := logging.NewLogger(`{"disableStacktrace": true}`, "", zap.WrapCore(func(zapcore.Core) zapcore.Core { return core }))
	level.SetLevel(wanted)
	return logger.Named("unstick"), nil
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

// escaper spells out what JSON allows in a string but a terminal obeys or hides: DEL,
// C1 controls and direction marks. The line decodes to the same value as before.
type escaper struct{ out io.Writer }

func (e escaper) Write(line []byte) (int, error) {
	hidden := func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }
	if !bytes.ContainsFunc(line, hidden) {
		return e.out.Write(line)
	}
	var escaped bytes.Buffer
	for _, r := range string(line) {
		if !hidden(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	if _, err := escaped.WriteTo(e.out); err != nil {
		return 0, err
	}
	return len(line), nil
}
