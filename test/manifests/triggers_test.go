package manifests

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// attributes is all of a CloudEvent that a Trigger can see.
type attributes map[string]string

// filter is an entry of a Trigger's filters, in the dialects that the manifests use.
type filter struct {
	Exact  attributes `json:"exact"`
	Prefix attributes `json:"prefix"`
	Any    []filter   `json:"any"`
	Not    *filter    `json:"not"`
}

func (f filter) matches(t *testing.T, event attributes) bool {
	require.Equal(t, 1, len(f.Exact)+len(f.Prefix)+min(len(f.Any), 1)+btoi(f.Not != nil), "one dialect and one attribute an entry")
	for name, value := range f.Exact {
		return event[name] == value
	}
	for name, value := range f.Prefix {
		return strings.HasPrefix(event[name], value)
	}
	if f.Not != nil {
		return !f.Not.matches(t, event)
	}
	return slices.ContainsFunc(f.Any, func(f filter) bool { return f.matches(t, event) })
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

func passes(t *testing.T, filters []filter, event attributes) bool {
	return !slices.ContainsFunc(filters, func(f filter) bool { return !f.matches(t, event) })
}

// deliveries counts how often the function would get an event.
func deliveries(t *testing.T, triggers []trigger, event attributes) (count int) {
	for _, trigger := range triggers {
		count += btoi(passes(t, trigger.Spec.Filters, event))
	}
	return count
}

func ping(namespace string) attributes {
	return attributes{
		"type":      "dev.knative.sources.ping",
		"source":    "/apis/v1/namespaces/" + namespace + "/pingsources/unstick",
		"namespace": namespace,
	}
}

// recorded returns those requests of a recording that are about what the source watches.
func recorded(t *testing.T, name string, source apiServerSource) []attributes {
	t.Helper()
	file, err := gzip.NewReader(bytes.NewReader(read(t, "events/testdata/"+name)))
	require.NoError(t, err)
	var events []attributes
	for decoder := json.NewDecoder(file); decoder.More(); {
		var request struct{ Headers map[string]string }
		require.NoError(t, decoder.Decode(&request))
		event := attributes{}
		for header, value := range request.Headers {
			if name, ok := strings.CutPrefix(strings.ToLower(header), "ce-"); ok {
				event[name] = value
			}
		}
		if slices.Contains(source.Spec.Resources, metav1.TypeMeta{APIVersion: event["apiversion"], Kind: event["kind"]}) {
			events = append(events, event)
		}
	}
	require.NotEmpty(t, events)
	return events
}

func TestTriggersPassEachNeededEventOnce(t *testing.T) {
	for overlay, wantsPodDeletions := range map[string]bool{
		"examples/streaming":    false,
		"cluster-wide":          false,
		"examples/foundationdb": true,
	} {
		t.Run(overlay, func(t *testing.T) {
			rendered := render(t, shipped(overlay))
			triggers, source := all[trigger](t, rendered, "Trigger"), only[apiServerSource](t, rendered, "ApiServerSource")
			want := map[string]int{
				"Pod add": 1, "Pod update": 1, "Pod delete": btoi(wantsPodDeletions),
				"Event add": 1, "Event update": 0, "Event delete": 0,
			}
			events := slices.Concat(recorded(t, "wire-resource.jsonl.gz", source), recorded(t, "stream.jsonl.gz", source))
			// The recordings end before an Event expires.
			events = append(events, attributes{"kind": "Event", "type": "dev.knative.apiserver.resource.delete", "name": "a.1"})
			seen := map[string]int{}
			for _, event := range events {
				change := event["kind"] + " " + strings.TrimPrefix(event["type"], "dev.knative.apiserver.resource.")
				seen[change] = deliveries(t, triggers, event)
				require.Equal(t, want[change], seen[change], event)
			}
			assert.Equal(t, want, seen)
			assert.Equal(t, 1, deliveries(t, triggers, ping("team")))
		})
	}
}

func TestTriggersPassNoneOfUnsticksOwnEvents(t *testing.T) {
	rendered := render(t, shipped("examples/foundationdb"))
	triggers := all[trigger](t, rendered, "Trigger")
	events := recorded(t, "wire-resource.jsonl.gz", only[apiServerSource](t, rendered, "ApiServerSource"))

	for _, name := range []string{"finding", "action", "incident", "sweep"} {
		// Even with the extensions that a passing event has.
		for _, event := range append(events, ping("team")) {
			own := maps.Clone(event)
			own["type"], own["source"] = "dev.unstick."+name+".v1", "/unstick"
			require.Zero(t, deliveries(t, triggers, own), own)
		}
	}

	event := attributes{"kind": "Event", "type": "dev.knative.apiserver.resource.add", "name": "unstick.0123456789abcdef0123"}
	assert.Zero(t, deliveries(t, triggers, event))
	event["name"] = "unstick-report.0123456789abcdef"
	assert.Equal(t, 1, deliveries(t, triggers, event), "an Event about a pod with a similar name")
}
