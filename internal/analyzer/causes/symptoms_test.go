package causes_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/report"
)

const probeRefused = `Readiness probe failed: dial tcp 192.0.2.7:8080: connect: connection refused`

func tcpProbe(port int32) *corev1.Probe {
	return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}}}
}

// neverReady is a pod that has run, and failed its readiness probe, for all of its life.
func neverReady(name string, age time.Duration, changes ...ct.PodChange) ct.Scene {
	pod := ct.Pod(name, age, rt.Always, ct.Running("main", age), func(pod *corev1.Pod) {
		pod.Spec.Containers[0].ReadinessProbe, pod.Status.ContainerStatuses[0].Ready = tcpProbe(8080), false
	})
	ct.Update(pod, changes...)
	return ct.Scene{pod, ct.Of("main", ct.Complaint(pod, "Unhealthy", probeRefused))}
}

func TestProbeFailing(t *testing.T) {
	scene := func(age time.Duration) ct.Scene { return neverReady("web", age) }
	rt.AroundGrace(t, 10*time.Minute, scene, rt.Row{Want: "probe-failing: explained", Says: "readiness probe (TCP port 8080): dial tcp"})

	starting := func(periods int32) ct.Scene {
		return neverReady("web", rt.Long, func(pod *corev1.Pod) {
			pod.Spec.Containers[0].StartupProbe = &corev1.Probe{PeriodSeconds: 60, FailureThreshold: periods}
			pod.Status.ContainerStatuses[0].Started = new(false)
		}).Without(kube.Events)
	}
	killed := func(restarts, code int32) ct.Scene {
		looping := ct.CrashLoop(ct.Pod("web", rt.Long, rt.Always), "main", code).But(rt.OnPods(ct.Restarted("main", restarts, code, time.Second, 0)))
		return looping.With(ct.Of("main", ct.Complaint(looping[0], "Unhealthy", "Liveness probe failed: HTTP probe failed with statuscode: 404")))
	}
	restarted := func(unready time.Duration) ct.Scene {
		return starting(60).But(ct.Each(func(pod *corev1.Pod) {
			status := &pod.Status.ContainerStatuses[0]
			status.RestartCount, status.State.Running.StartedAt = 1, ct.Ago(15*time.Minute)
			status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 255, StartedAt: ct.Ago(rt.Long), FinishedAt: ct.Ago(16 * time.Minute)}
			pod.Status.Conditions[2].LastTransitionTime = ct.Ago(unready)
		}))
	}
	rt.Run(t, []rt.Row{
		{Name: "a slow start after a reboot", Given: restarted(16 * time.Minute)},
		{Name: "a second start that follows no good run", Given: restarted(rt.Long), Want: "probe-failing: explained"},
		{Name: "an ordinary start", Given: scene(30 * time.Second)},
		{Name: "within its initial delay", Given: neverReady("web", rt.Long, ct.Spec("main", func(c *corev1.Container) { c.ReadinessProbe.InitialDelaySeconds = 3600 }))},
		{Name: "within what its startup probe allows", Given: starting(60)},
		{Name: "beyond that", Given: starting(10), Want: "probe-failing: explained", Says: "startup probe"},
		{Name: "its liveness probe restarts it", Given: killed(2, 143), Want: "probe-failing: explained", Says: "liveness probe: HTTP probe failed with statuscode: 404"},
		{Name: "often enough for a crash loop", Given: killed(8, 143), Want: "crash-loop: explained", Says: "a path that exists"},
		{Name: "a probe stopped an earlier run", Want: "crash-loop: explained", Says: "read the container's log",
			Given: killed(8, 1).With(ct.Of("main", ct.Normal(killed(8, 1)[0], "Killing", "Container main failed liveness probe, will be restarted", 30*time.Minute)))},
		{Name: "the program died first", Given: killed(8, 1), Want: "crash-loop: explained", Says: "read the container's log"},
	})
}

