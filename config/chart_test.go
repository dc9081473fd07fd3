package config

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

const (
	updateChart = "go test ./config -run Chart -update"
	generated   = "chart/templates/generated"
)

// The chart's other templates are written by hand, and test/manifests compares what they render with the overlays.
func TestTheChartIsMadeFromTheOverlays(t *testing.T) {
	want := map[string]string{
		"chart/files/rules.yaml":   "# " + madeFrom("alerts/rules.yaml") + "\n" + fileText(t, "alerts/rules.yaml"),
		"chart/values.schema.json": valuesSchema(t),
	}
	add := func(source, condition string) {
		want[generated+"/"+filepath.Base(source)] = template(t, source, condition)
	}
	var base struct{ Resources []string }
	require.NoError(t, yaml.Unmarshal([]byte(fileText(t, "base/kustomization.yaml")), &base))
	for _, name := range base.Resources {
		if strings.HasPrefix(name, "admit-") {
			add("base/"+name, ".Values.admissionPolicies.enabled")
		} else {
			add("base/"+name, "")
		}
	}
	add("enrol/streaming/broker.yaml", `include "unstick.streaming" .`)
	add("standalone/network-policy.yaml", `eq .Values.runtime "standalone"`)

	if *update {
		require.NoError(t, os.RemoveAll(generated))
		require.NoError(t, os.Mkdir(generated, 0o755))
		for path, content := range want {
			require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	present, err := filepath.Glob(generated + "/*")
	require.NoError(t, err)
	assert.Subset(t, slices.Collect(maps.Keys(want)), present, "run: "+updateChart)
	for path, content := range want {
		got, _ := os.ReadFile(path) // One that is missing differs too.
		if content != string(got) {
			t.Errorf("%s is out of date; run: %s", path, updateChart)
		}
	}
}

func fileText(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func madeFrom(source string) string {
	return "Generated from config/" + source + " by `" + updateChart + "`. DO NOT EDIT."
}

var (
	metadata     = regexp.MustCompile(`(?m)^metadata:\n(  .*\n)+`)
	ownNamespace = regexp.MustCompile(`\bnamespace: unstick([\n,}])`)
)

// template turns a manifest into one that installs in the release's namespace, with the chart's labels.
// It edits the text, so that the comments stay.
func template(t *testing.T, source, condition string) string {
	var documents []string
	for document := range strings.SplitSeq(fileText(t, source), "\n---\n") {
		document = strings.TrimSpace(document) + "\n"
		require.NotContains(t, document, "{{", "%s: Helm would expand this", source)
		require.Regexp(t, metadata, document, "%s: write metadata as a block", source)
		var object struct{ Kind string }
		require.NoError(t, yaml.Unmarshal([]byte(document), &object))
		// The namespace is the user's, and an uninstall must not take it along.
		if object.Kind == "Namespace" {
			continue
		}
		document = metadata.ReplaceAllStringFunc(document, func(block string) string { return chartMetadata(object.Kind, block) })
		document = ownNamespace.ReplaceAllString(document, "namespace: {{ quote .Release.Namespace }}$1")
		document = strings.ReplaceAll(document, "serviceaccount:unstick:", "serviceaccount:{{ .Release.Namespace }}:")
		documents = append(documents, document)
	}
	body := strings.Join(documents, "---\n")
	if condition != "" {
		body = "{{- if " + condition + " }}\n" + body + "{{- end }}\n"
	}
	return "{{- /* " + madeFrom(source) + " */}}\n" + body
}

func chartMetadata(kind, block string) string {
	switch kind {
	case "Broker", "Trigger":
		block += "  namespace: unstick\n"
	case "CustomResourceDefinition":
		// As a template it is upgraded, which one in crds/ never is. This keeps the episodes at an uninstall.
		block += "  annotations:\n    helm.sh/resource-policy: keep\n"
	}
	const labels = "  labels:\n"
	block = strings.Replace(block, "    app.kubernetes.io/name: unstick\n", "", 1)
	if !strings.Contains(block, labels) {
		block += labels
	}
	return strings.Replace(block, labels, labels+`    {{- include "unstick.labels" . | nindent 4 }}`+"\n", 1)
}

// valuesSchema puts the policy's schema into that of the values, so that Helm refuses a typo.
func valuesSchema(t *testing.T) string {
	data, err := Schema()
	require.NoError(t, err)
	var ofPolicy, ofValues, properties map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(data, &ofPolicy))
	require.NoError(t, json.Unmarshal([]byte(fileText(t, "chart/values.schema.json")), &ofValues))
	require.NoError(t, json.Unmarshal(ofValues["properties"], &properties))
	encode := func(object map[string]json.RawMessage) []byte {
		data, err := json.MarshalIndent(object, "", "  ")
		require.NoError(t, err)
		return data
	}
	ofValues["$defs"] = ofPolicy["$defs"]
	delete(ofPolicy, "$defs")
	delete(ofPolicy, "$schema")
	properties["policy"] = encode(ofPolicy)
	ofValues["properties"] = encode(properties)
	return string(encode(ofValues)) + "\n"
}
