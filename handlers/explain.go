package handlers

import (
	"context"
	"slices"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/story"
)

// Explain tells the story of one workload, with what the function would do about it. It never writes.
func (p *Pipeline) Explain(ctx context.Context, kind kube.Kind, namespace, name string) (*finding.Explanation, error) {
	survey := judge.NewSurvey(ctx, p.options.Cluster, namespace, p.options.Policy())
	in, ask := survey, func(source judge.Source) []*judge.Case { return source.Survey(ctx, survey) }
	if kind == kube.Pods {
		// One pod needs no list of its namespace, unless an outage must be ruled out.
		in = judge.NewScope(p.options.Cluster, namespace, p.options.Policy())
	}
	obj, err := story.Find(ctx, in, kind, name)
	if err != nil {
		return nil, err
	}
	if kind == kube.Pods {
		ask = func(source judge.Source) []*judge.Case { return source.Look(ctx, in, obj) }
	}
	cases := slices.DeleteFunc(p.collect(ctx, in, ask), func(c *judge.Case) bool { return !story.Concerns(ctx, in, c, obj) })

	preview := new(*p.actor)
	preview.DryRun = true
	mode := preview.Mode(ctx, namespace)
	pass := preview.Pass(mode, survey)
	for _, c := range cases {
		pass.Resolve(ctx, c, false)
	}
	told := story.Tell(ctx, in, obj, cases)
	if mode.Mode != policy.Enforce {
		told.Mode = mode.Why
	}
	return told, nil
}
