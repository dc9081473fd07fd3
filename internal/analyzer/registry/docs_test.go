package registry

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/text"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/causes.md")

func TestTheReferencePageIsTrue(t *testing.T) {
	const path = "../../../docs/causes.md"
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	page := string(data)
	for heading, rows := range map[string][]string{"Cause": causeRows(), "Owner": ownerRows(), "Sidecar": sidecarRows()} {
		table := regexp.MustCompile(`(?m)^(\| ` + heading + ` \|.*\n.*\n)(\|.*\n)*`)
		header := table.FindStringSubmatch(page)
		require.NotNil(t, header, "there is no table of %ss", heading)
		page = table.ReplaceAllLiteralString(page, header[1]+"| "+strings.Join(rows, " |\n| ")+" |\n")
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(page), 0o600))
		return
	}
	require.Equal(t, page, string(data), "run: go test ./internal/analyzer/registry -run ReferencePage -update")
}

func causeRows() (rows []string) {
	for _, c := range Causes() {
		grace := text.Span(c.Grace)
		if c.UploadGrace > 0 {
			grace += fmt.Sprintf("; %s if a sidecar may be uploading", text.Span(c.UploadGrace))
		}
		rows = append(rows, fmt.Sprintf("`%s` | %s | %s | %s | %s | %s", c.Name, c.Symptom, c.Evidence, grace, c.Action, c.Remedy))
	}
	return rows
}

func ownerRows() (rows []string) {
	for _, o := range owners.Table {
		rows = append(rows, fmt.Sprintf("%s | %s | %s", o.Name, o.RecognisedBy, o.Remedy))
	}
	return rows
}

func sidecarRows() (rows []string) {
	code := func(s string) string { return strings.TrimSuffix("`"+s+"`", "``") }
	for _, s := range facts.Sidecars {
		rows = append(rows, fmt.Sprintf("%s | %s | %s", code(string(s.Name)), code(s.Image), s.Role))
	}
	return rows
}
