package handlers_test

import (
	"testing"
	"time"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestSandboxFailing(t *testing.T) {
	const noAddress = `Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "9f2c": ` +
		`plugin type="aws-cni" name="aws-cni" failed (add): add cmd: failed to assign an IP address to container`
	scene := func(age time.Duration) ct.Scene {
		return inJob(ct.Scene{etl(age), ct.Complaint(etl(age), "FailedCreatePodSandBox", noAddress)})
	}
	aroundGrace(t, 15*time.Minute, scene, row{want: "sandbox-failing: explained"})
	run(t, []row{
		{name: "it shows that an earlier mount failure is over", want: "sandbox-failing: waiting",
			given: inJob(noSecret()).But(silentFor(2 * time.Minute)).With(ct.Warning(etl(long), "FailedCreatePodSandBox", noAddress, time.Minute, 0))},
		{name: "the pod has since started", policy: remedying("sandbox-failing"), given: scene(long).But(onPods(ct.Running("main", 0)))},
	})
}
