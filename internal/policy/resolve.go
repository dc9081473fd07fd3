package policy

import (
	"cmp"
	"maps"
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

// For returns the settings of a cause for an object, given its labels and those of its owners.
// A selector sees them as one set, in which the nearer object's value stands.
func For(p *Policy, cause finding.Cause, namespace string, chain ...map[string]string) Cause {
	settings := p.Causes[cause]
	var merged map[string]string
	for _, override := range p.Overrides {
		tuned, ok := override.Causes[cause]
		if !ok || !override.covers(namespace) {
			continue
		}
		if merged == nil {
			merged = map[string]string{}
			for _, labels := range slices.Backward(chain) {
				maps.Copy(merged, labels)
			}
		}
		if override.Selector.Matches(merged) {
			settings = Merge(settings, tuned)
		}
	}
	return settings
}

// Merge returns base with whatever over sets.
func Merge(base, over Cause) Cause {
	return Cause{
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
