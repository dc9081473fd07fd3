package facts

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

// Container is a container's spec, its status and the part that it plays.
type Container struct {
	corev1.Container
	Status corev1.ContainerStatus
	Init   bool
	// Native marks an init container that runs for as long as the pod does.
	Native bool
	// Role is set for a known sidecar.
	Role policy.Role
	// OwnerManaged marks a container that the pod's owner reads and stops itself.
	OwnerManaged bool
}

// IsWork reports whether the container is what the pod is for. An unknown container is work.
func (c *Container) IsWork() bool { return !c.Init && c.Role == "" && !c.OwnerManaged }

// IsSidecar reports whether the container surely only serves the work.
func (c *Container) IsSidecar() bool { return c.Native || c.OwnerManaged || c.Role != "" && !c.Init }

// IsInitContainer reports whether the container is an init container, and no native sidecar.
func (c *Container) IsInitContainer() bool { return c.Init && !c.Native }

// Running reports whether the container runs now.
func (c *Container) Running() bool { return c.Status.State.Running != nil }

// Started reports whether the container has ever run.
func (c *Container) Started() bool {
	return c.Running() || c.Status.RestartCount > 0 || c.LastExit() != nil
}

// Succeeded reports whether the container has ended with exit code 0.
func (c *Container) Succeeded() bool {
	return c.Status.State.Terminated != nil && c.Status.State.Terminated.ExitCode == 0
}

// Failed reports whether the container's last finished run failed. A proxy that runs again has lost nothing.
func (c *Container) Failed() bool {
	proxy := c.Role == policy.MeshProxy || c.Role == policy.DatabaseProxy
	return c.LastExit() != nil && c.LastExit().ExitCode != 0 && (!proxy || !c.Running())
}

// Retrying reports whether a container has failed, is to be restarted, and is not yet in a crash loop.
func (s *Subject) Retrying(c *Container) bool {
	restarts := c.Waiting() == "CrashLoopBackOff" || c.Status.State.Terminated != nil && !s.Ended(c)
	return restarts && c.Failed() && c.Status.RestartCount < CrashLoopRestarts
}

// Waiting returns the reason for which the container waits, if it does.
func (c *Container) Waiting() string {
	if c.Status.State.Waiting == nil {
		return ""
	}
	return c.Status.State.Waiting.Reason
}

// LastExit returns how the container's most recent finished run ended.
func (c *Container) LastExit() *corev1.ContainerStateTerminated {
	return cmp.Or(c.Status.State.Terminated, c.Status.LastTerminationState.Terminated)
}

// Ended reports whether a container has ended and the kubelet will not start it again.
func (s *Subject) Ended(c *Container) bool {
	exit := c.Status.State.Terminated
	if exit == nil {
		return false
	}
	for _, rule := range c.RestartPolicyRules {
		on := rule.ExitCodes
		if on == nil || slices.Contains(on.Values, exit.ExitCode) == (on.Operator == corev1.ContainerRestartRuleOnExitCodesOpIn) {
			return false
		}
	}
	restart := s.Pod.Spec.RestartPolicy
	if c.RestartPolicy != nil {
		restart = corev1.RestartPolicy(*c.RestartPolicy)
	}
	switch restart {
	case corev1.RestartPolicyNever:
		return true
	case corev1.RestartPolicyOnFailure:
		return c.Succeeded()
	case "":
		// Pasted text has no restart policy, but the kubelet's first restart comes at once.
		return s.FromText != "" && c.Status.RestartCount == 0
	default:
		return false
	}
}

// Main returns the container that the pod's owner or its author names as the main one, or nil.
// A container's place in the list means nothing.
func (s *Subject) Main() *Container {
	name := s.mainName()
	return s.Find(func(c *Container) bool { return c.IsWork() && name != "" && c.Name == name })
}

