package reconcile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/report"
)

// longAgo is past every grace.
const longAgo = 3 * time.Hour

// shortPods are the ways in which a pod of a service falls short. The first is that there is none.
var shortPods = []func(pod *corev1.Pod) ct.Scene{
	func(*corev1.Pod) ct.Scene { return nil },
	func(pod *corev1.Pod) ct.Scene { return ct.Scene{pod} },
	func(pod *corev1.Pod) ct.Scene { return ct.MissingSecret(pod, "login") },
	func(pod *corev1.Pod) ct.Scene { return ct.MissingImage(pod, "main", rt.Image) },
	func(pod *corev1.Pod) ct.Scene { return ct.BadConfig(pod, "main", "no key") },
	func(pod *corev1.Pod) ct.Scene { return ct.CrashLoop(pod, "main", 1) },
	func(pod *corev1.Pod) ct.Scene { return ct.MissingClaim(pod, "data") },
	func(pod *corev1.Pod) ct.Scene { return ct.Unschedulable(pod, ct.NoNodeMatches) },
	changed(ct.Init("prepare"), ct.Running("prepare", longAgo)),
	changed(ct.Native("proxy"), ct.Running("proxy", longAgo)),
	changed(ct.Waiting("main", "ReasonOfTheFuture", "something new")),
	changed(ct.Restarted("main", 1, 255, time.Hour, longAgo)),
	changed(ct.Restarted("main", 1, 137, time.Hour, longAgo), ct.Waiting("main", "CreateContainerError", "something new")),
	changed(ct.Exited("main", 255, longAgo)),
	changed(ct.Running("main", longAgo), ct.Waiting("helper", "ContainerCreating", "")),
	changed(ct.Running("main", longAgo), func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].Ready = false }),
	func(pod *corev1.Pod) ct.Scene {
		ct.Update(pod, ct.Running("main", longAgo))
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
		return ct.Scene{pod}
	},
	func(pod *corev1.Pod) ct.Scene {
		pod.Status = corev1.PodStatus{Phase: corev1.PodUnknown}
		return ct.Scene{pod}
	},
	func(pod *corev1.Pod) ct.Scene { return ct.Scene{pod}.But(rt.Deleted("Pod", longAgo)) },
}

func changed(changes ...ct.PodChange) func(*corev1.Pod) ct.Scene {
	return func(pod *corev1.Pod) ct.Scene { return ct.Scene{pod}.But(rt.OnPods(changes...)) }
}

// shortWorkload returns a workload that has been short of its spec for long, with its top-level object first.
func shortWorkload(random *rand.Rand) ct.Scene {
	replicas := 1 + random.Int32N(3)
	daemons := &appsv1.DaemonSet{ObjectMeta: ct.Meta("DaemonSet", "web", longAgo)}
	daemons.Status.DesiredNumberScheduled = replicas
	set := &appsv1.ReplicaSet{ObjectMeta: ct.Meta("ReplicaSet", "web-7fb4d49754", longAgo), Spec: appsv1.ReplicaSetSpec{Replicas: &replicas}}
	deployment := &appsv1.Deployment{ObjectMeta: ct.Meta("Deployment", "web", longAgo), Spec: appsv1.DeploymentSpec{Replicas: &replicas}}
	stateful := ct.StatefulSet("web", replicas)
	stateful.Status.Replicas, stateful.Status.ReadyReplicas = 0, 0
	chains := [][]kube.Object{{set, deployment}, {set}, {daemons}, {stateful}, {ct.Job("web", longAgo)}, nil}
	chain := chains[random.IntN(len(chains))]

	restart, ways := rt.Always, shortPods
	if len(chain) > 0 && kube.KindOf(chain[0]) == kube.Jobs {
		restart = rt.OnFailure
	}
	if len(chain) == 0 {
		ways = ways[1:]
	}
	scene := ways[random.IntN(len(ways))](ct.Pod("web-0", longAgo, restart))
	if scene == nil {
		scene = ct.Scene{chain[0], ct.Complaint(chain[0], "FailedCreate", "no")}.Under(chain[1:]...)
	} else {
		scene = scene.Under(chain...)
	}
	reasons := []string{"Unhealthy", "FailedMount", "FailedCreatePodSandBox", "BackOff", "ReasonOfTheFuture"}
	scene = scene.With(ct.Complaint(scene[0], reasons[random.IntN(len(reasons))], "no"))
	if random.IntN(4) == 0 {
		scene = scene.Without(kube.Events)
	}
	top := scene[0]
	if len(chain) > 0 {
		top = chain[len(chain)-1]
	}
	return ct.Scene{top}.With(scene...).But(unknownWords(random))
}

// unknownWords replaces every message with text that no row can match.
func unknownWords(random *rand.Rand) ct.Edit {
	replace := func(message *string) {
		if *message != "" {
			*message = fmt.Sprintf("zq%x vx%x", random.Uint32(), random.Uint32())
		}
	}
	return func(obj kube.Object) {
		switch typed := obj.(type) {
		case *corev1.Event:
			replace(&typed.Message)
		case *corev1.Pod:
			for i := range typed.Status.Conditions {
				replace(&typed.Status.Conditions[i].Message)
			}
			for _, status := range slices.Concat(typed.Status.InitContainerStatuses, typed.Status.ContainerStatuses) {
				if status.State.Waiting != nil {
					replace(&status.State.Waiting.Message)
				}
			}
		}
	}
}