func TestAnOldPodThatNeverBecomesReady(t *testing.T) {
	const explained = "rollout-blocked: explained"
	edited := func(edit func(*corev1.Container), changes ...ct.PodChange) ct.Scene {
		set := ct.StatefulSet("db", 1)
		set.Status.UpdateRevision = "db-new"
		return neverReady("db-0", rt.Long, changes...).Under(set).But(ct.Each(func(set *appsv1.StatefulSet) {
			edit(&set.Spec.Template.Spec.Containers[0])
		}))
	}
	newImage := func(c *corev1.Container) { c.Image = "reg.example.com/shop/main:2" }
	deleted := []string{rt.Reserve, "delete Pod/db-0"}
	wasReady := ct.Each(func(pod *corev1.Pod) { pod.Status.Conditions[2].LastTransitionTime = ct.Ago(20 * time.Minute) })
	withData := func(revision string, setAge time.Duration, replicas int32) ct.Scene {
		return edited(newImage).But(ct.Each(func(pod *corev1.Pod) {
			claim := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "data", VolumeSource: claim})
			pod.Labels[appsv1.StatefulSetRevisionLabel] = revision
		}), ct.Each(func(set *appsv1.StatefulSet) {
			set.CreationTimestamp, set.Spec.Replicas, set.Status.ReadyReplicas = ct.Ago(setAge), &replicas, 0
		}))
	}
	answers := func(answer string) ct.Scene {
		return edited(newImage).But(ct.Each(func(e *corev1.Event) { e.Message = "Readiness probe failed: " + answer }))
	}
	behindKuma := ct.Spec("main", func(c *corev1.Container) {
		c.ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/tcp/8080"}}}
	})
	rt.Run(t, []rt.Row{
		{Name: "it was made again over old data", Given: withData("db-old", 24*time.Hour, 1), Want: explained, Says: "data on its claim"},
		{Name: "the rollout has passed a pod of its revision", Given: withData("db-bad", 24*time.Hour, 2), Want: explained, Says: "data on its claim"},
		{Name: "it is the set's first pod", Given: withData("db-old", rt.Long, 1), Want: "rollout-blocked: delete-pod", Writes: deleted, Followed: true},
		{Name: "it is its revision's first pod", Given: withData("db-bad", 24*time.Hour, 1), Want: "rollout-blocked: delete-pod", Writes: deleted, Followed: true},
		{Name: "a new image", Given: edited(newImage), Want: "rollout-blocked: delete-pod", Writes: deleted, Followed: true},
		{Name: "a corrected probe", Given: edited(func(c *corev1.Container) { c.ReadinessProbe = tcpProbe(5432) }), Want: "rollout-blocked: delete-pod", Writes: deleted, Followed: true},
		{Name: "nothing that matters has changed", Given: edited(func(*corev1.Container) {}), Want: explained, Says: "the same image"},
		{Name: "admission put a mirror before its image", Given: edited(func(c *corev1.Container) { c.Image = "shop/main:1" }), Want: explained},
		{Name: "it was Ready before", Given: edited(newImage).But(wasReady), Want: explained, Says: "may be recovering"},
		{Name: "no probe is seen to fail", Given: edited(newImage).Without(kube.Events), Want: explained},
		{Name: "none has failed since the grace", Given: edited(newImage).But(rt.SilentFor(38 * time.Minute)), Want: "rollout-blocked: delete-pod held by unconfirmed"},
		{Name: "the template is the pod's own", Given: neverReady("db-0", rt.Long).Under(ct.StatefulSet("db", 1)), Want: "probe-failing: explained"},
	})

	// A recording has neither a probe's path nor its answer, so these are no rows.
	for name, given := range map[string]ct.Scene{
		"it is loading its data":         answers("LOADING Redis is loading the dataset in memory"),
		"it replays its log":             answers("/var/run/postgresql:5432 - rejecting connections"),
		"a mesh has rewritten its probe": edited(func(c *corev1.Container) { c.ReadinessProbe = tcpProbe(8080) }, behindKuma),
	} {
		assert.Equal(t, explained, rt.Verdicts(rt.NewEnv(t, "", given).Sweep().Findings), name)
	}

	options := func(value string) func(*corev1.Container) {
		return func(c *corev1.Container) { c.Env = []corev1.EnvVar{{Name: "JAVA_TOOL_OPTIONS", Value: value}} }
	}
	for running, want := range map[string]string{"-Xmx1g -javaagent:/agent.jar": explained, "-Xmx1gb": "rollout-blocked: delete-pod"} {
		given := edited(options("-Xmx1g"), ct.Spec("main", options(running)))
		assert.Equal(t, want, rt.Verdicts(rt.NewEnv(t, "", given).Sweep().Findings), running)
	}

	// A recording has no environment, so this is no row.
	host := []corev1.EnvVar{{Name: "HOST", Value: "db"}}
	for want, given := range map[string]ct.Scene{
		"rollout-blocked: delete-pod": edited(func(c *corev1.Container) { c.Env = host }),
		explained:                     edited(func(c *corev1.Container) { c.Env = host[:1] }, ct.Spec("main", func(c *corev1.Container) { c.Env = slices.Concat(host, []corev1.EnvVar{{Name: "INJECTED"}}) })),
	} {
		assert.Equal(t, want, rt.Verdicts(rt.NewEnv(t, "", given).Sweep().Findings))
	}
}

