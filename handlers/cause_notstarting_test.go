package handlers_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestNotStarting(t *testing.T) {
	scene := func(age time.Duration) ct.Scene { return inJob(ct.Scene{etl(age)}) }
	aroundGrace(t, 30*time.Minute, scene, row{want: "not-starting: explained"})

	optIn := remedying("not-starting")
	run(t, []row{
		{name: "a policy may ask for the remedy", policy: optIn, given: scene(long), want: "not-starting: fail-job", writes: failsJob("etl")},
		{name: "a new pod", policy: optIn, given: scene(time.Minute)},
		{name: "a slow pull", policy: optIn, given: scene(long).With(ct.Of("main", ct.Normal(etl(long), "Pulling", `Pulling image "`+image+`"`, long))), want: "not-starting: explained", says: "pulling"},
		{name: "a long init container", policy: optIn, given: inJob(ct.Scene{etl(3*time.Hour, ct.Init("download"), ct.Running("download", 3*time.Hour))})},
		{name: "a long init container that has just ended", policy: optIn, given: inJob(ct.Scene{etl(3*time.Hour, ct.Init("download"), ct.Exited("download", 0, time.Second))})},
		{name: "a pod that waited for a node until now", policy: optIn,
			given: scene(long).But(ct.Each(func(p *corev1.Pod) {
				p.Status.StartTime, p.Status.Conditions[3].LastTransitionTime = new(ct.Ago(time.Second)), ct.Ago(time.Second)
			}))},
	})
}
