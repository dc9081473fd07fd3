package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
	"github.com/unstick/unstick/internal/wellknown"
)

var initOrder = analyzer.CauseSpec{
	Name: "init-order", Grace: 10 * time.Minute, Action: policy.Remedy, PatchTemplate: new(false), Config: true,
	Remedies: []finding.Action{finding.FailJob, finding.FailPod, finding.PatchTemplate},
}

// serviceMesh describes how a mesh redirects a pod's traffic to its proxy.
type serviceMesh struct {
	// containers are the init containers after which the redirection is in place.
	containers []string
	// user is the UID that the proxy runs as, whose traffic is left alone.
	user int64
	// bypasses are annotations that exempt some traffic.
	bypasses []string
}

var meshes = []serviceMesh{
	{
		containers: []string{"istio-init", "istio-validation"}, user: 1337,
		bypasses: []string{
			"traffic.sidecar.istio.io/excludeOutboundPorts",
			"traffic.sidecar.istio.io/excludeOutboundIPRanges",
			"traffic.sidecar.istio.io/includeOutboundIPRanges",
		},
	},
	{
		containers: []string{"linkerd-init", "linkerd-network-validator"}, user: 2102,
		bypasses: []string{"config.linkerd.io/skip-outbound-ports", "config.linkerd.io/skip-subnets"},
	},
	{
		containers: []string{"kuma-init", "kuma-validation"}, user: 5678,
		bypasses: []string{
			"traffic.kuma.io/exclude-outbound-ports",
			"traffic.kuma.io/exclude-outbound-ips",
			"traffic.kuma.io/exclude-outbound-ports-for-uids",
		},
	},
	{
		containers: []string{"consul-connect-inject-init"}, user: 5995,
		bypasses: []string{
			"consul.hashicorp.com/transparent-proxy-exclude-outbound-ports",
			"consul.hashicorp.com/transparent-proxy-exclude-outbound-cidrs",
			"consul.hashicorp.com/transparent-proxy-exclude-uids",
		},
	},
}

func detectInitOrder(s *facts.Subject) *analyzer.Diagnosis {
	at := slices.IndexFunc(s.Containers, func(c facts.Container) bool { return c.IsInitContainer() && !c.Succeeded() })
	if at < 0 {
		return nil
	}
	waiter := &s.Containers[at]
	if !waiter.Started() || s.Ended(waiter) || waiter.Status.State.Waiting != nil && waiter.Waiting() != "CrashLoopBackOff" {
		return nil
	}
	proxy, doubt := missingProxy(s, s.Containers[:at], waiter, s.Containers[at+1:])
	if proxy == nil {
		return nil
	}
	d := &analyzer.Diagnosis{Class: analyzer.Blocked, Container: waiter.Name, SkipReason: doubt}
	exit := waiter.LastExit()
	waits := wellknown.IsWait(s.Pod, &waiter.Container)
	if exit == nil {
		d.Summary = fmt.Sprintf("%s waits, and %q, which it needs, starts only after it", named(waiter), proxy.Name)
		if !waits {
			d.Summary = fmt.Sprintf("%s has not ended, and %q, which it may need, starts only after it", named(waiter), proxy.Name)
		}
	} else {
		d.Summary = fmt.Sprintf("%s %s, and %q, which it needs, starts only after it", named(waiter), Ending(exit), proxy.Name)
	}
	d.Since, _ = facts.Span(eventsAbout(waiter, s.EventsWith("BackOff")))
	if waiter.Running() && exit == nil {
		d.Since = s.StatusTime(waiter.Status.State.Running.StartedAt)
	} else if d.Since.IsZero() {
		d.Since = s.ReachedAt(waiter)
	}
	if !waits {
		// Until its crashes began, it may have been at work.
		d.Since = facts.Latest(d.Since, crashLoopStart(s, waiter))
	}
	switch {
	case exit != nil && exit.ExitCode == 0 || slices.ContainsFunc(s.Containers[at+1:], func(c facts.Container) bool { return c.Started() }):
		d.SkipReason = named(waiter) + " has succeeded before"
	case exit != nil && exit.Reason == "OOMKilled":
		return nil
	case !waits && (exit == nil || runTime(exit) >= facts.HealthyRun):
		d.SkipReason = named(waiter) + " may only be slow"
	case !needsProxy(s, waiter, proxy) && looping(s, waiter) && s.Pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure:
		return nil // It is a crash loop like any other.
	case !needsProxy(s, waiter, proxy):
		d.Summary = strings.Replace(d.Summary, "which it needs", "which it may need", 1)
		d.SkipReason = cmp.Or(d.SkipReason, fmt.Sprintf("nothing shows that %s waits for %q", named(waiter), proxy.Name))
	case !waits:
		d.Class, d.LastAttempt = analyzer.Crashing, lastRun(s, waiter)
	}
	adviseOrder(s, d, waiter, proxy)
	return d
}

