package causes_test

import (
	"testing"
	"time"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestSandboxFailing(t *testing.T) {
	const noAddress = `Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "9f2c": ` +
		`plugin type="aws-cni" name="aws-cni" failed (add): add cmd: failed to assign an IP address to container`
	scene := func(age time.Duration) ct.Scene {
		return rt.InJob(ct.Scene{rt.ETL(age), ct.Complaint(rt.ETL(age), "FailedCreatePodSandBox", noAddress)})
	}
	rt.AroundGrace(t, 15*time.Minute, scene, rt.Row{Want: "sandbox-failing: explained"})
	rt.Run(t, []rt.Row{
		{Name: "it shows that an earlier mount failure is over", Want: "sandbox-failing: waiting",
			Given: rt.InJob(rt.NoSecret()).But(rt.SilentFor(2 * time.Minute)).With(ct.Warning(rt.ETL(rt.Long), "FailedCreatePodSandBox", noAddress, time.Minute, 0))},
		{Name: "the pod has since started", Policy: rt.Remedying("sandbox-failing"), Given: scene(rt.Long).But(rt.OnPods(ct.Running("main", 0)))},
	})
}
