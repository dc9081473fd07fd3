// Package handlers is unstick's pipeline: gather, diagnose, choose a remedy, guard, act, report.
// The function, the sweep and every command run the same one.
package handlers

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/act"
	"github.com/unstick/unstick/internal/analyzer/airflowtasks"
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/foundationdb"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// sources lists what finds stuck things. Where two have a finding for one object, the earlier wins.
func sources() []judge.Source {
	return []judge.Source{
		&airflowtasks.Source{},
		foundationdb.Source{},
		judge.Workloads{},
	}
}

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

// Pipeline judges a cluster. It remembers nothing that a decision needs, and is safe for concurrent use.
type Pipeline struct {
	options Options
	actor   *act.Actor
	sources []judge.Source
	lookout *judge.Lookout
}

// New returns a pipeline. It makes no request.
func New(options Options) *Pipeline {
	if options.Listener == nil {
		options.Listener = finding.Listeners{}
	}
	actor := act.New(act.Actor{
		Reader: options.Cluster, Policy: options.Policy, Listener: options.Listener,
		Consent: options.Consent, DryRun: options.DryRun,
	})
	return &Pipeline{options: options, actor: actor, sources: sources(), lookout: judge.NewLookout(options.Cluster)}
}

// Causes lists the causes that a policy can name, with their defaults.
func Causes() []policy.Known {
	var known []policy.Known
	for _, cause := range allCauses() {
		defaults := policy.CauseSettings{Grace: new(policy.Duration(cause.Grace)), Action: cause.Action, PatchTemplate: cause.PatchTemplate}
		if cause.UploadGrace != 0 {
			defaults.UploadGrace = new(policy.Duration(cause.UploadGrace))
		}
		_, fromMessage := messages.StageOf(cause.Name)
		known = append(known, policy.Known{Name: cause.Name, Defaults: defaults, FromMessage: fromMessage})
	}
	return known
}

func allCauses() []*causes.Cause {
	var all []*causes.Cause
	for _, source := range slices.Backward(sources()) {
		all = append(all, source.Causes()...)
	}
	return all
}

// collect asks every source, and keeps one case for each object.
func (p *Pipeline) collect(ctx context.Context, in *judge.Scope, ask func(judge.Source) []*judge.Case) []*judge.Case {
	var cases []*judge.Case
	type key struct {
		uid  types.UID
		name string
		pile bool
	}
	seen := map[key]bool{}
	for _, source := range p.sources {
		in.Try(ctx, finding.Ref{Kind: kube.Namespaces.Name, Name: in.Namespace}, func() {
			for _, c := range ask(source) {
				if k := (key{c.Finding.UID, c.Finding.Name, c.Finding.Pods > 0}); !seen[k] {
					seen[k] = true
					cases = append(cases, c)
				}
			}
		})
	}
	return cases
}

func report(in *judge.Scope, cases []*judge.Case) *finding.Report {
	for _, c := range cases {
		if c != nil {
			in.Report.Findings = append(in.Report.Findings, c.Finding)
		}
	}
	in.Report.Time = in.Reader.Now()
	return new(in.Report)
}
