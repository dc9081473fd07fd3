//go:build e2e

package manifests

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

func episodeThatIs(outcome string) fixture {
	const spec = `spec: {workload: job/a, cause: crash-loop, since: "2026-03-02T11:20:00Z"}`
	return fixture{apiVersion: "unstick.dev/v1", kind: "Episode", body: spec + `, status: {outcome: ` + outcome + `}`}
}

// replace sets one field and writes the whole object.
func replace[T string | []any](value T, path ...string) change {
	return func(t *testing.T, objects dynamic.ResourceInterface, name string) error {
		object, err := objects.Get(t.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		require.NoError(t, unstructured.SetNestedField(object.Object, value, path...))
		_, err = objects.Update(t.Context(), object, metav1.UpdateOptions{})
		return err
	}
}

func (l *lab) tryEpisodes(t *testing.T, namespace string) {
	kubectl(t, "wait", "--for=condition=Established", "crd/episodes.unstick.dev")
	open, healed := episodeThatIs("open"), episodeThatIs("healed, reason: Unchanged")
	create := func(f fixture, namespace string) error {
		_, err := f.in(l.unstick, namespace).Create(t.Context(), f.object(t), metav1.CreateOptions{})
		return err
	}
	const metadata, ended = "finalizers or owners", "or how it ended"
	eventually(t, func(c *assert.CollectT) {
		assert.ErrorContains(c, create(open.withMetadata(`finalizers: [example.com/a]`), namespace), metadata)
	})
	l.check(t, create(open.ownedBy("batch/v1", "Job", "a", "a"), namespace), metadata)
	l.check(t, create(open, namespace), allowed)
	l.check(t, create(open, "unstick"), allowed)
	l.check(t, create(open, l.namespace(t, "observe")), byRBAC)
	l.try(t, namespace,
		attempt{"end it", open, replace("healed", "status", "outcome"), allowed},
		attempt{"end one that a user keeps", open.withMetadata(`finalizers: [example.com/a]`), replace("healed", "status", "outcome"), allowed},
		attempt{"invent an outcome", open, replace("fine", "status", "outcome"), "Unsupported value"},
		attempt{"record a delivery", healed, replace("2026-03-02T12:00:00Z", "status", "delivered", "end"), allowed},
		attempt{"change its cause", open, replace("other", "spec", "cause"), ended},
		attempt{"open it again", healed, replace("open", "status", "outcome"), ended},
		attempt{"change how it healed", healed, replace("Edited", "status", "reason"), ended},
		attempt{"add a finalizer", open, replace([]any{"example.com/a"}, "metadata", "finalizers"), metadata},
		attempt{"prune it", healed, remove, allowed},
		attempt{"delete an open one", open, remove, "only an episode that has ended"})

	var sample unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal(read(t, "internal/episode/testdata/v1.yaml"), &sample))
	sample.SetNamespace(namespace)
	stored, err := open.in(l.unstick, namespace).Create(t.Context(), &sample, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	require.NoError(t, err)
	assert.Equal(t, sample.Object["status"], stored.Object["status"])

	kubectl(t, "create", "rolebinding", "viewer", "-n", namespace, "--clusterrole", "view", "--user", "viewer")
	eventually(t, func(c *assert.CollectT) {
		table, _ := run(t, ".", nil, "kubectl", "get", "stuck", "-n", namespace, "--as", "viewer", "-l", "team=data")
		assert.Regexp(c, `cronjob/nightly +volume-source-missing +healed +\w+ +fail-job +held +Secret "db-login" does not exist`, table)
	})
}
