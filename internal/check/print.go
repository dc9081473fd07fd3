package check

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/report"
	"github.com/unstick/unstick/internal/text"
)

// Formats lists what Write can write. The first is the default.
var Formats = []string{"text", "json", "sarif", "github"}

// Write writes a report. The format "text" leaves its errors to the caller, for standard error.
func Write(w io.Writer, r *Report, format, version string) error {
	var out string
	switch format {
	case "json":
		return writeJSON(w, r)
	case "sarif":
		return writeJSON(w, newSARIF(r, version))
	case "github":
		out = r.github()
	default:
		out = text.CILog(r.text())
	}
	_, err := io.WriteString(w, out)
	return err
}

func writeJSON(w io.Writer, value any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(w, text.CILog(text.JSON(encoded.String())))
	return err
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func (r Remark) String() string {
	if r.File == "" {
		return r.Message
	}
	return r.Place.String() + ": " + r.Message
}

func (f Finding) object() string {
	if f.Namespace == "" {
		return f.Kind + " " + f.Name
	}
	return f.Kind + " " + f.Namespace + "/" + f.Name
}

// lines returns what a finding says, each on one line.
func (f Finding) lines() []string {
	lines := []string{text.Line(f.Summary), text.Line("fix: " + f.Fix)}
	if f.Source != "" {
		lines = append(lines, text.Line("template: "+f.Source))
	}
	return lines
}

func (r *Report) text() string {
	var out strings.Builder
	for _, f := range r.Findings {
		heading := fmt.Sprintf("%s: %s: %s: %s", f.Place, f.Level, f.object(), f.Cause)
		fmt.Fprintf(&out, "%s\n  %s\n\n", text.Line(heading), strings.Join(f.lines(), "\n  "))
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&out, "note:", text.Line(note.String()))
	}
	out.WriteString(r.summary())
	var causes []finding.Cause
	for _, f := range r.Findings {
		causes = append(causes, f.Cause)
	}
	if len(causes) > 0 {
		fmt.Fprintln(&out, report.Manual(causes))
	}
	return out.String()
}

// summary is empty if nothing was read, as "0 errors" would then mislead.
func (r *Report) summary() string {
	if r.Objects == 0 {
		return ""
	}
	summary := fmt.Sprintf("%s and %s in %s (%s).", text.Count(r.Count(Error), "error"), text.Count(r.Count(Warning), "warning"),
		text.Count(r.Objects, "object"), text.Count(r.Workloads, "workload"))
	if len(r.Errors) > 0 {
		summary += " Not everything could be checked."
	}
	return summary + "\n"
}
