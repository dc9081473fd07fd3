package check

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/unstick/unstick/internal/manifest"
	"github.com/unstick/unstick/internal/text"
)

// The escapes of a GitHub workflow command's message and of its properties.
var (
	githubMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

func (r *Report) github() string {
	var out strings.Builder
	annotate := func(level string, at Place, title string, lines ...string) {
		properties := "title=" + githubProperty.Replace(text.Line(title))
		switch {
		case at.File == manifest.Stdin:
			lines[0] = at.String() + ": " + lines[0]
		case at.File != "":
			properties += ",file=" + githubProperty.Replace(text.Line(filepath.ToSlash(at.File)))
			if at.Line > 0 {
				properties += fmt.Sprintf(",line=%d", at.Line)
			}
		}
		command := fmt.Sprintf("%s %s::%s", level, properties, githubMessage.Replace(strings.Join(lines, "\n")))
		fmt.Fprintf(&out, "::%s\n", text.CILog(command))
	}
	for _, f := range r.Findings {
		// The log shows the message without the title.
		lines := f.lines()
		lines[0] = text.Line(f.object()) + ": " + lines[0]
		annotate(string(f.Level), f.Place, string(f.Cause), lines...)
	}
	for _, note := range r.Notes {
		annotate("notice", note.Place, "unstick check", text.Line(note.Message))
	}
	for _, err := range r.Errors {
		annotate("error", err.Place, "unstick check", text.Line(err.Message))
	}
	return out.String() + r.summary()
}