// needsProxy reports whether an init container shows a sign of connecting to what only the proxy can reach.
func needsProxy(s *facts.Subject, waiter, proxy *facts.Container) bool {
	return reachedThrough(wellknown.TargetOf(s.Pod, &waiter.Container), proxy)
}

func reachedThrough(target wellknown.Target, proxy *facts.Container) bool {
	return target == wellknown.LocalDatabase || target == wellknown.Network && proxy.Role == policy.MeshProxy
}

// missingProxy returns the proxy that the waiter would need and that starts only after it,
// and why it may not need it after all.
func missingProxy(s *facts.Subject, before []facts.Container, waiter *facts.Container, after []facts.Container) (*facts.Container, string) {
	later := func(role policy.Role) *facts.Container {
		// kubectl describe does not show that an init container is a sidecar.
		is := func(c facts.Container) bool { return c.Role == role && (!c.IsInitContainer() || s.FromText != "") }
		if i := slices.IndexFunc(after, is); i >= 0 && !slices.ContainsFunc(before, is) {
			return &after[i]
		}
		return nil
	}
	if proxy := later(policy.DatabaseProxy); proxy != nil && !redirectsTraffic(waiter.Name) {
		return proxy, ""
	}
	proxy := later(policy.MeshProxy)
	for _, mesh := range meshes {
		redirected := slices.ContainsFunc(before, func(c facts.Container) bool { return slices.Contains(mesh.containers, c.Name) })
		if proxy == nil || !redirected || userOf(s.Pod, waiter) == mesh.user {
			continue
		}
		for _, bypass := range mesh.bypasses {
			if value := s.Pod.Annotations[bypass]; value != "" && value != "*" {
				return proxy, "some traffic bypasses the mesh (" + bypass + ")"
			}
		}
		return proxy, ""
	}
	return nil, ""
}

func redirectsTraffic(name string) bool {
	return slices.ContainsFunc(meshes, func(mesh serviceMesh) bool { return slices.Contains(mesh.containers, name) })
}

func userOf(pod *corev1.Pod, c *facts.Container) int64 {
	if context := c.SecurityContext; context != nil && context.RunAsUser != nil {
		return *context.RunAsUser
	}
	if context := pod.Spec.SecurityContext; context != nil && context.RunAsUser != nil {
		return *context.RunAsUser
	}
	return -1
}

func adviseOrder(s *facts.Subject, d *analyzer.Diagnosis, waiter, proxy *facts.Container) {
	d.Commands = []string{logsCommand(s, waiter)}
	switch {
	case proxy.Init:
		d.Fix = fmt.Sprintf("move %q before %q in initContainers", proxy.Name, waiter.Name)
		d.Reorder = &analyzer.Reorder{Sidecar: proxy.Name, Before: waiter.Name}
	case proxy.Role == policy.MeshProxy:
		d.Fix = fmt.Sprintf("have the mesh inject %q as a native sidecar, or exempt the ports that %q uses", proxy.Name, waiter.Name)
		return
	default:
		d.Fix = fmt.Sprintf("move %q into initContainers, before %q, with restartPolicy: Always", proxy.Name, waiter.Name)
		return
	}
	top := s.Top()
	if !slices.Contains([]kube.Kind{kube.Deployments, kube.StatefulSets, kube.DaemonSets, kube.CronJobs}, top.Type) {
		return
	}
	if patch, err := kube.ReorderPatch(top.Type, []string{proxy.Name, waiter.Name}).JSON(); err == nil {
		patching := text.Kubectl(s.Namespace(), "patch %s %s -p ", strings.ToLower(top.Kind), top.Name) + text.Word(string(patch))
		d.Commands = append([]string{patching}, d.Commands...)
	}
}
