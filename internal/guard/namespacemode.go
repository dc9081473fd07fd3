package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

// Mode is how much may be done in a namespace, and why no more.
type Mode struct {
	policy.Mode
	Why string
	// Labelled means that someone has asked for a mode on the Namespace itself.
	Labelled bool
	// Absent means that there is no such namespace.
	Absent bool
	// capped means that the policy's maxMode has lowered the mode.
	capped bool
	// Namespace is the object, or Err says why it could not be read.
	Namespace kube.Object
	Err       error
}

// ReadMode reads a namespace's mode. Consent, as given by a person at a terminal, raises observe to enforce.
func ReadMode(ctx context.Context, r kube.Reader, p *policy.Policy, namespace string, consent bool) Mode {
	if namespace == "" {
		// An object without a namespace goes by the policy's own mode.
		return ModeOf(p, &corev1.Namespace{}, consent)
	}
	obj, err := r.Get(ctx, kube.Namespaces, "", namespace)
	if errors.Is(err, kube.ErrAbsent) {
		return Mode{Mode: policy.Off, Why: err.Error(), Absent: true}
	}
	if err != nil {
		// Its label might say off.
		lowered := policy.Lower(policy.DefaultMode(p, namespace), policy.Observe)
		return Mode{Mode: lowered, Why: "the namespace's mode is not known: " + err.Error(), Err: err}.Under(p)
	}
	return ModeOf(p, obj, consent)
}

// ModeOf returns the mode of a Namespace.
func ModeOf(p *policy.Policy, namespace kube.Object, consent bool) Mode {
	mode := Mode{Mode: policy.DefaultMode(p, namespace.GetName())}
	label, labelled := namespace.GetLabels()[wellknown.Mode]
	if labelled && !slices.Contains(policy.Modes, policy.Mode(label)) {
		return Mode{
			Namespace: namespace,
			Mode:      policy.Lower(mode.Mode, policy.Observe), Labelled: true,
			Why: fmt.Sprintf("the namespace's label %s is %q, which is not off, observe or enforce", wellknown.Mode, label),
		}.Under(p)
	}
	if labelled {
		mode = Mode{Mode: policy.Mode(label), Labelled: true}
	}
	mode.Why = fmt.Sprintf("the namespace's mode is %s; its label %s changes that", mode.Mode, wellknown.Mode)
	if consent && mode.Mode == policy.Observe {
		mode.Mode = policy.Enforce
	}
	mode.Namespace = namespace
	return mode.Under(p)
}

// Under returns the mode as a policy's maxMode caps it.
func (m Mode) Under(p *policy.Policy) Mode {
	if lower := policy.Lower(m.Mode, p.MaxMode); lower != m.Mode {
		m.Mode, m.Why = lower, fmt.Sprintf("the policy's maxMode is %s", lower)
	}
	m.capped = m.capped || p.MaxMode != policy.Enforce
	return m
}
