package reconcile_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestAnEventAboutItselfIsReadOnceHoweverItSpellsItsKind(t *testing.T) {
	for _, kind := range []string{"Event", "event", "EVENT"} {
		t.Run(kind, func(t *testing.T) {
			warning := ct.First[*corev1.Event](rt.NoSecret())
			warning.InvolvedObject.Kind, warning.InvolvedObject.Name = kind, warning.Name
			env := rt.NewEnv(t, "", ct.Scene{warning})
			reads := 0
			env.Before(func(ct.Call) error {
				reads++
				if reads > 10 {
					return errors.New("there is no end")
				}
				return nil
			})
			assert.Empty(t, env.Reconcile(warning).Errors)
			assert.Equal(t, 1, reads)
		})
	}
}
