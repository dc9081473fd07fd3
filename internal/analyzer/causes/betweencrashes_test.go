package causes_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// upAgain is a Deployment whose pod has crashed 20 times in two hours, each after a minute, and has now been Ready for a time.
func upAgain(ready time.Duration) ct.Scene {
	crashes := ct.Restarted("main", 20, 1, time.Minute, ready+5*time.Minute)
	return ct.Scene{ct.Pod("web-1", 2*time.Hour, rt.Always, crashes, ct.Running("main", ready))}.Under(ct.Deployment("web")...)
}

func TestAPersonSeesACrashLoopThatIsReadyForTheMoment(t *testing.T) {
	for ready, want := range map[time.Duration]string{20 * time.Second: "crash-loop: explained", 10 * time.Minute: ""} {
		for _, pageSize := range []int{0, 1} {
			t.Run(fmt.Sprint(ready, " ", pageSize), func(t *testing.T) {
				env := rt.NewEnv(t, "", upAgain(ready).With(rt.Many(3, rt.Working)...))
				env.SetPageSize(pageSize)
				assert.Empty(t, env.Sweep().Findings, "the function waits for the next crash")

				for kind, name := range map[kube.Kind]string{kube.Pods: "web-1", kube.Deployments: "web"} {
					explanation, err := env.Pipeline().Explain(t.Context(), kind, ct.Home, name)
					require.NoError(t, err)
					assert.Equal(t, want, rt.Verdicts(explanation.Findings), kind.Name)
				}
				env.Options.Consent = true
				assert.Equal(t, want, rt.Verdicts(env.Sweep().Findings))
				assert.Empty(t, env.Changes())
			})
		}
	}
}
