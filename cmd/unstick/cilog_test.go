package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNoCommandGivesACIRunnerOrders(t *testing.T) {
	pod := temporary(t, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod",
		"metadata": {"name": "a", "namespace": "ci", "uid": "1", "creationTimestamp": "2026-01-01T00:00:00Z"},
		"spec": {"nodeName": "n", "containers": [{"name": "c", "image": "i"}]},
		"status": {"phase": "Pending", "containerStatuses": [
			{"name": "c", "state": {"waiting": {"reason": "CreateContainerError", "message": %q}}}]}}`, orders))
	manifest := temporary(t, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: c, image: %q}]}}`, orders))
	episodes := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"apiVersion": "unstick.dev/v1", "kind": "EpisodeList", "items": [
			{"apiVersion": "unstick.dev/v1", "kind": "Episode", "metadata": {"name": "a-1", "namespace": "ci"},
			"status": {"outcome": "open"}, "spec": {"workload": "##[error]b", "cause": "crash-loop", "since": "2026-03-02T11:20:00Z"}}]}`)
	}))
	defer episodes.Close()

	for command, formats := range map[string]string{
		"scan --now now -f " + pod:               "table wide markdown json",
		"explain pod/a --now now -f " + pod:      "text json",
		"check -f " + manifest:                   "text json sarif github",
		"history -n ci --server " + episodes.URL: "table markdown json html",
		"scan -f missing##[error]b":              "table",
	} {
		for format := range strings.FieldsSeq(formats) {
			r := run(t, append(strings.Fields(command), "-o", format)...)
			said := r.out + r.errOut
			assert.Contains(t, said, "error", "%s -o %s", command, format)
			assert.NotRegexp(t, `(?m)^\s*::add-mask|##\w*\[`, said, "%s -o %s", command, format)
			if format == "json" {
				assert.True(t, json.Valid([]byte(r.out)), command)
			}
		}
	}
}

func TestAWorkflowCommandThatIsSplitBetweenWritesIsEscaped(t *testing.T) {
	var out strings.Builder
	escaper := &ciEscaper{out: &out}
	for _, part := range []string{"a #", "#[b\n:", ":c\nd ", "::e"} {
		fmt.Fprint(escaper, part)
	}
	assert.NoError(t, escaper.flush())
	assert.Equal(t, `a ##\u005bb`+"\n"+`\u003a:c`+"\nd ::e", out.String())
}
