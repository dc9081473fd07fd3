package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/history"
	"github.com/unstick/unstick/internal/report"
)

type historyCommand struct {
	target
	output
	since string
}

func (p *process) history() *cobra.Command {
	h := &historyCommand{target: target{process: p}}
	cmd := &cobra.Command{
		Use:   "history [-n NAMESPACE | -A] [--since 7d]",
		Short: "Tell what was stuck, what was done, and what enforce would have got wrong",
		Long: `Sum up the episodes that the function has recorded: what was stuck, for how long, and what was done.
Where a namespace is only observed, it adds what enforce would have done, how many of those workloads
then healed with no change to their spec, and a grace that would have spared them. Nothing is changed.`,
		Example: p.examples(
			"Is it safe to enforce here?", "history -n etl",
			"Last week, as one file to pass on", "history -A --since 7d -o html > history.html"),
		Args: cobra.NoArgs,
		RunE: h.run,
	}
	h.bindConnection(cmd)
	h.bindAllNamespaces(cmd)
	h.bindFormat(cmd, p, "table", "json", "markdown", "html")
	cmd.Flags().StringVar(&h.since, "since", "", "only episodes that were open within this long, such as 12h or 7d (default: all that are kept)")
	return cmd
}

func (h *historyCommand) run(cmd *cobra.Command, _ []string) error {
	period, err := parsePeriod(h.since)
	if err != nil {
		return err
	}
	api, namespace, err := h.connect(cmd.Context())
	if err != nil {
		return err
	}
	store := episode.NewStore(api, nil)
	episodes, unread := store.List(cmd.Context(), namespace, nil)
	switch {
	case apierrors.IsNotFound(unread):
		return errors.New("this cluster keeps no history, as it lacks the resource episodes.unstick.dev; install or upgrade unstick")
	case apierrors.IsForbidden(unread):
		return fmt.Errorf("%w; ask for the built-in role view, or choose another namespace with -n", unread)
	case unread != nil && len(episodes) == 0:
		return unread
	}
	var from time.Time
	if period > 0 {
		from = store.Now().Add(-period)
	}
	summary := history.New(episodes, namespace, from, store.Now())
	err = h.print(h.process, func(out io.Writer) error { return report.WriteHistory(out, summary, h.view) })
	return errors.Join(err, unread)
}

// parsePeriod reads a Go duration, or a number of days.
func parsePeriod(value string) (time.Duration, error) {
	if value == "" {
		return 0, nil
	}
	period, err := time.ParseDuration(value)
	if number, inDays := strings.CutSuffix(value, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		period = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || period <= 0 {
		return 0, fmt.Errorf("--since %q is not a length of time such as 90m, 12h or 7d", value)
	}
	return period, nil
}
