package telemetry

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	otlp "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/protobuf/proto"

	"github.com/unstick/unstick/internal/finding"
)

func newMetrics(t testing.TB, env map[string]string) *Metrics {
	t.Helper()
	m, err := NewMetrics(t.Context(), env)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close(context.Background())) })
	return m
}

func scraped(t testing.TB) *Metrics {
	return newMetrics(t, map[string]string{envScrapeAddress: "127.0.0.1:0"})
}

// scrape returns the lines that start with prefix.
func scrape(t *testing.T, m *Metrics, prefix string) []string {
	t.Helper()
	resp, err := http.Get("http://" + m.export.scrape.Addr + "/metrics")
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, resp.StatusCode, "%s", body)
	return slices.DeleteFunc(strings.Split(string(body), "\n"), func(line string) bool { return !strings.HasPrefix(line, prefix) })
}

type push struct {
	path string
	data *otlp.ResourceMetrics
}

func collector(t *testing.T) (url string, pushes <-chan push) {
	received := make(chan push, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var data otlp.MetricsData
		if assert.NoError(t, proto.Unmarshal(body, &data)) {
			received <- push{r.URL.Path, data.GetResourceMetrics()[0]}
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, received
}

// exercise makes every metric appear.
func exercise(ctx context.Context, m *Metrics) {
	f := stuck("batch", "nightly", "crash-loop")
	held, refused := f, f
	held.Remedy.Hold(finding.GuardBudget, "spent")
	refused.Remedy.Status = finding.Failed
	_ = m.ObservePolicy(func() bool { return false }) // The tests miss the series if this fails.
	m.Request(ctx, Looked)
	m.Request(ctx, Looked)
	m.Request(ctx, "nightly")
	m.Found(ctx, &f)
	m.Found(ctx, &held)
	m.Acted(ctx, &f, noon)
	m.Acted(ctx, &refused, noon)
	m.Incident(ctx, &finding.Incident{Namespace: "batch", Shared: "image nightly:1"})
	m.Swept(ctx, &finding.Report{Time: noon, Namespaces: []string{"batch"}, Findings: []finding.Finding{f}, Warnings: []string{"no Airflow"}})
	m.Swept(ctx, &finding.Report{Time: noon, Unfinished: true})
	m.Swept(ctx, &finding.Report{Time: noon, Unfinished: true, Errors: []string{"a", "b"}})
}

func TestWhatIsCounted(t *testing.T) {
	m := scraped(t)
	exercise(t.Context(), m)
	assert.ElementsMatch(t, []string{
		`unstick_actions_total{action="fail-job",cause="crash-loop",namespace="batch",status="applied"} 1`,
		`unstick_actions_total{action="fail-job",cause="crash-loop",namespace="batch",status="failed"} 1`,
		`unstick_holds_total{cause="crash-loop",guard="budget",namespace="batch"} 1`,
		`unstick_incidents_total{namespace="batch"} 1`,
		`unstick_policy_valid 0`,
		`unstick_requests_total 1`,
		`unstick_requests_total{outcome="looked"} 2`,
		`unstick_stuck_workloads{cause="crash-loop",namespace="batch"} 1`,
		`unstick_sweep_errors_total 2`,
		`unstick_sweep_timestamp_seconds{namespace="batch"} 1.7723664e+09`,
		`unstick_sweep_warnings_total 1`,
		`unstick_sweeps_total{outcome="complete"} 1`,
		`unstick_sweeps_total{outcome="failed"} 1`,
		`unstick_sweeps_total{outcome="unfinished"} 1`,
		`unstick_time_to_remedy_seconds_count{action="fail-job",cause="crash-loop"} 1`,
		`unstick_time_to_remedy_seconds_sum{action="fail-job",cause="crash-loop"} 420`,
	}, slices.DeleteFunc(scrape(t, m, "unstick"), func(line string) bool { return strings.Contains(line, "_bucket") }))
}

func TestTheGaugeCountsStuckWorkloadsThatHaveNotOptedOut(t *testing.T) {
	first := stuck("batch", "nightly", "crash-loop")
	sibling, held := first, stuck("batch", "held", "crash-loop")
	waiting, ignored := stuck("batch", "young", "crash-loop"), stuck("batch", "ignored", "crash-loop")
	sibling.Name, waiting.State = "nightly-other", finding.Waiting
	held.Remedy.Hold(finding.GuardMode, "observe")
	ignored.Remedy.Hold(finding.GuardOptOut, "asked")

	m := scraped(t)
	m.Swept(t.Context(), &finding.Report{Time: noon, Namespaces: []string{"batch"}, Findings: []finding.Finding{
		first, sibling, held, waiting, ignored, stuck("batch", "nightly", "failed-pile"), stuck("half-read", "nightly", "crash-loop"),
	}})
	assert.Equal(t, []string{
		`unstick_stuck_workloads{cause="crash-loop",namespace="batch"} 2`,
		`unstick_stuck_workloads{cause="failed-pile",namespace="batch"} 1`,
	}, scrape(t, m, "unstick_stuck"))
}

func TestASweepReplacesOnlyTheNamespacesThatItCovers(t *testing.T) {
	m := scraped(t)
	first := &finding.Report{Started: noon, Time: noon, Namespaces: []string{"cured", "off", "unread"}}
	for _, namespace := range first.Namespaces {
		first.Findings = append(first.Findings, stuck(namespace, "nightly", "crash-loop"))
	}
	m.Swept(t.Context(), first)
	m.Swept(t.Context(), &finding.Report{
		Started: noon.Add(time.Hour - time.Second), Time: noon.Add(time.Hour), Namespaces: []string{"cured"}, Skipped: []string{"off"},
	})
	want := []string{
		`unstick_stuck_workloads{cause="crash-loop",namespace="cured"} 0`,
		`unstick_stuck_workloads{cause="crash-loop",namespace="off"} 0`,
		`unstick_stuck_workloads{cause="crash-loop",namespace="unread"} 1`,
	}
	assert.Equal(t, want, scrape(t, m, "unstick_stuck"))
	assert.Equal(t, []string{
		`unstick_sweep_timestamp_seconds{namespace="cured"} 1.77237e+09`,
		`unstick_sweep_timestamp_seconds{namespace="off"} 1.77237e+09`,
		`unstick_sweep_timestamp_seconds{namespace="unread"} 1.7723664e+09`,
	}, scrape(t, m, "unstick_sweep_timestamp"))

	slow := &finding.Report{
		Started: noon.Add(time.Hour - 2*time.Second), Time: noon.Add(time.Hour),
		Namespaces: []string{"cured", "off"}, Findings: first.Findings,
	}
	m.Swept(t.Context(), slow)
	assert.Equal(t, want, scrape(t, m, "unstick_stuck"), "a sweep that began first and ends last changes nothing")

	m.Swept(t.Context(), &finding.Report{Time: noon.Add(time.Hour + time.Second)})
	assert.Equal(t, want[:2], scrape(t, m, "unstick_stuck"), "a namespace is forgotten after an hour")
}

func TestCloseFlushesUnderAnInstanceOfItsOwn(t *testing.T) {
	url, pushes := collector(t)
	instances := map[string]bool{}
	for path, env := range map[string]map[string]string{
		"/otlp/v1/metrics": {envEndpoint: url + "/otlp/"},
		"/exact":           {envEndpoint: url, envMetricsEndpoint: url + "/exact"},
		"/":                {envMetricsEndpoint: url},
	} {
		m := newMetrics(t, env)
		m.Request(t.Context(), Swept)
		require.NoError(t, m.Close(t.Context()))

		require.Len(t, pushes, 1)
		got := <-pushes
		assert.Equal(t, path, got.path)
		assert.Equal(t, int64(1), got.data.GetScopeMetrics()[0].GetMetrics()[0].GetSum().GetDataPoints()[0].GetAsInt())
		for _, attribute := range got.data.GetResource().GetAttributes() {
			if attribute.GetKey() == "service.instance.id" {
				instances[attribute.GetValue().GetStringValue()] = true
			}
		}
	}
	assert.Len(t, instances, 3)
}

func TestCloseReportsAFlushThatFailed(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	m := newMetrics(t, map[string]string{envEndpoint: server.URL})
	m.Request(t.Context(), Swept)
	assert.ErrorContains(t, m.Close(t.Context()), "404")
}

func TestWithoutAnExporterNothingIsKept(t *testing.T) {
	m := newMetrics(t, map[string]string{"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"})
	exercise(t.Context(), m)
	assert.Equal(t, &Metrics{}, m)
}

func TestSettings(t *testing.T) {
	const protocol, metricsProtocol = "OTEL_EXPORTER_OTLP_PROTOCOL", "OTEL_EXPORTER_OTLP_METRICS_PROTOCOL"
	for _, c := range []struct {
		env  map[string]string
		want string
	}{
		{map[string]string{envScrapeAddress: ":9090"}, ""},
		{map[string]string{envScrapeAddress: ":9464", "K_SERVICE": "unstick"}, ""},
		{map[string]string{envScrapeAddress: ":9090", "K_SERVICE": "unstick"}, "port 9090, which Knative Serving reserves"},
		{map[string]string{envScrapeAddress: "[::]:08012", "K_SERVICE": "unstick"}, "port 8012"},
		{map[string]string{envScrapeAddress: ":8080", "K_SERVICE": "unstick", "PORT": "8080"}, "port 8080"},
		{map[string]string{envScrapeAddress: "9464"}, "such as :9464"},
		{map[string]string{envScrapeAddress: ":99999"}, "such as :9464"},
		{map[string]string{envEndpoint: "collector:4318"}, envEndpoint + " must be an http"},
		{map[string]string{envEndpoint: "http://collector", protocol: "grpc"}, "only http/protobuf"},
		{map[string]string{envEndpoint: "http://collector", protocol: "grpc", metricsProtocol: "http/protobuf"}, ""},
	} {
		if _, err := readExportSettings(c.env); c.want == "" {
			assert.NoError(t, err, c.env)
		} else {
			assert.ErrorContains(t, err, c.want, c.env)
		}
	}
}

func TestAPortInUseStopsTheStart(t *testing.T) {
	_, err := NewMetrics(t.Context(), map[string]string{envScrapeAddress: scraped(t).export.scrape.Addr})
	assert.ErrorContains(t, err, envScrapeAddress)
}

func TestTheRulesAndTheManualNameWhatIsExported(t *testing.T) {
	url, pushes := collector(t)
	m := newMetrics(t, map[string]string{envScrapeAddress: "127.0.0.1:0", envEndpoint: url})
	exercise(t.Context(), m)
	var exported, pushed []string
	for _, line := range scrape(t, m, "# TYPE ") {
		exported = append(exported, strings.Fields(line)[2])
	}
	require.NoError(t, m.Close(t.Context()))
	for _, metric := range (<-pushes).data.GetScopeMetrics()[0].GetMetrics() {
		pushed = append(pushed, metric.GetName())
	}

	named := func(path, pattern string) []string {
		data, err := os.ReadFile("../../" + path)
		require.NoError(t, err)
		names := map[string]bool{}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(data), -1) {
			names[match[1]] = true
		}
		require.NotEmpty(t, names, "%s in %s", pattern, path)
		return slices.Collect(maps.Keys(names))
	}
	const (
		manual, rules, ruleTests = "docs/signals.md", "config/alerts/rules.yaml", "config/alerts/rules_test.yaml"
		metric                   = `[^:\w](unstick_\w+)`
	)
	assert.ElementsMatch(t, exported, named(manual, metric))
	assert.ElementsMatch(t, pushed, named(manual, "`(unstick\\.[a-z_.]+)`"))
	assert.Subset(t, exported, named(rules, metric))
	assert.ElementsMatch(t, named(rules, metric), named(ruleTests, metric))
	assert.ElementsMatch(t, named(rules, `record: (\S+)`), named(manual, `(\w+:unstick_\w+:\w+)`))
	assert.ElementsMatch(t, named(rules, `alert: (\w+)`), named(manual, `(Unstick\w+)`))
	assert.ElementsMatch(t, named(rules, `alert: (\w+)`), named(ruleTests, `alertname: (\w+)`))
}

func BenchmarkRequest(b *testing.B) {
	for name, m := range map[string]*Metrics{"off": newMetrics(b, nil), "on": scraped(b)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				m.Request(b.Context(), Irrelevant)
			}
		})
	}
}
