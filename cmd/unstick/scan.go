package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

type scan struct {
	target
	output
	apply    bool
	selector string
}

func (p *process) scan() *cobra.Command {
	s := &scan{target: target{process: p}}
	cmd := &cobra.Command{
		Use:   "scan [-n NAMESPACE | -A | -f FILE...]",
		Short: "List what is stuck, in a cluster or in pasted kubectl output",
		Long: `List what is stuck, the worst first, with the remedy that --apply would carry out.
Nothing is changed without --apply.

Files may hold kubectl's JSON, YAML, descriptions or tables, also inside a chat message.`,
		Example: p.examples(
			"Everything that is stuck", "scan -A",
			"Fail the stuck Jobs of one team", "scan -n etl -l team=data --apply",
			"What someone pasted", "scan -f paste.txt",
			"In a pipeline", "scan -n etl -o json --fail-on-stuck"),
		RunE: s.run,
	}
	s.bindConnection(cmd)
	s.bindAllNamespaces(cmd)
	s.bindFiles(cmd)
	s.bindPolicy(cmd)
	s.bindReport(cmd, p)
	cmd.Flags().BoolVar(&s.apply, "apply", false, "carry out the planned remedies, except in namespaces whose mode is off")
	cmd.Flags().StringVarP(&s.selector, "selector", "l", "", "only what has these labels, itself or through an owner")
	return cmd
}

func (s *scan) run(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && len(s.files) == 0 {
		return fmt.Errorf("scan takes no argument such as %q: give a file with -f, or a workload to %s explain", args[0], s.name)
	}
	s.files = append(s.files, args...)
	if s.apply && len(s.files) > 0 {
		return errors.New("--apply needs a live cluster: a file only supports a plan")
	}
	options := handlers.Options{Consent: true, DryRun: !s.apply}
	var err error
	if s.selector != "" {
		if options.Selector, err = labels.Parse(s.selector); err != nil {
			return fmt.Errorf("-l: %w", err)
		}
	}

	ctx := cmd.Context()
	if s.apply {
		ctx = s.interruptible() // What has been done so far must be reported.
	}
	ctx = s.withWarningLog(ctx)
	progress := startProgress(s.errOut)
	source, err := s.open(ctx)
	if err != nil {
		progress.stop()
		return err
	}
	if s.apply {
		source.policy.announce()
	}
	progress.watch(source.reader)
	options.Cluster, options.Policy, options.Progress = source.reader, source.policy.get, progress.set
	report := handlers.New(options).Sweep(ctx, source.namespace)
	progress.stop()
	if report.Judged > 0 || len(report.Errors) == 0 {
		source.policy.announce()
	}

	report.Errors = append(source.problems, report.Errors...)
	if len(s.files) > 0 && report.Judged == 0 && len(report.Errors) == 0 {
		report.Errors = []string{nothingToJudge(source)}
	}
	s.view.Namespace, s.view.Files, s.view.Next = source.namespace, len(s.files) > 0, s.next(report, source.namespace)
	if source.fullScan != "" {
		s.view.Next = append(s.view.Next, source.fullScan)
	}
	err = s.finish(s.process, report)
	if s.apply {
		return cmp.Or(source.policy.err(), err)
	}
	return err
}

func nothingToJudge(source *clusterSource) string {
	where := "the input"
	if source.namespace != "" {
		where = "namespace " + source.namespace + " of the input"
	}
	if source.fullScan != "" {
		return "nothing to judge: " + where + " shows no workload, and no Event of a fault that lasts; for the rest, run: " + source.fullScan
	}
	return "nothing to judge: " + where + " has no pod, workload or claim; save them with: kubectl get all,pvc,events -o yaml"
}

// next suggests what to run after this report.
func (s *scan) next(report *finding.Report, namespace string) []string {
	var next []string
	for _, f := range report.Findings {
		ref := f.Owner
		if _, ok := kindNamed(ref.Kind); !ok {
			ref = f.Object()
		}
		if _, ok := kindNamed(ref.Kind); ok && ref.Kind != "Pods" {
			next = append(next, fmt.Sprintf("%s explain %s -n %s%s", s.name, text.Word(strings.ToLower(ref.Kind)+"/"+ref.Name), text.Name(f.Namespace), s.sameFlags()))
			break
		}
	}
	planned := slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.Remedy.Status == finding.Planned })
	switch {
	case len(s.files) > 0:
	case planned:
		scope := "-A"
		if namespace != "" {
			scope = "-n " + text.Name(namespace)
		}
		if s.selector != "" {
			scope += " -l " + text.Word(s.selector)
		}
		next = append(next, fmt.Sprintf("%s scan %s%s --apply", s.name, scope, s.sameFlags()))
	case len(report.Findings) == 0 && namespace != "":
		next = append(next, fmt.Sprintf("%s scan -A%s", s.name, s.sameFlags()))
	}
	return next
}
