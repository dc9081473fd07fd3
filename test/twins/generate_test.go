//go:build e2e

package twins

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

const (
	configIssue = "ConfigIssue"
	// retriable is the exit code that the generated failure policies treat differently.
	retriable = 42
	// longCrashLoop is one crash more than the restarts after which unstick speaks of a loop.
	longCrashLoop = 6
	brief         = 2 * time.Second
)

type generator struct {
	*rand.Rand
	workload
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// generate returns the same workload for the same seed and number.
func generate(seed, number uint64) *workload {
	random := rand.New(rand.NewPCG(seed, number))
	for {
		// Work with nothing beside it and nothing amiss would only cost time.
		w := (&generator{Rand: random}).ordinary()
		if first := w.containers[0]; len(w.all()) > 1 || first.needs != nil || first.crashes > 0 {
			return w
		}
	}
}

func (g *generator) ordinary() *workload {
	// The kubelet tries a pull or a mount again after about 15 s, and next after 30 to 45 s.
	// One grace ends before the first of those attempts, and the other between them.
	g.grace = oneOf(g, 5*time.Second, 20*time.Second)
	g.restart = oneOf(g, corev1.RestartPolicyNever, corev1.RestartPolicyNever, corev1.RestartPolicyOnFailure)
	if g.chance(80) {
		g.addJob()
	}
	g.addWork()
	if g.chance(45) {
		g.addHelper()
	}
	for _, name := range []string{"istio-proxy", databaseProxy, "gke-gcsfuse-sidecar"} {
		if g.chance(20) {
			g.addSidecar(name)
		}
	}
	if g.chance(25) {
		g.addStep()
	}
	for _, list := range [][]container{g.init, g.containers} {
		g.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	}
	return &g.workload
}

// generateCrashLoop returns work that crashes for minutes, and then heals or does not.
func generateCrashLoop(seed, number uint64) *workload {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, ^number))}
	g.grace, g.restart = 20*time.Second, corev1.RestartPolicyOnFailure
	g.containers = []container{{name: "migrate", runs: brief, crashes: oneOf(g, longCrashLoop, always), exitCode: 1}}
	if g.chance(80) {
		g.job = &batchv1.JobSpec{BackoffLimit: new(int32(100))}
		if g.chance(60) {
			g.job.ActiveDeadlineSeconds = new(int64(7200))
		}
	}
	return &g.workload
}

func (g *generator) addJob() {
	g.job = &batchv1.JobSpec{BackoffLimit: new(oneOf[int32](g, 0, 1, 2))}
	switch {
	case g.chance(20):
		g.job.CompletionMode = new(batchv1.IndexedCompletion)
		g.job.Completions, g.job.Parallelism = new(int32(2)), new(oneOf[int32](g, 1, 2, 2))
		if g.restart == corev1.RestartPolicyNever && g.chance(50) {
			g.job.BackoffLimit, g.job.BackoffLimitPerIndex = nil, new(oneOf[int32](g, 0, 1))
		}
	case g.chance(15):
		g.job.Completions, g.job.Parallelism = new(int32(2)), new(oneOf[int32](g, 1, 2, 2))
	case g.chance(8):
		// A work queue: the Job is complete once any pod has succeeded and all have ended.
		g.job.Parallelism = new(int32(2))
	}
	if g.chance(15) {
		g.job.ActiveDeadlineSeconds = new(int64(7200))
	}
	if g.restart == corev1.RestartPolicyNever && g.chance(30) {
		rule := oneOf(g,
			onExitCode(batchv1.PodFailurePolicyActionFailJob, batchv1.PodFailurePolicyOnExitCodesOpNotIn),
			onExitCode(batchv1.PodFailurePolicyActionFailJob, batchv1.PodFailurePolicyOnExitCodesOpIn),
			onCondition(configIssue), onCondition(corev1.DisruptionTarget))
		g.job.PodFailurePolicy = &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{rule}}
	}
}

func onExitCode(
	action batchv1.PodFailurePolicyAction, operator batchv1.PodFailurePolicyOnExitCodesOperator,
) batchv1.PodFailurePolicyRule {
	codes := &batchv1.PodFailurePolicyOnExitCodesRequirement{Operator: operator, Values: []int32{retriable}}
	return batchv1.PodFailurePolicyRule{Action: action, OnExitCodes: codes}
}

func onCondition(condition corev1.PodConditionType) batchv1.PodFailurePolicyRule {
	return batchv1.PodFailurePolicyRule{
		Action:          batchv1.PodFailurePolicyActionIgnore,
		OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: condition, Status: corev1.ConditionTrue}},
	}
}

// long outlasts the grace and the attempt that follows it, so that there is time to do harm.
func (g *generator) long() time.Duration { return g.grace + 20*time.Second }

func (g *generator) addWork() {
	main := container{name: oneOf(g, "main", "backup", "worker"), runs: oneOf(g, brief, g.long(), g.long())}
	if g.chance(15) {
		main.name = oneOf(g, "envoy", "git-sync", "fluent-bit")
	}
	switch {
	case g.chance(50):
		// Its trouble is over once it starts, so a long run would only cost time.
		main.needs, main.runs = g.dependency(), brief
	case g.chance(30):
		main.crashes, main.exitCode = oneOf(g, 1, 2), oneOf(g, 1, retriable)
	}
	g.containers = append(g.containers, main)
	switch {
	case g.chance(15):
		g.containers = append(g.containers, container{name: "writer", runs: oneOf(g, brief, g.long())})
	case g.chance(40):
		g.defaultContainer = main.name
	}
}

func (g *generator) addHelper() {
	c := container{name: oneOf(g, "log-shipper", "metrics-push", "announce"), role: helper, runs: oneOf(g, brief, forever)}
	switch {
	case g.chance(35):
		c.crashes, c.exitCode = always, 1
	case g.chance(70):
		c.needs = g.dependency()
	}
	g.containers = append(g.containers, c)
}

func (g *generator) addSidecar(name string) {
	c := container{name: name, role: sidecar, runs: forever}
	if g.chance(15) {
		c.needs = g.dependency()
	}
	if g.chance(35) {
		g.init = append(g.init, c)
		return
	}
	if c.needs == nil && name != databaseProxy && g.chance(25) {
		c.crashes, c.exitCode = always, 1
	}
	g.containers = append(g.containers, c)
}

func (g *generator) addStep() {
	hasProxy := slices.ContainsFunc(g.all(), func(c container) bool { return c.name == databaseProxy })
	c := container{name: "prepare", role: step, runs: brief}
	switch {
	case hasProxy && g.chance(40):
		c.name, c.waitsForProxy = "wait-for-db", true
	case g.chance(45):
		c.name, c.needs = oneOf(g, "wait-for-input", "await-upstream"), &dependency{kind: file, delay: g.long()}
	case g.chance(35):
		c.name, c.runs = "download", g.long()
	case g.chance(50):
		c.crashes, c.exitCode = oneOf(g, 1, 2), 1
	default:
		c.needs = g.dependency()
	}
	g.init = append(g.init, c)
}

func (g *generator) dependency() *dependency {
	d := &dependency{
		kind:  oneOf(g, image, image, image, secretInEnv, configMapInEnv, secretVolume, configMapVolume, claim),
		delay: oneOf(g, 4*time.Second, 10*time.Second, 19*time.Second, 27*time.Second, forever, forever),
	}
	if d.kind == image {
		d.refusal, d.download = oneOf(g, http.StatusNotFound, http.StatusForbidden), oneOf(g, 0, 20*time.Second)
	}
	return d
}
