package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/finding"
)

// Each file rebuilds a public report of a stuck workload, with invented names. Its first line has the root and the fix.
func TestEachPublicReportIsExplainedByItsRoot(t *testing.T) {
	const dir = "testdata/reports"
	files, err := filepath.Glob(dir + "/*.yaml")
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(read(t, dir+"/expected.tsv")), "\n")[1:]
	require.Len(t, rows, len(files))

	for _, row := range rows {
		columns := strings.Split(row, "\t")
		file, root, fix := columns[0], columns[1], columns[2]
		t.Run(file, func(t *testing.T) {
			findings := reportOf(t, "scan", "-f", filepath.Join(dir, file), "--now", "2026-12-25T12:00:00Z").Findings
			for _, f := range findings {
				assert.Equal(t, finding.Stuck, f.State)
				assert.Regexp(t, "(?i)"+root, f.Summary)
				assert.Regexp(t, "(?i)"+fix, f.Fix)
			}
			// The Failed pods that a fault leaves behind are a finding of their own, as they can be deleted.
			findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Cause == "failed-pile" })
			require.Len(t, findings, 1)
			assert.Equal(t, finding.None, findings[0].Remedy.Action)
		})
	}
}
