package manifests

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	duckv1 "knative.dev/pkg/apis/duck/v1"
)

// Eventing's CRDs accept fields that it does not know. These types have only those
// that a default installation admits: a source's filters, for one, need a feature flag.
type (
	eventingObject[Spec any] struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     Spec              `json:"spec"`
	}
	apiServerSource = eventingObject[struct {
		duckv1.SourceSpec
		Mode               string                `json:"mode"`
		Resources          []metav1.TypeMeta     `json:"resources"`
		ServiceAccountName string                `json:"serviceAccountName"`
		NamespaceSelector  *metav1.LabelSelector `json:"namespaceSelector"`
	}]
	pingSource = eventingObject[struct {
		duckv1.SourceSpec
		Schedule string `json:"schedule"`
	}]
	sinkBinding = eventingObject[struct {
		duckv1.SourceSpec
		Subject duckv1.KReference `json:"subject"`
	}]
	broker = eventingObject[struct {
		Delivery *delivery `json:"delivery"`
	}]
	trigger = eventingObject[struct {
		Broker     string             `json:"broker"`
		Filters    []filter           `json:"filters"`
		Subscriber duckv1.Destination `json:"subscriber"`
		Delivery   *delivery          `json:"delivery"`
	}]
	delivery struct {
		Retry         int    `json:"retry"`
		BackoffPolicy string `json:"backoffPolicy"`
		BackoffDelay  string `json:"backoffDelay"`
		Timeout       string `json:"timeout"`
	}
)

var (
	toService = duckv1.Destination{Ref: &duckv1.KReference{
		APIVersion: "serving.knative.dev/v1", Kind: "Service", Name: "unstick", Namespace: "unstick",
	}}
	toBroker = duckv1.Destination{Ref: &duckv1.KReference{APIVersion: "eventing.knative.dev/v1", Kind: "Broker", Name: "unstick"}}
)

// seconds reads an ISO 8601 duration that is given in seconds.
func seconds(t *testing.T, iso string) time.Duration {
	t.Helper()
	require.Regexp(t, `^PT[0-9.]+S$`, iso)
	duration, err := time.ParseDuration(iso[2:len(iso)-1] + "s")
	require.NoError(t, err)
	return duration
}

func TestMisspeltEventingFieldsAreNoticed(t *testing.T) {
	assert.NoError(t, decodeStrictly([]byte(`{"spec": {"serviceAccountName": "a"}}`), &apiServerSource{}))
	assert.ErrorContains(t, decodeStrictly([]byte(`{"spec": {"serviceaccountName": "a"}}`), &apiServerSource{}), "unknown field")
	assert.ErrorContains(t, decodeStrictly([]byte(`{"spec": {"delivery": {}}}`), &apiServerSource{}), "unknown field")
}

func TestStreamingConnectsANamespaceToTheService(t *testing.T) {
	rendered := render(t, userOverlay(t, "team", "enrol/streaming"))
	for _, resource := range rendered.Resources() {
		assert.Equal(t, "team", resource.GetNamespace(), resource.CurId())
	}

	source := only[apiServerSource](t, rendered, "ApiServerSource").Spec
	assert.Equal(t, "Resource", source.Mode)
	assert.Equal(t, []metav1.TypeMeta{{APIVersion: "v1", Kind: "Pod"}, {APIVersion: "v1", Kind: "Event"}}, source.Resources)
	assert.Equal(t, "unstick-source", source.ServiceAccountName)
	assert.Nil(t, source.NamespaceSelector)
	assert.Equal(t, toBroker, source.Sink)
	assert.Equal(t, toBroker, only[pingSource](t, rendered, "PingSource").Spec.Sink)

	assert.Equal(t, toBroker.Ref.Name, only[broker](t, rendered, "Broker").Metadata.Name)
	for _, trigger := range all[trigger](t, rendered, "Trigger") {
		assert.Equal(t, toBroker.Ref.Name, trigger.Spec.Broker)
		assert.Equal(t, toService, trigger.Spec.Subscriber)
	}
}

