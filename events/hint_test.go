package events_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/recording"
)

func eventOf(change, data string) *event.Event {
	e := event.New()
	e.SetType("dev.knative.apiserver." + change)
	e.DataEncoded = []byte(data)
	return &e
}

func pod(metadata, status string) string {
	return `{"apiVersion":"v1","kind":"Pod","metadata":{"namespace":"etl","name":"report","creationTimestamp":"2026-12-25T11:35:00Z"` + metadata + `},"status":{` + status + `}}`
}

func job(status string) string {
	return `{"apiVersion":"batch/v1","kind":"Job","metadata":{"namespace":"etl","name":"report","creationTimestamp":"2026-12-25T11:35:00Z"},"status":{` + status + `}}`
}

func warning(name, about string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Event","metadata":{"namespace":"etl","name":%q},"type":"Warning","involvedObject":{%s}}`, name, about)
}

func TestParseSaysWhereToLook(t *testing.T) {
	const (
		aboutPod = `"apiVersion":"v1","kind":"Pod","namespace":"etl","name":"report"`
		running  = `{"state":{"running":{}}}`
	)
	thePod := events.Hint{APIVersion: "v1", Kind: "Pod", Namespace: "etl", Name: "report"}
	theJob := events.Hint{APIVersion: "batch/v1", Kind: "Job", Namespace: "etl", Name: "report"}
	starting := func(hint events.Hint) events.Hint {
		hint.StartingSince = time.Date(2026, 12, 25, 11, 35, 0, 0, time.UTC)
		return hint
	}
	for name, row := range map[string]struct {
		change, data string
		want         events.Hint
	}{
		"a warning":                     {"resource.add", warning("report.1", aboutPod), thePod},
		"a Normal Event":                {"resource.add", strings.Replace(warning("report.1", aboutPod), "Warning", "Normal", 1), events.Hint{}},
		"an expired warning":            {"resource.delete", warning("report.1", aboutPod), events.Hint{}},
		"our own warning":               {"resource.add", warning("unstick.0123456789abcdef0123", aboutPod), events.Hint{}},
		"one of a pod called unstick":   {"resource.add", warning("unstick.18f47c022c44d5ab", aboutPod), thePod},
		"our warning of an incident":    {"resource.add", warning("unstick.0123456789abcdef0123.12", aboutPod), events.Hint{}},
		"one of a pod with such a name": {"resource.add", warning("unstick.0123456789abcdef0123.1847102204405812", aboutPod), thePod},
		"a warning about a Job":         {"resource.update", warning("report.1", `"kind":"Job","name":"report"`), theJob},
		"one about another namespace":   {"resource.add", warning("report.1", strings.Replace(aboutPod, "etl", "kube-system", 1)), thePod},
		"one about a path":              {"resource.add", warning("report.1", `"apiVersion":"v1","kind":"Pod","name":"../secrets/key"`), events.Hint{}},
		"a warning of the newer API": {
			"resource.update", `{"apiVersion":"events.k8s.io/v1","kind":"Event","metadata":{"namespace":"etl","name":"report.1"},"type":"Warning","regarding":{` + aboutPod + `}}`, thePod,
		},

		"a running pod":          {"resource.update", pod("", `"phase":"Running","containerStatuses":[`+running+`]`), events.Hint{}},
		"a finished pod":         {"resource.update", pod("", `"phase":"Failed"`), events.Hint{}},
		"a starting pod":         {"resource.add", pod("", `"phase":"Pending","containerStatuses":[{"state":{"waiting":{"reason":"ContainerCreating"}}}]`), starting(thePod)},
		"a pod that cannot pull": {"resource.update", pod("", `"phase":"Pending","initContainerStatuses":[{"state":{"waiting":{"reason":"ErrImagePull"}}}]`), thePod},
		"an unschedulable pod":   {"resource.update", pod("", `"phase":"Pending","conditions":[{"reason":"Unschedulable"}]`), thePod},
		"a pod that has crashed": {"resource.update", pod("", `"phase":"Running","containerStatuses":[{"restartCount":6,"state":{"terminated":{"exitCode":1}}}]`), thePod},
		"an outliving sidecar":   {"resource.update", pod("", `"phase":"Running","containerStatuses":[{"state":{"terminated":{}}},`+running+`]`), thePod},
		"a deleted bare pod":     {"resource.delete", pod("", `"phase":"Pending"`), events.Hint{}},
		"a deleted pod's owner": {
			"resource.delete", pod(`,"ownerReferences":[{"apiVersion":"example.com/v1","kind":"Database","name":"main"}]`, ""),
			events.Hint{APIVersion: "example.com/v1", Kind: "Database", Namespace: "etl", Name: "main", Bereaved: true},
		},

		"a Job with no ready pod": {"resource.update", job(`"active":1,"ready":0`), starting(theJob)},
		"a Job with one":          {"resource.update", job(`"active":1,"ready":1`), events.Hint{}},
		"a finished Job":          {"resource.update", job(`"conditions":[{"type":"Failed","status":"True"}]`), events.Hint{}},

		"a reference to a pod": {"ref.update", `{` + aboutPod + `}`, thePod},
		"to a deleted one":     {"ref.delete", `{` + aboutPod + `}`, events.Hint{}},
		"to an Event of the newer API": {
			"ref.add", `{"apiVersion":"events.k8s.io/v1","kind":"Event","namespace":"etl","name":"report.1"}`,
			events.Hint{APIVersion: "v1", Kind: "Event", Namespace: "etl", Name: "report.1"},
		},
		"to our Event of an incident": {"ref.add", `{"apiVersion":"v1","kind":"Event","namespace":"etl","name":"unstick.0123456789abcdef0123.1"}`, events.Hint{}},
		"to our own Event":            {"ref.add", `{"apiVersion":"v1","kind":"Event","namespace":"etl","name":"unstick.0123456789abcdef0123"}`, events.Hint{}},

		"another kind, whose fields have other types": {
			"resource.add", `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"w"},"type":{},"status":{"ready":true}}`, events.Hint{},
		},
		"an unknown verb": {"resource.explode", "not JSON", events.Hint{}},
	} {
		t.Run(name, func(t *testing.T) {
			hint, err := events.Parse(eventOf(row.change, row.data))
			require.NoError(t, err)
			assert.Equal(t, row.want, hint)
		})
	}
}

