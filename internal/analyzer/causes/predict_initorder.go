package causes

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

// PredictInitOrder finds the first init container that will wait for a sidecar which starts after it,
// or else the first that may. Nothing has hung yet, so certainty takes more than it does in a running pod.
func PredictInitOrder(s *facts.Subject) *analyzer.Prediction {
	var doubtful *analyzer.Prediction
	for at := range s.Containers {
		switch p := predictWait(s, at); {
		case p != nil && p.Certain:
			return p
		case doubtful == nil:
			doubtful = p
		}
	}
	return doubtful
}

func predictWait(s *facts.Subject, at int) *analyzer.Prediction {
	before, waiter, after := s.Containers[:at], new(s.Containers[at]), s.Containers[at+1:]
	if !waiter.IsInitContainer() || wellknown.IgnoresFailure(&waiter.Container) {
		return nil
	}
	waiter.Container = wellknown.Expanded(waiter.Container)
	waits := wellknown.IsWait(s.Pod, &waiter.Container) || wellknown.StartsByWaiting(&waiter.Container)
	target := wellknown.Tries(s.Pod, &waiter.Container)
	port, local := wellknown.Loopback(&waiter.Container)

	proxy, doubt := missingProxy(s, before, waiter, after)
	if proxy != nil && !reachedThrough(target, proxy) {
		proxy = nil
	}
	listener := slices.IndexFunc(after, func(c facts.Container) bool { return !c.IsInitContainer() && declares(&c, port) })
	if listener >= 0 && waits && target != wellknown.NoTarget {
		proxy, doubt = &after[listener], ""
	}
	if proxy == nil && waits && port != "" && !slices.ContainsFunc(before, isNative) {
		proxy, doubt = likelyListener(after, port), ""
	}
	if proxy == nil {
		return nil
	}

	advice := &analyzer.Diagnosis{}
	adviseOrder(s, advice, waiter, proxy)
	p := &analyzer.Prediction{Cause: initOrder.Name, Container: waiter.Name, Fix: advice.Fix, Certain: waits}
	if proxy.Init || proxy.Role != policy.MeshProxy {
		p.InitContainers = reordered(s, proxy, waiter)
		p.Fix += "; the list is then: " + strings.Join(p.InitContainers, ", ")
	}
	if waits {
		p.Summary = fmt.Sprintf("%s waits for %q, which starts only after it", named(waiter), proxy.Name)
	} else {
		p.Summary = fmt.Sprintf("%s may need %q, which starts only after it", named(waiter), proxy.Name)
	}
	served := port == "" || wellknown.IsDatabasePort(port) || declares(proxy, port) || mentions(proxy, port)
	earlier := slices.ContainsFunc(before, func(c facts.Container) bool {
		return c.Native && (declares(&c, port) || c.Role == "" && !declares(proxy, port))
	})
	switch {
	case doubt != "":
		p.Doubt("but " + doubt)
	case wellknown.MayGiveUp(&waiter.Container):
		p.Doubt("unless it gives up and succeeds")
	case proxy.Role == policy.MeshProxy && target == wellknown.Network:
	case !local || !served:
		p.Doubt("unless it connects to something else")
	case earlier:
		p.Doubt("unless an earlier sidecar answers it")
	case s.Pod.Spec.HostNetwork:
		p.Doubt("unless something on the node answers it")
	}
	return p
}

func isNative(c facts.Container) bool { return c.Native }

// likelyListener returns the native sidecar that mentions a port, or else the first. Ports need not be declared.
func likelyListener(after []facts.Container, port string) *facts.Container {
	at := slices.IndexFunc(after, func(c facts.Container) bool { return c.Native && mentions(&c, port) })
	if at < 0 {
		at = slices.IndexFunc(after, isNative)
	}
	if at < 0 {
		return nil
	}
	return &after[at]
}

func declares(c *facts.Container, port string) bool {
	return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return strconv.Itoa(int(p.ContainerPort)) == port })
}

func mentions(c *facts.Container, port string) bool {
	words := wellknown.Expanded(c.Container).Command
	for _, spec := range []*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
		if handler, probed := (probe{spec: spec}).port(); handler != "" {
			words = append(words, probed.String())
		}
	}
	return slices.ContainsFunc(words, regexp.MustCompile(`\b`+port+`\b`).MatchString)
}

// reordered returns the names of the init containers, with the sidecar just before the one that waits for it.
func reordered(s *facts.Subject, sidecar, waiter *facts.Container) []string {
	var names []string
	for _, c := range s.Pod.Spec.InitContainers {
		switch c.Name {
		case sidecar.Name:
		case waiter.Name:
			names = append(names, sidecar.Name, waiter.Name)
		default:
			names = append(names, c.Name)
		}
	}
	return names
}
