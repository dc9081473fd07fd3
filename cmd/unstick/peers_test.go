package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/input"
	"github.com/unstick/unstick/internal/kube"
)

// disagreements holds the files on which unstick differs from their project on purpose, and why.
var disagreements = map[string]string{
	"holmesgpt/ask_holmes--44_slack_statefulset_logs--kubectl_get_by_kind_in_namespace_pod_ask-holmes-slack-statefulset-logs.txt": "" +
		"beside the healthy pod it has one that is Terminating, for a time that a table does not show",
}

// The files are the test data of Argo CD, kubectl-status and HolmesGPT, each with the verdict that its own tests expect.
func TestOtherProjectsVerdictsHold(t *testing.T) {
	shared := os.Getenv("UNSTICK_SHARED")
	if shared == "" {
		t.Skip("set UNSTICK_SHARED to the folder that holds peers/")
	}
	healthy := []string{"Healthy", "Current", "healthy"}
	undecided := []string{"-", "Progressing", "InProgress", "Suspended", "Terminating"}
	rows := strings.Split(strings.TrimSpace(read(t, filepath.Join(shared, "peers", "expected.tsv"))), "\n")[1:]
	for _, row := range rows {
		file, verdict, _ := strings.Cut(row, "\t")
		if slices.Contains(undecided, verdict) {
			continue
		}
		t.Run(file, func(t *testing.T) {
			path := filepath.Join(shared, "peers", file)
			findings, said := reportOf(t, "scan", "-f", path).Findings, headlines(t, path)
			agrees := len(findings) == 0
			if !slices.Contains(healthy, verdict) {
				agrees = len(findings) > 0 || strings.Contains(said, "it has Failed") || strings.Contains(said, "falls short")
			}
			if why, known := disagreements[file]; known {
				assert.False(t, agrees, "there is no longer a disagreement: %s", why)
			} else {
				assert.True(t, agrees, "its project says %s, and unstick:\n%s", verdict, said)
			}
		})
	}
}

// headlines returns what explain says of each object of a file.
func headlines(t *testing.T, path string) string {
	snapshot := input.Read([]string{path}, input.Options{}).Snapshot
	var all []string
	for _, kind := range explainable() {
		objects, _ := snapshot.List(t.Context(), kind, kube.Query{})
		for _, obj := range objects {
			r := run(t, "explain", kind.Resource+"/"+obj.GetName(), "-f", path)
			require.Zero(t, r.status, r.errOut)
			headline, _, _ := strings.Cut(r.out, "\n\n")
			all = append(all, strings.Join(strings.Fields(headline), " "))
		}
	}
	return strings.Join(all, "\n")
}
