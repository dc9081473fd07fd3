package causes

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/wellknown"
)

// detectUnreadyOldPod finds the pod of an old revision that runs, is not Ready, and so holds up its StatefulSet's
// rollout. Such a pod may be recovering its data, so it is deleted only if nothing speaks for that.
func detectUnreadyOldPod(s *facts.Subject, inner *analyzer.Diagnosis) *analyzer.Diagnosis {
	if inner.Cause != &probeFailing || inner.Since.After(s.Now) {
		return nil
	}
	remediable := *inner
	remediable.Class = analyzer.Blocked
	d := detectRolloutBlocked(s, &remediable)
	if d == nil {
		return nil
	}
	c := s.Container(inner.Container)
	awaited, _ := awaitedProbe(s, c)
	failure := facts.Last(awaited.failures)
	d.Cause = &rolloutBlocked
	switch {
	case !c.Running() || awaited.kind != "readiness":
		d.SkipReason = named(c) + " has not finished starting"
	case failure == nil:
		d.SkipReason = "no Event shows that its readiness probe fails"
	case !neverReady(s, c):
		d.SkipReason = "the pod has been Ready before, and may be recovering"
	case stillStarting(awaited.answer()):
		d.SkipReason = "the probe's answer says that the program is still at work on its start"
	case hasClaim(s.Pod) && revisionHasServed(s.StatefulSet, s.Pod):
		d.SkipReason = "the pod's revision may have worked before, so it may be recovering the data on its claim"
	case !mayCure(&s.StatefulSet.Spec.Template.Spec, &s.Pod.Spec, c):
		d.SkipReason = "the new template has the same image, command, environment, probe and volumes for " + named(c)
	default:
		d.LastAttempt = &analyzer.LastAttempt{At: failure.Last}
	}
	return d
}

// neverReady reports whether the condition Ready is still the one that the kubelet wrote on taking the pod.
func neverReady(s *facts.Subject, c *facts.Container) bool {
	const firstStatusWithin = 10 * time.Second
	changed, started := facts.Condition(s.Pod, corev1.PodReady).LastTransitionTime.Time, s.Pod.Status.StartTime
	if changed.IsZero() || started == nil || changed.After(c.Status.State.Running.StartedAt.Time) {
		return false
	}
	return changed.Sub(started.Time) <= firstStatusWithin
}

// busyWords are those with which a database turns a probe away while it reads or fetches its data.
var busyWords = []string{
	"bootstrap", "catching up", "initiali", "joining", "loading", "migrat", "recover", "rejecting connections",
	"replay", "restor", "starting", "sync", "upgrad", "warming",
}

func stillStarting(answer string) bool {
	return slices.ContainsFunc(busyWords, func(word string) bool { return strings.Contains(strings.ToLower(answer), word) })
}

func hasClaim(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
}

// revisionHasServed reports whether another pod may have been Ready with this pod's template. A pod
// that is made again after its node has crashed has never been Ready either, and has the most to recover.
func revisionHasServed(set *appsv1.StatefulSet, pod *corev1.Pod) bool {
	if pod.Labels[appsv1.StatefulSetRevisionLabel] == set.Status.CurrentRevision {
		return set.Status.ReadyReplicas > 0 || pod.CreationTimestamp.Sub(set.CreationTimestamp.Time) > time.Minute
	}
	// A rollout begins with the last pod, and goes on only once that is Ready.
	return facts.Ordinal(pod)-facts.FirstOrdinal(set) < ptr.Deref(set.Spec.Replicas, 1)-1
}

// mayCure reports whether a template asks for something that a container lacks and that its readiness may depend on.
// Admission adds to a pod and rewrites its images and probes, so not every difference is the author's.
func mayCure(template, pod *corev1.PodSpec, c *facts.Container) bool {
	all := slices.Concat(template.InitContainers, template.Containers)
	i := slices.IndexFunc(all, func(next corev1.Container) bool { return next.Name == c.Name })
	if i < 0 {
		return false
	}
	next := all[i]
	// A webhook that injects secrets puts its own program before the command.
	running, wanted := wellknown.CommandLine(&c.Container), wellknown.CommandLine(&next)
	wrapped := strings.HasSuffix(running, wanted) && (wanted != "" || len(c.Command) > 0)
	sameCommand := running == wanted || wrapped
	return !sameImage(c.Image, next.Image) || !sameCommand || !sameProbe(c.ReadinessProbe, next.ReadinessProbe) ||
		lacksEnv(c.Env, next.Env) || lacksAny(c.EnvFrom, next.EnvFrom) || lacksAny(configOf(pod), configOf(template))
}

// sameImage allows for a mirror before the name, and a digest in place of the tag.
func sameImage(running, wanted string) bool {
	running, pinned, _ := strings.Cut(path.Base(running), "@")
	wanted, digest, _ := strings.Cut(path.Base(wanted), "@")
	if digest != "" {
		return digest == pinned
	}
	name, _, _ := strings.Cut(wanted, ":")
	return running == wanted || running == wanted+":latest" || pinned != "" && running == name
}

// proxiedPath matches the paths that Istio and Kuma give a probe. Kuma's begin with the port that was asked for.
var proxiedPath = regexp.MustCompile(`^/(app-health/|((tcp|grpc)/)?\d+(/|$))`)

// sameProbe compares what is asked. A mesh sends the probe to its proxy, which hides that.
func sameProbe(running, wanted *corev1.Probe) bool {
	if running == nil || wanted == nil {
		return running == wanted
	}
	proxied := running.HTTPGet != nil && proxiedPath.MatchString(running.HTTPGet.Path)
	asksTheSame := proxied || equality.Semantic.DeepEqual(running.ProbeHandler, wanted.ProbeHandler)
	return asksTheSame && running.TimeoutSeconds >= wanted.TimeoutSeconds
}

// configOf names the Secrets and ConfigMaps that a pod mounts.
func configOf(spec *corev1.PodSpec) []string {
	var names []string
	for _, volume := range spec.Volumes {
		if source := sourceOf(spec, volume.Name); source != "" {
			names = append(names, source)
		}
	}
	return names
}

// lacksEnv allows for a webhook that adds to a list, as those of tracing agents do to JAVA_TOOL_OPTIONS and PYTHONPATH.
func lacksEnv(have, wanted []corev1.EnvVar) bool {
	items := func(value string) string { return " " + strings.NewReplacer(":", " ", ",", " ").Replace(value) + " " }
	return slices.ContainsFunc(wanted, func(w corev1.EnvVar) bool {
		return !slices.ContainsFunc(have, func(h corev1.EnvVar) bool {
			extended := h.Name == w.Name && w.Value != "" && strings.Contains(items(h.Value), items(w.Value))
			return extended || equality.Semantic.DeepEqual(h, w)
		})
	})
}

func lacksAny[T any](have, wanted []T) bool {
	return slices.ContainsFunc(wanted, func(w T) bool {
		return !slices.ContainsFunc(have, func(h T) bool { return equality.Semantic.DeepEqual(h, w) })
	})
}
