package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/report"
	"github.com/unstick/unstick/internal/text"
)

// formatFlag is the flag -o.
type formatFlag struct {
	value   *report.Format
	allowed []string
}

func (f formatFlag) String() string { return string(*f.value) }
func (f formatFlag) Type() string   { return "format" }

func (f formatFlag) Set(name string) error {
	if !slices.Contains(f.allowed, name) {
		return fmt.Errorf("must be one of %s", strings.Join(f.allowed, ", "))
	}
	*f.value = report.Format(name)
	return nil
}

// output is the flags that say how findings are shown.
type output struct {
	view        report.Options
	failOnStuck bool
	// empty means that there was nothing to analyze, and that the user has been told so.
	empty bool
}

// bindFormat adds -o, whose default is the first of the formats.
func (o *output) bindFormat(cmd *cobra.Command, p *process, allowed ...string) {
	o.view = report.Options{Format: report.Format(allowed[0]), Colour: wantsColour(isTerminal(p.out), p.env)}
	cmd.Flags().VarP(formatFlag{&o.view.Format, allowed}, "output", "o", "one of "+strings.Join(allowed, ", "))
	complete(cmd, "output", func(context.Context) []string { return allowed })
}

func (o *output) bindReport(cmd *cobra.Command, p *process) {
	o.bindFormat(cmd, p, "table", "wide", "json", "yaml", "markdown")
	cmd.Flags().BoolVar(&o.failOnStuck, "fail-on-stuck", false, "exit with status 1 if anything is past its grace")
}

func wantsColour(terminal bool, env map[string]string) bool {
	return terminal && env["NO_COLOR"] == "" && env["TERM"] != "dumb"
}

// finish prints a report and whatever went wrong, and returns what decides the exit status.
func (o *output) finish(p *process, r *finding.Report) error {
	var err error
	// If nothing could be read, a summary would wrongly say that nothing is stuck.
	unread := r.Judged == 0 && len(r.Findings) == 0 && len(r.Errors) > 0
	if o.view.Format.Structured() || (!o.empty && !unread) {
		err = o.print(p, func(out io.Writer) error { return report.Write(out, r, o.view) })
	}
	p.printLines("warning", r.Warnings...)
	p.printLines("error", advise(r.Errors)...)
	failed := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Remedy.Status == finding.Failed })
	switch {
	case err != nil:
		return err
	case r.Unfinished:
		return errors.New("stopped before the end")
	case len(r.Errors) > 0 || failed:
		return errPrinted
	case o.failOnStuck && r.Stuck():
		return errStuck
	default:
		return nil
	}
}

// advise folds the API server's RBAC denials into one line that says what to do.
func advise(problems []string) []string {
	var rest, refusals []string
	for _, problem := range problems {
		if strings.Contains(problem, " is forbidden: User ") {
			refusals = append(refusals, problem)
		} else {
			rest = append(rest, problem)
		}
	}
	if len(refusals) == 0 {
		return rest
	}
	_, line, _ := strings.Cut(refusals[0], " is forbidden: ")
	if len(refusals) > 1 {
		line += fmt.Sprintf(" (and %s more)", text.Count(len(refusals)-1, "read"))
	}
	return append(rest, line+"; ask for that right (the built-in role view has all that a scan needs), or choose another namespace with -n")
}

// withAdvice is advise for an error, which has one problem on each line.
func withAdvice(err error) error {
	return errors.New(strings.Join(advise(strings.Split(err.Error(), "\n")), "\n"))
}
