package causes

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/lazy"
	"github.com/unstick/unstick/internal/policy"
)

var (
	// stopsSidecar matches work that calls a sidecar's endpoint for that, or is wrapped in a program that does.
	stopsSidecar = lazy.Regexp(`(?i)quitquitquit|/(graceful_)?shutdown\b|/quit\b|--shutdown\b|\b(scuttle|envoy-preflight|kubexit)\b|` +
		`ISTIO_QUIT_API|ENVOY_ADMIN_API`)
	sendsSignal   = lazy.Regexp(`\b(p?kill|killall)\b`)
	entersSidecar = lazy.Regexp(`\bkubectl\b.*\bexec\b`)
	// optionalEndpoint matches the images of the proxies whose endpoint for that is off by default.
	optionalEndpoint = lazy.Regexp(`/(cloud-sql-proxy|alloydb-auth-proxy|gce-proxy)([:@]|$)`)
	// endsItself matches a sidecar's option that has it end, and scriptEnds a script around it that does.
	endsItself = lazy.Regexp(`(?im)quitquitquit|kubexit|(one[-_]time|exit[-_]after[-_]auth|exit_on_eof)\b` +
		`($|[\s="':]+(true|on|1)\b|\s+-|\s*[\\;&|>])`)
	scriptEnds = lazy.Regexp(`\b(p?kill|killall)\b|(^|[^-\w])exit\b|(^|[\s;])timeout\s|\s&\s|(\[|\btest)\s+(!\s+)?-[efs]\s`)
	runsScript = lazy.Regexp(`[\w.-]*\.sh\b`)
)

// InjectedImage marks a container that Istio's webhook completes.
const InjectedImage = "auto"

// stoppedByController are the sidecars that Kuma's control plane and GKE's driver stop when a Job's work has ended.
var stoppedByController = []string{"kuma-sidecar", "gke-gcsfuse-sidecar"}

// Configuration returns the text of the ConfigMaps that a container reads, and whether all that it reads is known.
type Configuration func(*corev1.Container) (text string, complete bool)

// PredictSidecarOutlives finds the known sidecars of a Job that nothing in the manifest stops.
func PredictSidecarOutlives(s *facts.Subject, configuration Configuration) []*analyzer.Prediction {
	if s.Job == nil || s.Find((*facts.Container).IsWork) == nil {
		return nil
	}
	sharesProcesses := ptr.Deref(s.Pod.Spec.ShareProcessNamespace, false) || s.Pod.Spec.HostPID
	work := workText(s, configuration)
	if sendsSignal().MatchString(work) && (sharesProcesses || entersSidecar().MatchString(work)) {
		return nil
	}
	asksToStop := stopsSidecar().MatchString(work)
	var predictions []*analyzer.Prediction
	for i := range s.Containers {
		c := &s.Containers[i]
		if c.Init || !c.IsSidecar() || slices.Contains(stoppedByController, c.Name) {
			continue
		}
		if asksToStop && !optionalEndpoint().MatchString(c.Image) {
			continue
		}
		files, complete := configuration(&c.Container)
		if endsItself().MatchString(commandAndEnv(c)+"\n"+files) || scriptEnds().MatchString(scripts(c)) {
			continue
		}
		p := &analyzer.Prediction{
			Cause: sidecarOutlives.Name, Container: c.Name, Certain: true, Fix: makeNative([]string{c.Name}),
			Summary: fmt.Sprintf("sidecar %q keeps running after the work has ended, so the Job never completes", c.Name),
		}
		if asksToStop {
			p.Fix += "; or start it with --quitquitquit, without which it cannot be asked to stop"
		}
		hasEndpoint := c.Role == policy.MeshProxy || c.Name == "daprd"
		// Such a program is also used for a single run, which its configuration selects.
		_, mayRunOnce := facts.Ambiguous[policy.Glob(c.Name)]
		switch {
		case sharesProcesses:
			p.Doubt("unless the work sends it a signal")
		case runsScript().MatchString(scripts(c)):
			p.Doubt("unless its script ends it")
		case c.Image == InjectedImage:
			p.Doubt("unless the mesh injects it as a native sidecar")
		case hasEndpoint && runsUnseenScript(s, work):
			p.Doubt("unless the work's script stops it")
		case (mayRunOnce || asksToStop) && !complete:
			p.Doubt("unless its configuration has it end")
		}
		predictions = append(predictions, p)
	}
	return predictions
}

// workText returns the commands, the env and the ConfigMaps of the containers that do the work.
func workText(s *facts.Subject, configuration Configuration) string {
	var texts []string
	for i := range s.Containers {
		if c := &s.Containers[i]; c.IsWork() {
			files, _ := configuration(&c.Container)
			texts = append(texts, commandAndEnv(c), files)
		}
	}
	return strings.Join(texts, "\n")
}

// runsUnseenScript reports whether the work runs a shell script that is no key of its ConfigMaps.
func runsUnseenScript(s *facts.Subject, work string) bool {
	unseen := func(name string) bool { return !strings.Contains(work, "\n"+name+"=") }
	return s.Find(func(c *facts.Container) bool {
		return c.IsWork() && slices.ContainsFunc(runsScript().FindAllString(scripts(c), -1), unseen)
	}) != nil
}

// scripts includes the liveness probe, with which some have the kubelet stop a sidecar once a file appears.
func scripts(c *facts.Container) string {
	words := slices.Concat(c.Command, c.Args)
	if probe := c.LivenessProbe; probe != nil && probe.Exec != nil {
		words = append(words, probe.Exec.Command...)
	}
	return strings.Join(words, "\n")
}

func commandAndEnv(c *facts.Container) string {
	lines := slices.Concat(c.Command, c.Args)
	for _, env := range c.Env {
		lines = append(lines, env.Name+"="+env.Value)
	}
	return strings.Join(lines, "\n")
}
