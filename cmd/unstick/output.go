package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

// format is the value of -o.
type format struct {
	name    string
	allowed []string
}

func (f *format) String() string { return f.name }
func (f *format) Type() string   { return "format" }

func (f *format) Set(name string) error {
	if !slices.Contains(f.allowed, name) {
		return fmt.Errorf("must be one of %s", strings.Join(f.allowed, ", "))
	}
	f.name = name
	return nil
}

func (f *format) bind(cmd *cobra.Command, allowed ...string) {
	f.name, f.allowed = allowed[0], allowed
	cmd.Flags().VarP(f, "output", "o", "one of "+strings.Join(allowed, ", "))
	complete(cmd, "output", func(context.Context) []string { return allowed })
}

func (f *format) structured() bool { return f.name == "json" || f.name == "yaml" }

// encode writes a value as JSON or YAML. Both escape C0 controls by themselves, but would pass
// on the other characters that a terminal obeys.
func encode[T any](out io.Writer, f *format, value T) error {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	var safe bytes.Buffer
	for _, r := range data.String() {
		switch {
		case r == '\n' || unicode.IsGraphic(r):
			safe.WriteRune(r)
		case f.name == "yaml":
			// The YAML encoder would undo an escape, so the escape itself becomes the text.
			fmt.Fprintf(&safe, `\\u%04x`, r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&safe, `\u%04x`, unit)
			}
		}
	}
	encoded, err := safe.Bytes(), error(nil)
	if f.name == "yaml" {
		encoded, err = yaml.JSONToYAML(encoded)
	}
	if err == nil {
		_, err = out.Write(encoded)
	}
	return err
}

// output is the flags that say how a report is shown.
type output struct {
	format      format
	failOnStuck bool
	// unjudged means that there was nothing to judge, which has been said.
	unjudged bool
}

func (o *output) bindReport(cmd *cobra.Command) {
	o.format.bind(cmd, "table", "wide", "json", "yaml", "markdown")
	cmd.Flags().BoolVar(&o.failOnStuck, "fail-on-stuck", false, "exit with status 1 if anything is past its grace")
}

// finish prints a report and whatever went wrong, and returns what decides the exit status.
func (o *output) finish(p *process, report *finding.Report, end closing) error {
	var err error
	switch {
	case o.format.structured():
		err = encode(p.out, &o.format, report)
	case o.unjudged, report.Judged == 0 && len(report.Findings) == 0 && len(report.Errors) > 0:
		// There is nothing to show, and least of all that everything is fine.
	default:
		screen := p.screen()
		screen.report(report, o.format.name, end)
		err = screen.flush()
	}
	p.complain("warning", report.Warnings...)
	p.complain("error", advise(report.Errors)...)
	failed := slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.Remedy.Status == finding.Failed })
	switch {
	case err != nil:
		return err
	case report.Unfinished:
		return errors.New("stopped before the end")
	case len(report.Errors) > 0 || failed:
		return errTold
	case o.failOnStuck && report.Stuck():
		return errStuck
	default:
		return nil
	}
}

// advise folds the API server's refusals into one line that says what to do.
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