func TestSweepOnlyPingsTheServiceWithoutABroker(t *testing.T) {
	rendered := render(t, userOverlay(t, "team", "enrol/sweep-only"))
	assert.Equal(t, toService, only[pingSource](t, rendered, "PingSource").Spec.Sink)
	assert.Empty(t, all[broker](t, rendered, "Broker"))
	assert.Empty(t, all[apiServerSource](t, rendered, "ApiServerSource"))
}

func TestAPingNamesItsNamespace(t *testing.T) {
	// YAML would read the last two as a number and a boolean.
	for _, namespace := range []string{"team", "2024", "true"} {
		for _, profile := range []string{"enrol/sweep-only", "enrol/streaming"} {
			ping := only[pingSource](t, render(t, userOverlay(t, namespace, profile)), "PingSource")
			assert.Equal(t, map[string]string{"namespace": namespace}, ping.Spec.CloudEventOverrides.Extensions)
		}
	}
	for _, overlay := range []string{"cluster-wide", "cluster-wide-sweep-only"} {
		ping := only[pingSource](t, render(t, userOverlay(t, "unstick", overlay)), "PingSource")
		assert.Nil(t, ping.Spec.CloudEventOverrides, overlay)
	}
}

func TestTheClusterWideSourceLeavesOutUnstickItselfAndWhatIsOff(t *testing.T) {
	source := only[apiServerSource](t, render(t, shipped("cluster-wide")), "ApiServerSource")
	selector, err := metav1.LabelSelectorAsSelector(source.Spec.NamespaceSelector)
	require.NoError(t, err)

	const name, mode = "kubernetes.io/metadata.name", "unstick/mode"
	assert.True(t, selector.Matches(labels.Set{name: "team"}))
	assert.True(t, selector.Matches(labels.Set{name: "team", mode: "observe"}))
	assert.False(t, selector.Matches(labels.Set{name: "team", mode: "off"}))
	assert.False(t, selector.Matches(labels.Set{name: "unstick"}))
}

func TestDeliveryWaitsForTheAnswerAndThenGivesUpSoon(t *testing.T) {
	rendered := render(t, shipped("examples/streaming"))
	for _, trigger := range all[trigger](t, rendered, "Trigger") {
		answer, giveUp := 2*time.Second, 40*time.Second
		if passes(t, trigger.Spec.Filters, ping("batch")) {
			answer, giveUp = 20*time.Second, 5*time.Minute
		}
		// A Trigger's delivery replaces the Broker's as a whole.
		spec := cmp.Or(trigger.Spec.Delivery, only[broker](t, rendered, "Broker").Spec.Delivery)
		require.NotNil(t, spec, "the default retries ten times")
		require.Equal(t, "exponential", spec.BackoffPolicy)

		timeout := seconds(t, spec.Timeout)
		longest := timeout
		for retry := range spec.Retry {
			longest += seconds(t, spec.BackoffDelay)<<retry + timeout
		}
		assert.Greater(t, timeout, 2*answer, "%s leaves no time for a cold start", trigger.Metadata.Name)
		assert.Less(t, longest, giveUp, trigger.Metadata.Name)
	}
}

func TestTheSinkIsABrokerThatDoesNotLeadBack(t *testing.T) {
	rendered := render(t, userOverlay(t, "", "cluster-wide", "sink"))
	binding := only[sinkBinding](t, rendered, "SinkBinding")
	binding.Spec.Subject.Namespace = binding.Metadata.Namespace
	assert.Equal(t, *toService.Ref, binding.Spec.Subject)

	sink := binding.Spec.Sink.Ref.Name
	assert.True(t, slices.ContainsFunc(all[broker](t, rendered, "Broker"), func(b broker) bool { return b.Metadata.Name == sink }))
	for _, trigger := range all[trigger](t, rendered, "Trigger") {
		assert.NotEqual(t, sink, trigger.Spec.Broker)
	}
}
