// Package registry lists the analyzers. The policy's causes, the event filter, the trimming of
// objects, recordings and the test of the roles all follow from that list.
package registry

import (
	"slices"
	"sync"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/airflowtasks"
	"github.com/unstick/unstick/internal/analyzer/claims"
	"github.com/unstick/unstick/internal/analyzer/controllers"
	"github.com/unstick/unstick/internal/analyzer/cronjobs"
	"github.com/unstick/unstick/internal/analyzer/deletions"
	"github.com/unstick/unstick/internal/analyzer/drains"
	"github.com/unstick/unstick/internal/analyzer/failedpods"
	"github.com/unstick/unstick/internal/analyzer/foundationdb"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/analyzer/workloads"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Analyzers lists what finds stuck things. Where two have a verdict on one object, the earlier wins.
var Analyzers = []analyzer.Analyzer{
	airflowtasks.Analyzer{},
	foundationdb.Analyzer{},
	workloads.Analyzer{},
	deletions.Analyzer{},
	controllers.Analyzer{},
	cronjobs.Analyzer{},
	claims.Analyzer{},
	drains.Analyzer{},
	failedpods.Analyzer{},
}

// Causes returns the causes of all analyzers.
func Causes() []*analyzer.CauseSpec {
	var all []*analyzer.CauseSpec
	for _, a := range Analyzers {
		all = append(all, a.Causes()...)
	}
	return all
}

// AnalyzerOf returns the analyzer that reports a cause.
func AnalyzerOf(cause *analyzer.CauseSpec) analyzer.Analyzer {
	return Analyzers[slices.IndexFunc(Analyzers, func(a analyzer.Analyzer) bool { return slices.Contains(a.Causes(), cause) })]
}

// Needs returns what all the analyzers need.
func Needs() []kube.Need {
	var all []kube.Need
	for _, a := range Analyzers {
		all = append(all, a.Needs()...)
	}
	return all
}

// Kinds returns the kinds that unstick knows, with what is needed of each.
func Kinds() *kube.Registry { return kinds() }

var kinds = sync.OnceValue(func() *kube.Registry { return kube.NewRegistry(Needs()) })

// ClusterScoped reports whether an analyzer reports on a kind that has no namespace.
func ClusterScoped(a analyzer.Analyzer) bool { return !Kinds().Namespaced(a.Needs()[0].Kind) }

// PolicyDefaults lists the causes that a policy can name, with their defaults.
func PolicyDefaults() []policy.Known {
	var known []policy.Known
	for _, cause := range Causes() {
		defaults := policy.CauseSettings{Grace: new(policy.Duration(cause.Grace)), Action: cause.Action, PatchTemplate: cause.PatchTemplate}
		if cause.UploadGrace != 0 {
			defaults.UploadGrace = new(policy.Duration(cause.UploadGrace))
		}
		_, fromMessage := messages.StageOf(cause.Name)
		known = append(known, policy.Known{Name: cause.Name, Defaults: defaults, FromMessage: fromMessage})
	}
	return known
}
