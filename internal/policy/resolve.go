package policy

import (
	"cmp"
	"slices"

	"github.com/unstick/unstick/internal/finding"
)

// Lower returns the mode that allows less.
func Lower(a, b Mode) Mode {
	return Modes[min(slices.Index(Modes, a), slices.Index(Modes, b))]
}

// DefaultMode returns the mode of a namespace that has no label, before maxMode.
func DefaultMode(p *Policy, namespace string) Mode {
	mode := p.Mode
	if matchesAny(p.SystemNamespaces, namespace) {
		mode = Off
	}
	for _, override := range p.Overrides {
		if override.covers(namespace) {
			mode = cmp.Or(override.Mode, mode)
		}
	}
	return mode
}

// For returns the settings of a cause for an object with these labels.
func For(p *Policy, cause finding.Cause, namespace string, labels map[string]string) CauseSettings {
	settings := p.Causes[cause]
	for _, override := range p.Overrides {
		if override.covers(namespace) && override.Selector.Matches(labels) {
			settings = Merge(settings, override.Causes[cause])
		}
	}
	return settings
}

// Merge returns base with whatever over sets.
func Merge(base, over CauseSettings) CauseSettings {
	return CauseSettings{
		Grace:         cmp.Or(over.Grace, base.Grace),
		Action:        cmp.Or(over.Action, base.Action),
		UploadGrace:   cmp.Or(over.UploadGrace, base.UploadGrace),
		PatchTemplate: cmp.Or(over.PatchTemplate, base.PatchTemplate),
	}
}

func (o *Override) covers(namespace string) bool {
	return len(o.Namespaces) == 0 || matchesAny(o.Namespaces, namespace)
}

func matchesAny(globs []Glob, name string) bool {
	return slices.ContainsFunc(globs, func(g Glob) bool { return g.Matches(name) })
}
