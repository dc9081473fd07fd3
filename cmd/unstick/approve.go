package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/episode/tracker"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/reconcile"
	"github.com/unstick/unstick/internal/remediate"
	"github.com/unstick/unstick/internal/text"
)

type approve struct {
	target
	yes     bool
	timeout time.Duration
}

func (p *process) approve() *cobra.Command {
	a := &approve{target: target{process: p}}
	cmd := &cobra.Command{
		Use:   "approve TYPE/NAME",
		Short: "Carry out one remedy that the mode, an outage or a budget holds",
		Long: `Show a workload's remedy, ask, evaluate the workload again, and carry out that one remedy with
your own rights. Your user name is recorded with it.

It releases a hold by the namespace's mode, an outage or a budget. It never releases maxMode,
an opt-out, or a rule that protects running work. It knows the installed policy's maxMode
only if you may read that policy, and warns if you may not.

Exit status: 0 if the remedy was applied; 1 if it was not; 2 on an error.`,
		Example: p.examples(
			"Fail one Job in a namespace that is only observed", "approve job/report -n etl",
			"The oldest stuck run of a CronJob, without being asked", "approve cronjob/nightly -n etl --yes"),
		ValidArgsFunction: a.completeWorkload,
		RunE:              a.run,
	}
	a.bindConnection(cmd)
	a.bindPolicy(cmd)
	cmd.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask")
	cmd.Flags().DurationVar(&a.timeout, "timeout", time.Minute, "how long to wait for Kubernetes' next attempt to fail, if the remedy waits for that")
	return cmd
}

func (a *approve) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 || len(args) == 1 && !strings.Contains(args[0], "/") {
		return fmt.Errorf("name one workload with its type, as in: %s approve job/report", a.name)
	}
	kind, name, err := parseWorkload(cmd, args)
	if err != nil {
		return err
	}
	ctx := a.withWarningLog(cmd.Context())
	source, err := a.open(ctx)
	if err != nil {
		return err
	}
	api := source.reader.(*kube.API) // The command takes no files.
	user, err := api.User(ctx)
	if err != nil {
		return err
	}
	episodes := tracker.New(api, episode.NewStore(api, remediate.New(api, source.policy.get)), tracker.Hooks{})
	reconciler := reconcile.New(reconcile.Options{
		Cluster: api, Policy: source.policy.get, Listener: reconcile.TrackingListener{Listener: finding.Listeners{}, Tracker: episodes},
	})
	proposal, err := reconciler.Propose(ctx, analyzer.Key{Kind: kind, Namespace: source.namespace, Name: name}, user)
	if errors.Is(err, kube.ErrAbsent) {
		return fmt.Errorf("%w in namespace %s; choose another with -n", err, source.namespace)
	}
	if err != nil {
		return withAdvice(err)
	}
	source.policy.announce()
	if proposal == nil {
		return a.notApplied("%s/%s has no finding, so there is nothing to approve.", kind.Name, name)
	}
	a.show(proposal)
	if !proposal.Possible() {
		return cmp.Or(source.policy.err(), a.refused(&proposal.Approved))
	}
	if agreed, err := a.confirm(user); !agreed {
		return cmp.Or(err, a.notApplied("Nothing was changed."))
	}
	return a.applyRemedy(a.withWarningLog(a.interruptible()), reconciler, proposal, user)
}

func (a *approve) say(format string, args ...any) {
	fmt.Fprintln(a.out, text.CILog(text.Line(fmt.Sprintf(format, args...))))
}

func (a *approve) show(p *reconcile.Proposal) {
	f := &p.Held
	a.say("Workload: %s in namespace %s", f.Workload, f.Namespace)
	a.say("Cause:    %s: %s", f.Cause, f.Summary)
	a.say("Fix:      %s", f.Fix)
	a.say("Manual:   %s", finding.Manual(f.Cause))
	if remedy := p.Approved.Remedy; remedy.Target != nil && p.Deletes > 1 {
		a.say("Remedy:   %s on %s, which deletes %d objects", remedy.Action, remedy.Target, p.Deletes)
	} else if remedy.Target != nil {
		a.say("Remedy:   %s on %s", remedy.Action, remedy.Target)
	}
	if f.Remedy.Status == finding.Held && p.Possible() {
		a.say("Held:     %s", f.Remedy.Reason)
	}
	if p.Others > 0 {
		a.say("Left:     %d more of this workload, which each need an approval of their own", p.Others)
	}
}

func (a *approve) confirm(user string) (bool, error) {
	if a.yes {
		return true, nil
	}
	fmt.Fprintf(a.errOut, "Carry it out as %s? [y/N] ", text.Line(user))
	answer := bufio.NewScanner(a.in)
	if !answer.Scan() {
		fmt.Fprintln(a.errOut)
		return false, errors.New("no answer came; give --yes to approve without being asked")
	}
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer.Text()))), nil
}

// applyRemedy waits a little for a remedy that is safe only just after a failed attempt, as a person cannot time that.
func (a *approve) applyRemedy(ctx context.Context, reconciler *reconcile.Reconciler, p *reconcile.Proposal, user string) error {
	waiting, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	f := reconciler.Approve(ctx, p)
	unconfirmed := func() bool { return f != nil && f.Remedy.Guard == finding.GuardUnconfirmed && waiting.Err() == nil }
	if unconfirmed() {
		a.printLines("note", fmt.Sprintf("waiting up to %s, as %s", a.timeout, f.Remedy.Reason))
	}
	for unconfirmed() {
		select {
		case <-time.After(time.Second):
			f = reconciler.Approve(ctx, p)
		case <-waiting.Done():
		}
	}
	switch {
	case f == nil:
		return a.notApplied("The workload has changed, and that is no longer its remedy. Nothing was changed.")
	case f.Remedy.Status == finding.Failed:
		return fmt.Errorf("%s failed: %s", f.Remedy.Action, f.Remedy.Reason)
	case f.Remedy.Status != finding.Applied:
		return a.refused(f)
	}
	a.say("Applied %s to %s, approved by %s.", f.Remedy.Action, f.Remedy.Target, user)
	return nil
}

func (a *approve) refused(f *finding.Finding) error {
	switch remedy := f.Remedy; {
	case remedy.Status == finding.Applied:
		return a.notApplied("The remedy has been applied already.")
	case remedy.Status == finding.Planned:
		return a.notApplied("Nothing was changed.")
	case remedy.Release != "" && remedy.Guard != finding.GuardMode:
		return a.notApplied("Not applied: %s. An approval does not change that; %s.", remedy.Reason, remedy.Release)
	default:
		return a.notApplied("Not applied: %s. An approval does not change that.", remedy.Reason)
	}
}

func (a *approve) notApplied(format string, args ...any) error {
	a.say(format, args...)
	return errStuck
}
