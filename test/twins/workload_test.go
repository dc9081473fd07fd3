//go:build e2e

package twins

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

const (
	// forever outlasts any test, as the run of a container or the delay of a dependency.
	forever = 24 * time.Hour
	// always is more crashes than any test has time for.
	always = 1000
)

// workload is what both twins of a pair are made from.
type workload struct {
	grace   time.Duration
	restart corev1.RestartPolicy
	// job has no template, and is nil for a bare pod.
	job              *batchv1.JobSpec
	init, containers []container
	defaultContainer string
}

// role is what the author means a container to be. unstick sees only its name and its place.
type role int

const (
	work role = iota
	// helper serves the work, under a name that unstick does not know.
	helper
	// sidecar has a well-known name. Among the init containers it is a native sidecar.
	sidecar
	// step is an ordinary init container.
	step
)

type container struct {
	name string
	role role
	runs time.Duration
	// crashes is how many of its first runs end with exitCode. In an Indexed Job only index 0 crashes.
	crashes, exitCode int
	// waitsForProxy makes a step poll the port that databaseProxy serves.
	waitsForProxy bool
	needs         *dependency
}

const databaseProxy = "cloud-sql-proxy"

type dependencyKind int

const (
	image dependencyKind = iota
	secretInEnv
	configMapInEnv
	secretVolume
	configMapVolume
	claim
	// file is polled for by the container itself.
	file
)

// dependency is something that arrives after the workload was created. Each twin has its own.
type dependency struct {
	kind  dependencyKind
	delay time.Duration
	// refusal is the registry's answer until an image arrives, and download is how long a pull then takes.
	refusal  int
	download time.Duration
}

func (d *dependency) neverArrives() bool { return d != nil && d.delay == forever }

func (d *dependency) isVolume() bool {
	return d != nil && (d.kind == secretVolume || d.kind == configMapVolume || d.kind == claim)
}

func (w *workload) all() []container { return slices.Concat(w.init, w.containers) }

func (w *workload) with(r role) []container {
	return slices.DeleteFunc(w.all(), func(c container) bool { return c.role != r })
}

// completions is how many times each work container has to succeed.
func (w *workload) completions() int {
	if w.job == nil || w.job.Completions == nil {
		return 1
	}
	return int(*w.job.Completions)
}

// prerequisites returns the containers whose trouble keeps c from its work, c among them.
// The kubelet starts nothing before every volume is mounted and every init container is through.
func (w *workload) prerequisites(c container) []container {
	var found []container
	for i, other := range w.all() {
		if other.name == c.name || i < len(w.init) || other.needs.isVolume() {
			found = append(found, other)
		}
	}
	return found
}

// neverStarts reports whether a regular container waits for something that does not come.
func (w *workload) neverStarts(c container) bool {
	return slices.ContainsFunc(w.prerequisites(c), func(other container) bool {
		return other.needs.neverArrives() || other.waitsForProxy && !w.proxyStartsBefore(other)
	})
}

func (w *workload) proxyStartsBefore(c container) bool {
	at := slices.IndexFunc(w.init, func(other container) bool { return other.name == c.name })
	return slices.ContainsFunc(w.init[:at], func(other container) bool { return other.name == databaseProxy })
}

// crashLoops reports whether the kubelet restarts a container for ever.
func (w *workload) crashLoops(c container) bool {
	return c.crashes == always && w.restart == corev1.RestartPolicyOnFailure
}

// hasLongCrashLoop reports whether work crashes as often as unstick wants to see, which takes minutes.
func (w *workload) hasLongCrashLoop() bool {
	return slices.ContainsFunc(w.with(work), func(c container) bool {
		return c.crashes >= longCrashLoop && w.restart == corev1.RestartPolicyOnFailure
	})
}

func (w *workload) ignoresConfigIssues() bool {
	return w.job != nil && w.job.PodFailurePolicy != nil && slices.ContainsFunc(w.job.PodFailurePolicy.Rules,
		func(rule batchv1.PodFailurePolicyRule) bool {
			return len(rule.OnPodConditions) > 0 && rule.OnPodConditions[0].Type == configIssue
		})
}

func (w *workload) hasDeadline() bool { return w.job != nil && w.job.ActiveDeadlineSeconds != nil }

// mustBeResolved reports whether nothing but sidecars can ever get going, and the author has not asked for patience.
func (w *workload) mustBeResolved() bool {
	for _, c := range w.containers {
		stuck := w.neverStarts(c) && !w.ignoresConfigIssues()
		looping := c.role == work && w.crashLoops(c) && !w.hasDeadline()
		if c.role != sidecar && !stuck && !looping {
			return false
		}
	}
	return true
}
