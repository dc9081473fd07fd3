package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const predeploy = "testdata/predeploy.yaml"

func TestCheckPrintsWhatItsPageShows(t *testing.T) {
	page := read(t, "../../docs/check.md")
	t.Chdir("testdata")
	r := run(t, "check", "-f", "predeploy.yaml")
	assert.Equal(t, result{out: r.out, status: exitStuck}, r)
	assert.Contains(t, page, "$ unstick check -f predeploy.yaml\n"+r.out+"```")
}

func TestCheckPassesTheSameManifestsWhenMended(t *testing.T) {
	lines := strings.Split(read(t, predeploy), "\n")
	lines[11], lines[12] = lines[12], lines[11]
	reordered := strings.Join(lines, "\n")
	r := runAs(t, "unstick", reordered, "check", "-f", "-")
	assert.Zero(t, r.status, "warnings alone fail nothing")
	assert.Contains(t, r.out, "0 errors and 2 warnings")

	mended := strings.Replace(reordered, "jobTemplate:\n    spec:\n", "jobTemplate:\n    spec:\n      activeDeadlineSeconds: 600\n", 1)
	secret := temporary(t, "{apiVersion: v1, kind: Secret, metadata: {name: not-in-chart}}")
	assert.Equal(t, result{out: "0 errors and 0 warnings in 3 objects (2 workloads).\n"},
		runAs(t, "unstick", mended, "check", "-f", "-", secret, "-n", "pre"))
}

func TestCheckEndsWithTwoIfAnythingWasNotRead(t *testing.T) {
	r := runAs(t, "unstick", "a: [", "check", "-f", predeploy, "-f", "-", "-o", "json")
	assert.Equal(t, exitError, r.status)
	assert.Contains(t, r.out, `"cause": "init-order"`)
	assert.Contains(t, r.errOut, "error: <stdin>:1: not valid YAML")

	for args, want := range map[string]string{
		"check":                             "check needs manifests: give a file or a folder with -f, or -f - for standard input",
		"check -f -":                        "<stdin>: there are no objects in it",
		"check -f " + predeploy + " --live": "--live needs a cluster: set KUBECONFIG or --kubeconfig",
	} {
		assert.Equal(t, result{errOut: "error: " + want + "\n", status: exitError}, run(t, strings.Fields(args)...))
	}
}