// Debugger returns the name of a running container in which a person may be at work, if there is one.
func (s *Subject) Debugger() string {
	for _, status := range s.Pod.Status.EphemeralContainerStatuses {
		if status.State.Running != nil {
			return status.Name
		}
	}
	// kubectl debug --copy-to adds an ordinary container.
	attached := s.Find(func(c *Container) bool {
		named := slices.ContainsFunc(strings.Split(c.Name, "-"), func(word string) bool { return word == "debug" || word == "debugger" })
		return c.Running() && (named || c.Stdin && c.TTY)
	})
	if attached == nil {
		return ""
	}
	return attached.Name
}

// Find returns the first container that matches, in the order in which they start, or nil.
func (s *Subject) Find(match func(*Container) bool) *Container {
	for i := range s.Containers {
		if match(&s.Containers[i]) {
			return &s.Containers[i]
		}
	}
	return nil
}

// Container returns the container of this name, or nil.
func (s *Subject) Container(name string) *Container {
	return s.Find(func(c *Container) bool { return c.Name == name })
}

const (
	defaultContainer = "kubectl.kubernetes.io/default-container"
	injectedByIstio  = "sidecar.istio.io/status"
)

func (s *Subject) mainName() string {
	authors := s.Pod.Annotations[defaultContainer]
	// Where the author names none, Istio's injector names the first container.
	if _, injected := s.Pod.Annotations[injectedByIstio]; injected {
		authors = ""
		if template := s.Template(); template != nil {
			authors = template.Annotations[defaultContainer]
		}
	}
	return cmp.Or(s.OwnerProfile.Main, s.Pod.Annotations[s.OwnerProfile.MainAnnotation], authors)
}

// Template returns the pod template of the nearest Job, StatefulSet or Deployment that was read, or nil.
func (s *Subject) Template() *corev1.PodTemplateSpec {
	switch {
	case s.Job != nil:
		return &s.Job.Spec.Template
	case s.StatefulSet != nil:
		return &s.StatefulSet.Spec.Template
	case s.Deployment != nil:
		return &s.Deployment.Spec.Template
	default:
		return nil
	}
}

func (s *Subject) readContainers() []Container {
	inits := pair(s.Pod.Spec.InitContainers, s.Pod.Status.InitContainerStatuses)
	containers := slices.Concat(inits, pair(s.Pod.Spec.Containers, s.Pod.Status.ContainerStatuses))
	declared := wellknown.List(s.Annotation(wellknown.Sidecars))
	main := s.mainName()
	hasMain := main != "" && slices.ContainsFunc(containers, func(c Container) bool { return c.Name == main })
	for i := range containers {
		c := &containers[i]
		c.Init = i < len(inits)
		c.Native = c.Init && (c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways ||
			// kubectl describe omits the policy, but only a sidecar lets its successors start.
			s.FromText != "" && !c.Succeeded() && slices.ContainsFunc(containers[i+1:], func(next Container) bool { return next.Started() }))
		c.OwnerManaged = slices.Contains(s.OwnerProfile.Helpers, c.Name)
		switch {
		case c.OwnerManaged:
		case slices.Contains(declared, c.Name):
			c.Role = cmp.Or(sidecarRole(c, s.Policy.Sidecars, true), policy.Helper)
		case c.Name == "" || c.Name != main:
			c.Role = sidecarRole(c, s.Policy.Sidecars, hasMain || c.Native)
		}
	}
	return containers
}

// pair joins specs and statuses by name. A pasted table has statuses without names.
func pair(specs []corev1.Container, statuses []corev1.ContainerStatus) []Container {
	var containers []Container
	for _, spec := range specs {
		if spec.Name == "" {
			continue
		}
		c := Container{Container: spec}
		if i := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == spec.Name }); i >= 0 {
			c.Status = statuses[i]
		}
		containers = append(containers, c)
	}
	if len(containers) == 0 {
		for _, status := range statuses {
			containers = append(containers, Container{Container: corev1.Container{Name: status.Name, Image: status.Image}, Status: status})
		}
	}
	return containers
}

// NamesMain reports whether the pod's owner or its author names this container as the main one.
func (s *Subject) NamesMain(c *Container) bool { return c.Name != "" && c.Name == s.mainName() }
