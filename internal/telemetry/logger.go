package telemetry

import (
	"fmt"
	"io"
	"strings"

	"github.com/blendle/zapdriver"
	"github.com/go-logr/zapr"
	"go.opentelemetry.io/otel"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"

	"github.com/unstick/unstick/internal/text"
)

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