func TestAPodThatDoesNotEnd(t *testing.T) {
	const want = "not-ending: explained"
	namesMain := ct.Annotation("kubectl.kubernetes.io/default-container", "main")
	scene := func(age time.Duration) ct.Scene { return rt.InJob(rt.Outlived(0, age, "metrics", namesMain)) }
	rt.AroundGrace(t, 30*time.Minute, scene, rt.Row{Want: want, Says: `"metrics" keeps the pod running`})
	initialising := func(age time.Duration) ct.Scene {
		return rt.InJob(ct.Scene{rt.ETL(age, ct.Init("restore"), ct.Running("restore", age))})
	}
	retrying := func(restarts int32) ct.Scene {
		return initialising(5 * time.Hour).But(ct.Each(func(pod *corev1.Pod) {
			status := &pod.Status.InitContainerStatuses[0]
			status.RestartCount, status.State.Running.StartedAt = restarts, ct.Ago(8*time.Minute)
			status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, StartedAt: ct.Ago(30 * time.Minute), FinishedAt: ct.Ago(9 * time.Minute)}
		}))
	}
	rt.Run(t, []rt.Row{
		{Name: "an init container fails slowly, again and again", Given: retrying(14), Want: "init-running: explained", Says: "restarted 14 times"},
		{Name: "or has failed once", Given: retrying(1)},
		{Name: "what runs on is named like a sidecar", Given: rt.InJob(rt.Outlived(0, rt.Long, "datadog-agent")), Want: want},
		{Name: "what runs on may be the work", Given: rt.InJob(rt.Outlived(0, rt.Long, "backup"))},
		{Name: "Argo's wait hangs", Given: rt.Outlived(0, rt.Long, "wait").Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl")), Want: want, Says: "Workflow's controller"},
		{Name: "Tekton's next step works", Given: rt.Outlived(0, rt.Long, "step-build").Under(ct.Custom("tekton.dev/v1", "TaskRun", "etl"))},
		{Name: "an init container has run for an hour", Given: initialising(time.Hour), Want: "init-running: explained"},
		{Name: "or a little less", Given: initialising(time.Hour - time.Second)},
	})
}

func TestAPodThatHasRunBeforeIsOnlyExplained(t *testing.T) {
	rebooted := func(failed time.Duration) ct.Scene {
		given := rt.NoSecret(rt.OnFailure).But(rt.OnPods(ct.Exited("main", 255, 20*time.Minute)), rt.SilentFor(failed))
		return rt.InJob(given.But(ct.Each(func(pod *corev1.Pod) { pod.Status.Conditions[0].Status = corev1.ConditionFalse })))
	}
	gated := rt.Working("web").But(ct.Each(func(pod *corev1.Pod) {
		pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/healthy"}}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}, {Type: corev1.ContainersReady, Status: corev1.ConditionTrue}}
	}))
	rt.Run(t, []rt.Row{
		{Name: "its Secret has gone by the reboot", Given: rebooted(0), Want: "volume-source-missing: explained", Says: `Secret "db-login"`},
		{Name: "the complaint is from before it ran", Given: rebooted(30 * time.Minute), Want: "not-ready: explained"},
		{Name: "a service's first crashes", Want: "not-ready: waiting", Says: "exit code 3",
			Given: ct.CrashLoop(ct.Pod("web", time.Minute, rt.Always), "main", 3).But(rt.OnPods(ct.Restarted("main", 2, 3, time.Second, 0)))},
		{Name: "a readiness gate", Given: gated, Want: "not-ready: explained", Says: `"example.com/healthy"`},
	})
}

