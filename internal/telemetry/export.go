package telemetry

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/unstick/unstick/internal/httpclient"
)

const (
	envEndpoint        = "OTEL_EXPORTER_OTLP_ENDPOINT"
	envMetricsEndpoint = "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT"
	envScrapeAddress   = "UNSTICK_METRICS_ADDRESS"

	// maxSeries, for each metric, is enough for thousands of namespaces. The SDK's default is not.
	maxSeries = 20_000
	// pushTimeout keeps a dead collector from using up the time that a pod has to stop.
	pushTimeout = 10 * time.Second
)

// servingPorts belong to the sidecar that Knative Serving puts in the pod.
var servingPorts = []uint64{8008, 8012, 8013, 8022, 8112, 9090, 9091}

type exportSettings struct{ service, pushURL, scrapeAddress string }

func readExportSettings(env map[string]string) (exportSettings, error) {
	pushURL, pushErr := readPushURL(env)
	return exportSettings{
		service:       cmp.Or(env["OTEL_SERVICE_NAME"], "unstick"),
		pushURL:       pushURL,
		scrapeAddress: env[envScrapeAddress],
	}, errors.Join(pushErr, checkScrapeAddress(env))
}

// readPushURL checks what the exporter would not: given a bad URL, it sends to localhost.
func readPushURL(env map[string]string) (string, error) {
	name := envMetricsEndpoint
	if env[name] == "" {
		name = envEndpoint
	}
	if env[name] == "" {
		return "", nil
	}
	u, ok := httpclient.ParseURL(strings.TrimSpace(env[name]))
	if !ok {
		return "", fmt.Errorf("%s must be an http or https URL, such as http://collector:4318", name)
	}
	for _, name := range []string{"OTEL_EXPORTER_OTLP_METRICS_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL"} {
		if env[name] == "http/protobuf" {
			break
		} else if env[name] != "" {
			return "", fmt.Errorf("%s is %q, and only http/protobuf is supported", name, env[name])
		}
	}
	if name == envEndpoint {
		return u.JoinPath("v1/metrics").String(), nil
	}
	u.Path = cmp.Or(u.Path, "/")
	return u.String(), nil
}

func checkScrapeAddress(env map[string]string) error {
	address := env[envScrapeAddress]
	if address == "" {
		return nil
	}
	_, digits, splitErr := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(digits, 10, 16)
	if splitErr != nil || portErr != nil {
		return fmt.Errorf("%s is %q, and must be an address such as :9464", envScrapeAddress, address)
	}
	if env["K_SERVICE"] != "" && (slices.Contains(servingPorts, port) || strconv.FormatUint(port, 10) == env["PORT"]) {
		return fmt.Errorf("%s has port %d, which Knative Serving reserves: use another, such as :9464", envScrapeAddress, port)
	}
	return nil
}

// export carries metrics out of the process, by push, by scrape or both.
type export struct {
	provider *sdk.MeterProvider
	scrape   *http.Server
	stopOnce sync.Once
}

func startExport(ctx context.Context, settings exportSettings) (*export, error) {
	e := &export{}
	options := []sdk.Option{
		sdk.WithCardinalityLimit(maxSeries),
		// Every process counts from zero. Were two to share a series, one action by each
		// would read as 1 and then 1 again, and the second would be invisible.
		sdk.WithResource(resource.NewSchemaless(
			attribute.String("service.name", settings.service),
			attribute.String("service.instance.id", rand.Text()))),
	}
	if settings.scrapeAddress != "" {
		reader, err := e.serve(ctx, settings.scrapeAddress)
		if err != nil {
			return nil, fmt.Errorf("serve metrics at %s: %w", envScrapeAddress, err)
		}
		options = append(options, sdk.WithReader(reader))
	}
	if settings.pushURL != "" {
		// The exporter reads headers, certificates and compression from the process's environment.
		exporter, err := otlpmetrichttp.New(ctx, otlpmetrichttp.WithEndpointURL(settings.pushURL),
			otlpmetrichttp.WithRetry(otlpmetrichttp.RetryConfig{
				Enabled: true, InitialInterval: 250 * time.Millisecond, MaxInterval: time.Second, MaxElapsedTime: pushTimeout / 2,
			}))
		if err != nil {
			return nil, errors.Join(fmt.Errorf("push metrics: %w", err), e.stopServing())
		}
		options = append(options, sdk.WithReader(sdk.NewPeriodicReader(exporter, sdk.WithTimeout(pushTimeout))))
	}
	e.provider = sdk.NewMeterProvider(options...)
	return e, nil
}

func (e *export) serve(ctx context.Context, address string) (sdk.Reader, error) {
	registry := prometheus.NewRegistry()
	reader, err := otelprometheus.New(otelprometheus.WithRegisterer(registry),
		otelprometheus.WithoutScopeInfo(), otelprometheus.WithoutTargetInfo())
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	// A compressor takes more memory than these few lines.
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true, MaxRequestsInFlight: 4}))
	e.scrape = &http.Server{
		Addr: listener.Addr().String(), Handler: routes,
		ReadTimeout: 5 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	go func() {
		if err := e.scrape.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			otel.Handle(err)
		}
	}()
	return reader, nil
}

func (e *export) stop(ctx context.Context) (err error) {
	e.stopOnce.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, pushTimeout)
		defer cancel()
		if err = errors.Join(e.stopServing(), e.provider.Shutdown(ctx)); err != nil {
			err = fmt.Errorf("flush metrics: %w", err)
		}
	})
	return err
}

func (e *export) stopServing() error {
	if e.scrape == nil {
		return nil
	}
	return e.scrape.Close()
}
