package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/recording"
	"github.com/unstick/unstick/internal/text"
)

func (p *process) record() *cobra.Command {
	t := &target{process: p}
	var length time.Duration
	cmd := &cobra.Command{
		Use:   "record [-n NAMESPACE | -A]",
		Short: "Write a cluster's workloads and their changes as CloudEvents, for replay",
		Long: `Write the workloads as they are, and then their changes until interrupted, to standard output.

Env values, commands and arguments, probes, termination messages and most annotations are removed.
Names, labels, images and the messages of Events stay: read a recording before you share it.`,
		Example: p.examples(
			"The present state alone", "record -n etl --for 0s > incident.jsonl",
			"Ten minutes of the whole cluster", "record -A --for 10m | gzip > incident.jsonl.gz"),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := p.withWarningLog(p.interruptible())
			api, namespace, err := t.connect(ctx)
			if err != nil {
				return err
			}
			follow := ctx
			if cmd.Flags().Changed("for") {
				var cancel context.CancelFunc
				follow, cancel = context.WithTimeout(ctx, length)
				defer cancel()
			} else {
				fmt.Fprintln(p.errOut, "Recording; stop with Ctrl-C.")
			}
			recorder := &recording.Recorder{
				API: api, Namespace: namespace, Out: &ciEscaper{out: p.out}, Watch: events.Watch,
				Skipped: func(err error) { p.printLines("warning", "left out: "+err.Error()) },
			}
			written, err := recorder.Record(ctx, follow)
			if err != nil {
				return withAdvice(err)
			}
			fmt.Fprintf(p.errOut, "Recorded %s. Next: %s replay FILE\n", text.Count(written, "event"), p.name)
			return nil
		},
	}
	t.bindConnection(cmd)
	t.bindAllNamespaces(cmd)
	cmd.Flags().DurationVar(&length, "for", 0, "stop after this long (default: when interrupted)")
	return cmd
}
