// Package report groups and counts findings, and writes them for people and for programs.
package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

// Format is a value of the flag -o.
type Format string

// The formats. An explanation has Text, JSON and YAML, and a report has all but Text.
const (
	Table    Format = "table"
	Wide     Format = "wide"
	Markdown Format = "markdown"
	Text     Format = "text"
	JSON     Format = "json"
	YAML     Format = "yaml"
)

// Structured reports whether the format is for programs.
func (f Format) Structured() bool { return f == JSON || f == YAML }

// Options say how to write findings, and where they came from.
type Options struct {
	Format Format
	Colour bool
	// Namespace is the one that was scanned, or empty for all.
	Namespace string
	// Files means that the findings are a plan, at the time of their input.
	Files bool
	// Next are the commands to suggest under a table.
	Next []string
}

// Write writes a report whose findings are sorted.
func Write(out io.Writer, report *finding.Report, options Options) error {
	if options.Format == JSON && len(report.Findings) > 0 {
		return writeJSON(out, report)
	}
	if options.Format.Structured() {
		return encode(out, options.Format, report)
	}
	p := newPrinter(out, options)
	if len(report.Findings) > 0 {
		switch options.Format {
		case Markdown:
			p.markdown(report)
		case Wide:
			p.wide(report)
		default:
			p.table(report)
		}
		p.line()
	}
	p.summary(report)
	return p.out.Flush()
}

// WriteExplanation writes the explanation of one workload.
func WriteExplanation(out io.Writer, explanation *finding.Explanation, options Options) error {
	if options.Format.Structured() {
		return encode(out, options.Format, explanation)
	}
	p := newPrinter(out, options)
	p.explanation(explanation)
	return p.out.Flush()
}

// writeJSON encodes one finding at a time, as the text of them all takes more memory than the scan did.
func writeJSON(out io.Writer, report *finding.Report) error {
	const indent = "    "
	rest := *report
	rest.Findings = []finding.Finding{}
	frame, err := marshal(&rest, "")
	if err != nil {
		return err
	}
	before, after, _ := strings.Cut(text.JSON(frame), `"findings": []`)
	buffered, separator := bufio.NewWriter(out), before+`"findings": [`
	for i := range report.Findings {
		one, err := marshal(&report.Findings[i], indent)
		if err != nil {
			return err
		}
		fmt.Fprint(buffered, separator, "\n", indent, text.JSON(strings.TrimSuffix(one, "\n")))
		separator = ","
	}
	fmt.Fprint(buffered, "\n  ]", after)
	return buffered.Flush()
}

func marshal[T any](value T, prefix string) (string, error) {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, "  ")
	err := encoder.Encode(value)
	return data.String(), err
}

func encode[T any](out io.Writer, format Format, value T) error {
	data, err := marshal(value, "")
	if err != nil {
		return err
	}
	if format == JSON {
		_, err := io.WriteString(out, text.JSON(data))
		return err
	}
	// The YAML encoder would undo an escape, so the escape itself becomes the text.
	escaped := text.ReplaceHidden(data, func(r rune) string { return fmt.Sprintf(`\\u%04x`, r) })
	encoded, err := yaml.JSONToYAML([]byte(escaped))
	if err == nil {
		_, err = out.Write(encoded)
	}
	return err
}