func TestNodeLost(t *testing.T) {
	node := func(status corev1.ConditionStatus, ago time.Duration) *corev1.Node {
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: ct.Node}, Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, LastTransitionTime: ct.Ago(ago)}},
		}}
	}
	marked := func(name string) ct.Scene {
		return rt.Working(name).But(ct.Each(func(pod *corev1.Pod) { pod.Status.Conditions[2].Status = corev1.ConditionFalse }))
	}
	scene := func(age time.Duration) ct.Scene { return marked("web").With(node(corev1.ConditionUnknown, age)) }
	rt.AroundGrace(t, 5*time.Minute, scene, rt.Row{Want: "node-lost: explained", Says: `node "node-1" is lost`})
	rt.Run(t, []rt.Row{
		{Name: "a pod that it never took", Given: ct.Scene{rt.ETL(rt.Long), node(corev1.ConditionUnknown, rt.Long)}, Want: "node-lost: explained"},
		{Name: "the node is back", Given: marked("web").With(node(corev1.ConditionTrue, time.Minute)), Want: "not-ready: explained"},
		{Name: "only its Event is known", Given: marked("web").With(ct.Warning(marked("web")[0], "NodeNotReady", "Node is not ready", rt.Long, rt.Long)), Want: "node-lost: explained"},
	})

	twenty := rt.Many(19, marked).With(marked("evicted").But(rt.Deleted("Pod", rt.Long))[0], node(corev1.ConditionUnknown, rt.Long))
	rows := report.Group(rt.NewEnv(t, "", twenty).Sweep().Findings)
	require.Len(t, rows, 1)
	assert.Equal(t, 20, rows[0].AllPods)
}

func TestFurtherEventsBearOnAnUnschedulablePod(t *testing.T) {
	const want = "unschedulable: explained"
	pending := ct.Unschedulable(rt.ETL(rt.Long), ct.NoNodeMatches)
	failed := ct.Warning(pending[0], "FailedScaleUp", "Node scale up in zones a associated with this pod failed: GCE quota exceeded.", time.Hour, 2*time.Minute)
	backOff := ct.Normal(pending[0], "NotTriggerScaleUp", "pod didn't trigger scale-up: 1 in backoff after failed scale-up", 0)
	karpenter := ct.Complaint(pending[0], "FailedScheduling", "Failed to schedule pod, all available instance types exceed limits for nodepool")
	karpenter.Source.Component = "karpenter"
	rt.Run(t, []rt.Row{
		{Name: "the autoscaler's", Given: pending.With(failed, backOff), Want: want, Says: "GCE quota exceeded"},
		{Name: "but not once it has tried again", Given: pending.With(failed, ct.Normal(pending[0], "TriggeredScaleUp", "pod triggered scale-up", 0)), Want: want, Says: "a node is being made ready"},
		{Name: "Karpenter's", Given: pending.With(karpenter), Want: want, Says: "NodePool has reached its limits"},
	})

	evicted := ct.Pod("web-0", time.Hour, rt.Always)
	evicted.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: "The node was low on resource: memory. "}
	tainted := ct.Unschedulable(ct.Pod("web-1", rt.Long, rt.Always), "0/1 nodes are available: 1 node(s) had untolerated taint(s).")
	rt.Run(t, []rt.Row{{
		Name: "the eviction's", SweepOnly: true, Want: want, Says: "ran low on memory",
		Given: tainted.Under(ct.Deployment("web")...).With(ct.Scene{evicted}.Under(ct.Deployment("web")...)[0]),
	}})
}
