package check

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/manifest"
)

var awkward = &Report{
	Objects: 2, Workloads: 1,
	Findings: []Finding{{
		Level: Error, Cause: "image-invalid", Place: Place{File: "a b/c,d:100%#.yaml", Line: 7, Source: "t\x1b[2J"},
		Kind: "Job", Name: "j\n::add-mask::x", Summary: "50%0A {0} [a](http://b)\r\u202e", Fix: "mend it",
	}},
	Notes:  []Remark{{Message: "a note"}},
	Errors: []Remark{{Place: Place{File: manifest.Stdin, Line: 3}, Message: "broken"}},
}

func written(t *testing.T, r *Report, format string) string {
	var out strings.Builder
	require.NoError(t, Write(&out, r, format, "v1"))
	return out.String()
}

func TestNoFormatHoldsWhatATerminalWouldObey(t *testing.T) {
	for _, format := range Formats {
		out := written(t, awkward, format)
		assert.False(t, strings.ContainsAny(out, "\x1b\r\u202e"), format)
		assert.NotContains(t, out, "\n::add-mask", format)
	}
	var decoded Report
	require.NoError(t, json.Unmarshal([]byte(written(t, awkward, "json")), &decoded))
	assert.Equal(t, awkward, &decoded)
}

func TestGitHubAnnotations(t *testing.T) {
	assert.Equal(t, `::error title=image-invalid,file=a b/c%2Cd%3A100%25#.yaml,line=7::Job j ::add-mask::x: `+
		`50%250A {0} [a](http://b)\r\u202e%0Afix: mend it%0Atemplate: t\x1b[2J
::notice title=unstick check::a note
::error title=unstick check::<stdin>:3: broken
1 error and 0 warnings in 2 objects (1 workload). Not everything could be checked.
`, written(t, awkward, "github"))
}

func TestSARIF(t *testing.T) {
	assert.JSONEq(t, `{"$schema": "`+sarifSchema+`", "version": "2.1.0", "runs": [{
		"tool": {"driver": {"name": "unstick", "version": "v1", "rules": [{
			"id": "image-invalid", "shortDescription": {"text": "Gets stuck: image-invalid"},
			"help": {"text": "See docs/causes.md#image-invalid in unstick's manual."}}]}},
		"invocations": [{"executionSuccessful": false, "toolExecutionNotifications": [
			{"level": "note", "message": {"text": "a note"}},
			{"level": "error", "message": {"text": "broken"},
			 "locations": [{"physicalLocation": {"artifactLocation": {"uri": "stdin"}, "region": {"startLine": 3}}}]}]}],
		"results": [{
			"ruleId": "image-invalid", "level": "error",
			"message": {"text": "Job j ::add-mask::x: 50%0A {{0}} [a] (http://b)\\r\\u202e\nfix: mend it\ntemplate: t\\x1b[2J"},
			"locations": [{"physicalLocation": {
				"artifactLocation": {"uri": "a%20b/c,d:100%25%23.yaml"}, "region": {"startLine": 7}}}]}]}]}`,
		written(t, awkward, "sarif"))

	// An empty list clears earlier alerts, where null would mean that the tool did not run.
	assert.Contains(t, written(t, &Report{}, "sarif"), `"results": []`)
	assert.Equal(t, "./a:b.yaml", uriOf("a:b.yaml"))
	assert.Equal(t, "file:///a%20b.yaml", uriOf("/a b.yaml"))
}
