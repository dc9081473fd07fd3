package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/report"
)

type explain struct {
	target
	output
}

func (p *process) explain() *cobra.Command {
	e := &explain{target: target{process: p}}
	cmd := &cobra.Command{
		Use:   "explain TYPE/NAME",
		Short: "Tell why one workload is stuck, how to fix it, and what unstick would do",
		Long: `Tell the story of one pod, workload, claim, disruption budget or namespace: the cause, its owners,
a timeline, the last log lines, the fix, and what unstick would do or what holds it back.
A name without a type is a pod's. Nothing is changed.`,
		Example: p.examples(
			"A Job that never ends", "explain job/report -n etl",
			"A CronJob that has stopped firing", "explain cj nightly",
			"A pod that someone pasted", "explain po/report-7x2kq -f paste.txt"),
		ValidArgsFunction: e.completeWorkload,
		RunE:              e.run,
	}
	e.bindConnection(cmd)
	e.bindFiles(cmd)
	e.bindPolicy(cmd)
	e.bindFormat(cmd, p, "text", "json", "yaml")
	return cmd
}

func (e *explain) run(cmd *cobra.Command, args []string) error {
	kind, name, err := parseWorkload(cmd, args)
	if err != nil {
		return err
	}
	ctx := e.withWarningLog(cmd.Context())
	source, err := e.open(ctx)
	if err != nil {
		return err
	}
	e.printLines("error", source.problems...)
	pipeline := handlers.New(handlers.Options{Cluster: source.reader, Policy: source.policy.get, DryRun: true})
	explanation, err := explainIn(ctx, pipeline, source, kind, name)
	if errors.Is(err, kube.ErrAbsent) && registry.Kinds().Namespaced(kind) {
		return fmt.Errorf("%w in namespace %s; choose another with -n", err, source.namespace)
	}
	if err != nil {
		return withAdvice(err)
	}
	source.policy.announce()
	e.view.Files = len(e.files) > 0
	err = e.print(e.process, func(out io.Writer) error { return report.WriteExplanation(out, explanation, e.view) })
	e.printLines("warning", explanation.Warnings...)
	e.printLines("error", advise(explanation.Errors)...)
	if err == nil && len(explanation.Errors)+len(source.problems) > 0 {
		return errPrinted
	}
	return err
}

// explainIn searches the namespace that was asked for. Files have no current one, so all of theirs are tried.
func explainIn(ctx context.Context, pipeline *handlers.Pipeline, source *clusterSource, kind kube.Kind, name string) (*finding.Explanation, error) {
	snapshot, files := source.reader.(*kube.Snapshot)
	if !files || source.namespace != "" || !registry.Kinds().Namespaced(kind) {
		return pipeline.Explain(ctx, kind, source.namespace, name)
	}
	var (
		explanation *finding.Explanation
		found       []string
	)
	for _, namespace := range snapshot.Namespaces() {
		if one, err := pipeline.Explain(ctx, kind, namespace, name); err == nil {
			explanation, found = one, append(found, namespace)
		}
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("%s %q %w", kind.Name, name, kube.ErrOmitted)
	case 1:
		return explanation, nil
	default:
		return nil, fmt.Errorf("%s %q is in namespaces %s; choose one with -n", kind.Name, name, strings.Join(found, ", "))
	}
}
