package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/klog/v2"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/report"
	"github.com/unstick/unstick/internal/wait"
)

type waitCommand struct {
	target
	output
	manifests         []string
	recursive         bool
	selector          string
	timeout, patience time.Duration
}

func (p *process) wait() *cobra.Command {
	w := &waitCommand{target: target{process: p}}
	cmd := &cobra.Command{
		Use:   "wait (TYPE/NAME... | -f FILE | [TYPE] -l SELECTOR)",
		Short: "Wait for a rollout or a Job, and fail with the cause as soon as it cannot succeed",
		Long: `Wait until Deployments, StatefulSets and DaemonSets have rolled out, Jobs are complete, and pods
are ready or complete. What is missing gets a short patience to arrive. A slow pull, a node that
is coming and a Job that works get all of the timeout. Nothing is changed.

Exit status: 0 when all are done; 1 when one has failed or cannot succeed, or at the timeout; 2 on an error.`,
		Example: p.examples(
			"A rollout and its migration", "wait deploy/api job/migrate -n shop",
			"All that was just applied", "wait -f manifests/ --timeout 5m",
			"One Helm release", "wait -l app.kubernetes.io/instance=shop -n shop"),
		ValidArgsFunction: w.completeWaitable,
		RunE:              w.run,
	}
	w.bindConnection(cmd)
	w.bindFormat(cmd, p, "text", "json", "yaml")
	flags := cmd.Flags()
	flags.StringArrayVarP(&w.manifests, "filename", "f", nil,
		"the manifests that were applied: a file, a folder, or - for standard input")
	flags.BoolVarP(&w.recursive, "recursive", "R", false, "with -f, read the folders below a folder too")
	flags.StringVarP(&w.selector, "selector", "l", "", "the workloads that have these labels, themselves or on their pods")
	flags.DurationVar(&w.timeout, "timeout", 10*time.Minute, "how long to wait in all; 0 for no limit")
	flags.DurationVar(&w.patience, "patience", time.Minute,
		"how long a missing Secret, an image, room on a node or a crash at start-up may take to come right")
	return cmd
}

func (w *waitCommand) run(cmd *cobra.Command, args []string) error {
	if w.timeout < 0 || w.patience < 0 {
		return errors.New("--timeout and --patience cannot be negative")
	}
	request, err := w.parse(args)
	if err != nil {
		return err
	}
	api, namespace, err := w.connect(cmd.Context())
	if err != nil {
		return err
	}
	workloads, err := request.resolve(cmd.Context(), api, namespace)
	if err != nil {
		return err
	}
	policy, err := config.Load("")
	if err != nil {
		return err
	}
	// client-go would log each watch that breaks, in the middle of the progress display.
	ctx := klog.NewContext(w.interruptible(), klog.Logger{})
	result := wait.Run(ctx, wait.Options{
		Cluster: api, Workloads: workloads, Policy: policy, Patience: w.patience, Timeout: w.timeout, Observer: w.observer(),
	})
	return w.conclude(result)
}

func (w *waitCommand) observer() wait.Observer {
	file, ok := w.errOut.(*os.File)
	if !ok || !isTerminal(file) || w.env["TERM"] == "dumb" {
		return &wait.Log{Out: w.errOut}
	}
	// The terminal that a CI runner provides has no size, or is stored as a log.
	if columns, _, _ := term.GetSize(int(file.Fd())); columns == 0 || w.env["CI"] != "" {
		return &wait.Log{Out: w.errOut}
	}
	return &wait.Screen{Out: file, Size: func() (int, int) {
		columns, lines, _ := term.GetSize(int(file.Fd()))
		return columns, lines
	}}
}

func (w *waitCommand) conclude(result *finding.WaitResult) error {
	failed, errs := result.Count(finding.WaitFailed)+result.Count(finding.WaitTimedOut), result.Count(finding.WaitError)
	if w.view.Format.Structured() || failed > 0 || errs == 0 {
		if err := w.print(w.process, func(out io.Writer) error { return report.WriteWait(out, result, w.view) }); err != nil {
			return err
		}
	}
	for _, workload := range result.Workloads {
		if workload.Outcome == finding.WaitError {
			name := path.Join(workload.Namespace, workload.Name)
			w.printLines("error", fmt.Sprintf("%s %s: %s", workload.Kind, name, workload.Message))
		}
	}
	switch {
	case errs > 0:
		return errPrinted
	case failed > 0:
		return errStuck
	case result.Count(finding.WaitUnfinished) > 0:
		return errors.New("stopped before the end")
	default:
		return nil
	}
}

// completeWaitable offers, for any argument, what completeWorkload offers of the types that can be waited for.
func (w *waitCommand) completeWaitable(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	offers, directive := w.completeWorkload(cmd, nil, typed)
	return slices.DeleteFunc(offers, func(offer string) bool {
		kindName, _, _ := strings.Cut(offer, "/")
		_, err := waitableKinds(kindName)
		return err != nil
	}), directive
}