func TestWhatIsShortOfItsSpecIsNeverMetWithSilenceOrCalledHealthy(t *testing.T) {
	for seed := range uint64(500) {
		given := shortWorkload(rand.New(rand.NewPCG(seed, 0)))
		env := rt.NewEnv(t, "", given.With(ct.Namespace(ct.Home, policy.Observe)))
		findings := env.Sweep().Findings
		require.Len(t, findings, 1, "seed %d: one fault is one finding", seed)
		assert.Equal(t, finding.Stuck, findings[0].State, "seed %d: %s", seed, findings[0].Summary)
		assert.Equal(t, facts.RefOf(given[0]), findings[0].Owner, "seed %d", seed)

		explanation, err := env.Pipeline().Explain(t.Context(), kube.KindOf(given[0]), ct.Home, given[0].GetName())
		require.NoError(t, err)
		assert.Contains(t, headline(t, explanation), "has been stuck", "seed %d", seed)
	}
}

func headline(t *testing.T, explanation *finding.Explanation) string {
	var out strings.Builder
	require.NoError(t, report.WriteExplanation(&out, explanation, report.Options{Format: report.Text}))
	first, _, _ := strings.Cut(out.String(), "\n\n")
	return strings.Join(strings.Fields(first), " ")
}

func TestAPersonWhoAsksSeesWhatIsNotYetAFinding(t *testing.T) {
	for says, pod := range map[string]*corev1.Pod{
		"is healthy":                       ct.Pod("web-0", time.Second, rt.Always, ct.Running("main", 0)),
		"Pending (ContainerCreating)":      ct.Pod("web-0", time.Second, rt.Always),
		"runs, but is not ready":           ct.Pod("web-0", time.Second, rt.Always, ct.Running("main", 0), ct.Restarted("main", 0, 1, 0, 0)),
		`container "main" has restarted 9`: ct.Pod("web-0", time.Hour, rt.Always, ct.Restarted("main", 9, 1, time.Second, time.Minute), ct.Running("main", 0)),
	} {
		env := rt.NewEnv(t, "", ct.Scene{pod}.Under(ct.Deployment("web")...))
		explanation, err := env.Pipeline().Explain(t.Context(), kube.Deployments, ct.Home, "web")
		require.NoError(t, err)
		assert.Empty(t, explanation.Findings)
		assert.Contains(t, headline(t, explanation), says)
	}
}

// healthyServices has, for each of n nodes, a Deployment with a budget that allows no disruption, and a CronJob that is on time.
func healthyServices(n int) ct.Scene {
	return rt.Many(n, func(name string) ct.Scene {
		pod := ct.Pod(name, time.Hour, rt.Always, ct.Running("main", time.Hour), ct.Label("app", name))
		pod.Spec.NodeName = name
		budget := &policyv1.PodDisruptionBudget{
			TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}, ObjectMeta: ct.Meta("PodDisruptionBudget", name, time.Hour),
			Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}},
		}
		cronJob := ct.CronJob(name, batchv1.AllowConcurrent)
		cronJob.Status = batchv1.CronJobStatus{LastScheduleTime: new(ct.Ago(0)), LastSuccessfulTime: new(ct.Ago(0))}
		return ct.Scene{pod}.Under(ct.Deployment(name)...).With(budget, cronJob)
	})
}

func TestAHealthyNamespaceCostsOneRequestForEachKind(t *testing.T) {
	env := rt.NewEnv(t, "", healthyServices(10))
	require.Empty(t, env.Sweep().Findings)
	assert.ElementsMatch(t, []string{
		"get Namespace/shop", "list Pod", "list Job", "list FoundationDBCluster", "list CronJob", "list Deployment", "list ReplicaSet",
		"list StatefulSet", "list DaemonSet", "list PersistentVolumeClaim", "list PodDisruptionBudget", "list Node",
	}, rt.Describe(env.Calls()))
}

func TestAMissingRightToANewKindIsToldAndHoldsNothing(t *testing.T) {
	env := rt.NewEnv(t, "", rt.InJob(rt.NoSecret()))
	env.Refuse("list PodDisruptionBudget", rt.ErrForbidden)
	swept := env.Sweep()
	assert.Equal(t, rt.FailsJob("etl"), env.Changes())
	assert.Empty(t, slices.Concat(swept.Errors, swept.Warnings))
	assert.Equal(t, []string{ct.Home}, swept.Namespaces, "the sweep counts as whole")

	var out strings.Builder
	swept.Findings = nil
	require.NoError(t, report.Write(&out, swept, report.Options{Format: report.Table}))
	assert.Contains(t, out.String(), "poddisruptionbudgets")
	assert.NotContains(t, out.String(), "Nothing is stuck")
}
