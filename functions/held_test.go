package functions

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/apiserversource"
	fake "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestASweepThatMeetsAnAttemptLooksOnceMore(t *testing.T) {
	for name, want := range map[string][]string{"it fails": {"patch Job/etl/status FailureTarget"}, "nothing is heard of it": nil} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				scene := stuckJob("etl").But(fake.Each(func(e *corev1.Event) { e.LastTimestamp = fake.Ago(3 * time.Minute) }))
				f, api := liveFunction(t, scene...)
				answerTo(f, binary(t, apiserversource.NewPing(fake.Home, fake.Start)))
				elapse(api, 30*time.Second)
				assert.Empty(t, api.Actions())
				if want != nil {
					fake.Change(api, fake.First[*corev1.Event](scene), func(e *corev1.Event) { e.LastTimestamp = metav1.NewTime(api.Now()) })
				}
				elapse(api, time.Minute)
				assert.ElementsMatch(t, want, api.Actions())

				api.Forget()
				elapse(api, 10*time.Minute)
				assert.Empty(t, api.Calls(), "the rest is left to the next sweep")
			})
		})
	}
}
