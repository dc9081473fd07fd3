package registry

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var update = flag.Bool("update", false, "rewrite the generated parts of docs/causes.md and docs/remedies.md")

// entry matches a cause's entry. Its first three items are written by hand, and the last is generated.
var entry = regexp.MustCompile(`(?m)^(### (\S+)\n\n` +
	`- \*\*Symptom:\*\* .+\n- \*\*Why:\*\* .+\n- \*\*Fix:\*\* .+\n- \*\*What unstick does:\*\*).*$`)

func TestTheReferencePageHasAnEntryForEachCause(t *testing.T) {
	causes := map[string]*analyzer.CauseSpec{}
	for _, cause := range Causes() {
		causes[string(cause.Name)] = cause
	}
	regenerate(t, finding.ManualPage, func(page string) string {
		index, _, _ := strings.Cut(page, "\n## ")
		page = entry.ReplaceAllStringFunc(page, func(found string) string {
			match := entry.FindStringSubmatch(found)
			written, name := match[1], match[2]
			cause := causes[name]
			require.NotNil(t, cause, "%s is no cause, or has two entries", name)
			delete(causes, name)
			assert.Equal(t, finding.ManualPage+"#"+name, finding.Manual(cause.Name))
			assert.Contains(t, index, "(#"+name+")", "the table of symptoms does not lead to %s", name)
			return written + " " + reporting(cause) + " " + acting(cause)
		})
		for name := range causes {
			t.Errorf("%s has no entry with Symptom, Why, Fix and What unstick does", name)
		}
		return page
	})
}

func reporting(c *analyzer.CauseSpec) string {
	grace := text.Span(c.Grace)
	if c.UploadGrace > 0 {
		grace += fmt.Sprintf(", or after %s if a sidecar may be uploading", text.Span(c.UploadGrace))
	}
	switch {
	case c.ReportAfter >= c.Grace:
		return fmt.Sprintf("It says nothing for %s, and then reports it as `stuck`.", grace)
	case c.ReportAfter > 0:
		return fmt.Sprintf("It lists it as `waiting` after %s, and as `stuck` after %s.", text.Span(c.ReportAfter), grace)
	default:
		return fmt.Sprintf("It reports it as `stuck` after %s.", grace)
	}
}

func acting(c *analyzer.CauseSpec) string {
	if len(c.Remedies) == 0 {
		return "It changes nothing."
	}
	var names []string
	for _, remedy := range c.Remedies {
		names = append(names, code(string(remedy)))
	}
	remedies := strings.Join(names, " or ")
	words := fmt.Sprintf("It can then apply %s.", remedies)
	if c.Action != policy.Remedy {
		words = fmt.Sprintf("It applies %s only if the policy says `action: remedy`.", remedies)
	}
	if c.Config && slices.Contains(c.Remedies, finding.FailPod) {
		words += " A pod that it fails gets the condition `ConfigIssue`."
	}
	return words
}

func TestTheReferencePageListsOwnersAndSidecars(t *testing.T) {
	regenerate(t, "docs/remedies.md", func(page string) string {
		for heading, rows := range map[string][]string{"Owner": ownerRows(), "Sidecar": sidecarRows()} {
			table := regexp.MustCompile(`(?m)^(\| ` + heading + ` \|.*\n.*\n)(\|.*\n)*`)
			header := table.FindStringSubmatch(page)
			require.NotNil(t, header, "there is no table of %ss", heading)
			page = table.ReplaceAllLiteralString(page, header[1]+"| "+strings.Join(rows, " |\n| ")+" |\n")
		}
		return page
	})
}

// regenerate fails if generating would change a page, or with -update writes it.
func regenerate(t *testing.T, path string, generate func(page string) string) {
	t.Helper()
	path = "../../../" + path
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	want := generate(string(page))
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
		return
	}
	assert.Equal(t, want, string(page), "run: go test ./internal/analyzer/registry -run ReferencePage -update")
}

func ownerRows() (rows []string) {
	for _, o := range owners.Table {
		rows = append(rows, fmt.Sprintf("%s | %s | %s", o.Name, o.RecognisedBy, o.Remedy))
	}
	return rows
}

func sidecarRows() (rows []string) {
	for _, s := range facts.Sidecars {
		rows = append(rows, fmt.Sprintf("%s | %s | %s", code(string(s.Name)), code(s.Image), s.Role))
	}
	return rows
}

func code(s string) string { return strings.TrimSuffix("`"+s+"`", "``") }
