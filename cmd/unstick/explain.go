package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/report"
)

// explainable returns the kinds that explain takes: workloads, and whatever else is reported on.
func explainable() []kube.Kind {
	var kinds []kube.Kind
	for _, need := range slices.Backward(registry.Kinds().Needs()) {
		if need.Info.Workload || need.Reported || need.Kind != kube.Events && need.WakeOn&(kube.OnWarning|kube.OnChange) != 0 {
			kinds = append(kinds, need.Kind)
		}
	}
	return kinds
}

func kindNamed(name string) (kube.Kind, error) {
	if kind, _ := registry.Kinds().Named(name); slices.Contains(explainable(), kind) {
		return kind, nil
	}
	var names []string
	for _, kind := range explainable() {
		names = append(names, strings.ToLower(kind.Name))
	}
	last := len(names) - 1
	return kube.Kind{}, fmt.Errorf("cannot explain a %q: give a %s or %s", name, strings.Join(names[:last], ", "), names[last])
}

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
	kind, name, err := e.parseWorkload(args)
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
		return errors.New(advise([]string{err.Error()})[0])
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

func (e *explain) parseWorkload(args []string) (kind kube.Kind, name string, err error) {
	if len(args) > 0 {
		args = slices.Concat(strings.SplitN(args[0], "/", 2), args[1:])
	}
	switch {
	case len(args) == 1:
		return kube.Pods, args[0], nil
	case len(args) != 2 || args[1] == "":
		return kind, "", fmt.Errorf("name one workload, as in: %s explain job/report", e.name)
	}
	kind, err = kindNamed(args[0])
	return kind, args[1], err
}

// explainIn searches the namespace that was asked for. Files have no current one, so all of theirs are tried.
func explainIn(ctx context.Context, pipeline *handlers.Pipeline, source *opened, kind kube.Kind, name string) (*finding.Explanation, error) {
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
