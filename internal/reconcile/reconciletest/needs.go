package reconciletest

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/recording"
)

// checkNeeds fails a row whose findings rest on a kind, a field or an annotation that no Need declares.
func (r Row) checkNeeds(t *testing.T) {
	kinds := registry.Kinds()
	redactor := recording.NewRedactor(kinds)
	redact := func(obj kube.Object) kube.Object {
		// The guards' Lease is in no recording.
		if kube.KindOf(obj) == kube.Leases {
			return obj
		}
		redacted, err := redactor.Redact(obj)
		require.NoError(t, err)
		return redacted
	}
	sweep := func(transform func(kube.Object) kube.Object) []finding.Finding {
		env := NewEnv(t, r.Policy, r.Given)
		env.SetTransform(transform)
		findings := env.Sweep().Findings
		checkReads(t, kinds, env.Calls())
		return findings
	}
	const cure = "the findings change when objects are %s. In the analyzer's Needs(), add to Fields or " +
		"Annotations what it reads of these:\n%s"

	whole := sweep(func(obj kube.Object) kube.Object { return obj })
	require.Equal(t, whole, sweep(kinds.Trim), cure, "trimmed", lostFields(t, r.Given, kinds.Trim))

	replayed, lost := sweep(redact), lostFields(t, r.Given, redact)
	// A recording withholds some messages on purpose. The words may then differ, and the verdict may not.
	if strings.Contains(lost, ".message") || strings.Contains(lost, "Event message") {
		require.Equal(t, Verdicts(whole), Verdicts(replayed), cure, "redacted", lost)
		return
	}
	require.Equal(t, whole, replayed, cure, "redacted", lost)
}

// checkReads passes over what is read for the policy's owners, the mode and the budget.
func checkReads(t *testing.T, kinds *kube.Registry, calls []ct.Call) {
	for _, call := range calls {
		exempt := call.Kind.MetadataOnly || call.Kind == kube.Namespaces || call.Kind == kube.Leases
		if !call.IsWrite() && call.Subresource == "" && !exempt {
			assert.Contains(t, kinds.Need(call.Kind).Verbs, string(call.Verb),
				"%s is not declared. In the analyzer's Needs(), add the kind with this verb", call)
		}
	}
}

// lostFields lists the paths of the scene's fields that a transform removes or changes, one a line.
func lostFields(t *testing.T, scene ct.Scene, transform func(kube.Object) kube.Object) string {
	lost := map[string]bool{}
	for _, obj := range scene {
		before, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj.DeepCopyObject())
		require.NoError(t, err)
		after, err := runtime.DefaultUnstructuredConverter.ToUnstructured(transform(obj.DeepCopyObject().(kube.Object)))
		require.NoError(t, err)
		noteLost(lost, kube.KindOf(obj).Name+" ", before, after)
	}
	return strings.Join(slices.Sorted(maps.Keys(lost)), "\n")
}

func noteLost(lost map[string]bool, path string, before, after any) {
	switch before := before.(type) {
	case map[string]any:
		members, _ := after.(map[string]any)
		for name, member := range before {
			noteLost(lost, path+name+".", member, members[name])
		}
	case []any:
		items, _ := after.([]any)
		for i, item := range before {
			var counterpart any
			if i < len(items) {
				counterpart = items[i]
			}
			noteLost(lost, path, item, counterpart)
		}
	default:
		if before != after {
			lost[strings.TrimSuffix(path, ".")] = true
		}
	}
}