func TestParseRefusesBrokenData(t *testing.T) {
	whole := pod("", `"phase":"Running"`)
	for _, data := range []string{"", "null", "[]", "{}", whole[:len(whole)-1], whole + "x", pod("", `"phase":7`), strings.Repeat(`{"a":`, 1<<20)} {
		_, err := events.Parse(eventOf("resource.add", data))
		assert.ErrorContains(t, err, "the data", "%.40q", data)
	}
}

func TestAPingAsksForASweep(t *testing.T) {
	for _, namespace := range []string{"", "etl"} {
		hint, err := events.Parse(apiserversource.NewPing(namespace, time.Time{}))
		require.NoError(t, err)
		assert.Equal(t, events.Hint{Sweep: true, Namespace: namespace}, hint)
	}
	_, err := events.Parse(apiserversource.NewPing("../etl", time.Time{}))
	assert.ErrorContains(t, err, "not the name of a namespace")
}

func FuzzParse(f *testing.F) {
	file, err := os.Open("testdata/crash-loop.jsonl")
	require.NoError(f, err)
	defer file.Close()
	for recorded, err := range recording.Read(file) {
		require.NoError(f, err)
		request, err := recorded.To(f.Context(), "/")
		require.NoError(f, err)
		e, err := cehttp.NewEventFromHTTPRequest(request)
		require.NoError(f, err)
		f.Add(string(e.Data()), false)
	}
	f.Add(`{"apiVersion":"v1","kind":"Pod","namespace":"etl","name":"report"}`, true)
	f.Fuzz(func(t *testing.T, data string, reference bool) {
		hint, _ := events.Parse(eventOf(map[bool]string{false: "resource.add", true: "ref.add"}[reference], data))
		assert.False(t, hint.Sweep)
		assert.False(t, strings.ContainsAny(hint.Namespace+hint.Name, "/%?# "), "these become part of a URL")
		kind, _ := kube.KindFor(hint.APIVersion, hint.Kind)
		if registry.Kinds().Namespaced(kind) {
			assert.Equal(t, hint.Name == "", hint.Namespace == "", "an empty namespace would mean all of them")
		}
	})
}
