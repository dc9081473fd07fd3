// Package check finds in manifests what would get stuck. The causes, their wordings and their fixes are the
// analyzers'. A finding is an error only if it will get stuck: whatever may turn out well is a warning.
package check

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/manifest"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

// Options say what is known beyond the manifests.
type Options struct {
	// Namespace is that of the objects which name none. It is empty if that is not known.
	Namespace string
	Policy    *policy.Policy
	// Cluster, if set, is asked about what is not in the input. It needs a Namespace.
	Cluster *Cluster
}

type checker struct {
	policy *policy.Policy
	input  *input
	// live is nil without a cluster.
	live   *live
	report *Report
}

// Run checks the objects that manifest.Read returned, and reports its errors too.
func Run(ctx context.Context, objects []*manifest.Object, unread []*manifest.Error, options Options) *Report {
	report := &Report{Objects: len(objects), Live: options.Cluster != nil, Findings: []Finding{}}
	for _, err := range unread {
		report.unreadable(err)
	}
	c := &checker{policy: options.Policy, input: newInput(objects, options.Namespace, report), report: report}
	if options.Cluster != nil {
		c.live = newLive(options.Cluster, report)
	}
	report.Workloads = len(c.input.workloads)
	for _, w := range c.input.workloads {
		c.checkWorkload(ctx, w)
	}
	for _, claim := range c.input.claims {
		c.checkClaim(ctx, claim)
	}
	for _, budget := range c.input.budgets {
		c.checkBudget(budget)
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return report
}

func (c *checker) checkWorkload(ctx context.Context, w *workload) {
	// The containers are judged as they will run: with what the cluster's webhooks add, where that is known.
	pod, admitted := w.pod(), false
	if c.live != nil {
		pod, admitted = c.dryRun(ctx, w, pod)
	}
	s := w.subject(pod, c.policy)

	predictions := causes.PredictSidecarOutlives(s, func(container *corev1.Container) (string, bool) {
		return c.input.configuration(w, container)
	})
	predictions = append(predictions, causes.PredictInitOrder(s))
	for i := range s.Containers {
		container := &s.Containers[i]
		predictions = append(predictions, predictImage(w, container, admitted))
		if container.Image != causes.InjectedImage {
			predictions = append(predictions, causes.PredictProbes(s, container)...)
		}
	}
	for _, p := range predictions {
		if p != nil {
			c.add(w.object, w.containerPath(p.Container).Child(p.Field...), p)
		}
	}
	if w.cronJob != nil && w.idle == "" {
		if p := causes.PredictScheduleBlocked(w.cronJob); p != nil {
			c.add(w.object, p.Field, p)
		}
	}
	c.checkImageVolumes(w)
	c.checkReferences(ctx, w.object, w.references())
}

// add reports a prediction at a field of an object.
func (c *checker) add(o *object, at manifest.Path, p *analyzer.Prediction) {
	switch {
	case o.idle != "":
		p.Doubt("for now " + o.idle)
	case o.optedOut || slices.ContainsFunc(c.input.find(namespaces, "", o.namespace), isOptedOut):
		p.Doubt("it is marked " + wellknown.Ignore)
	}
	f := Finding{
		Level: Warning, Cause: p.Cause, Place: o.place(at), Namespace: o.namespace, Kind: o.GetKind(), Name: o.name(),
		Container: p.Container, Summary: p.Summary, Fix: p.Fix, InitContainers: p.InitContainers,
	}
	if p.Certain {
		f.Level = Error
	}
	c.report.Findings = append(c.report.Findings, f)
}

func isOptedOut(o *object) bool { return facts.OptedOut(&o.Unstructured) }
