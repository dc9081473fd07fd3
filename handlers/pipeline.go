// Package handlers is the entry to unstick for the function, the commands and other programs.
package handlers

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/reconcile"
)

// Options set a pipeline up. Cluster and Policy are required.
type Options struct {
	// Cluster is written to only if it is a live one.
	Cluster kube.Reader
	// Policy returns the policy that is in force. It is asked again before each action.
	Policy   func() *policy.Policy
	Listener finding.Listener
	// Consent acts where the mode is observe, as scan --apply does.
	Consent bool
	// DryRun plans and writes nothing, not even Events.
	DryRun bool
	// Selector limits a sweep to the objects that it matches, or whose owners it matches.
	Selector labels.Selector
	// Progress is told of each namespace that a sweep has finished.
	Progress func(done, total int)
}

// Pipeline finds what is stuck in a cluster, and remedies it. It is safe for concurrent use.
type Pipeline struct{ reconciler *reconcile.Reconciler }

// New returns a pipeline. It makes no request.
func New(options Options) *Pipeline {
	return &Pipeline{reconcile.New(reconcile.Options(options))}
}

// Sweep evaluates a namespace, or all that are enrolled if none is given, from a few paged lists.
// When the context ends it returns what it has, and leaves the rest to the next sweep.
func (p *Pipeline) Sweep(ctx context.Context, namespace string) *finding.Report {
	return p.reconciler.Sweep(ctx, namespace)
}

// Explain describes one workload, with what the function would do about it. It never writes.
func (p *Pipeline) Explain(ctx context.Context, kind kube.Kind, namespace, name string) (*finding.Explanation, error) {
	return p.reconciler.Explain(ctx, analyzer.Key{Kind: kind, Namespace: namespace, Name: name})
}

// Causes lists the causes that a policy can name, with their defaults.
func Causes() []policy.Known { return registry.PolicyDefaults() }
