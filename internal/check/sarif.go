package check

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/manifest"
	"github.com/unstick/unstick/internal/text"
)

// The parts of SARIF 2.1.0 that a report needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version,omitempty"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifRule struct {
		ID               string       `json:"id"`
		ShortDescription sarifMessage `json:"shortDescription"`
		Help             sarifMessage `json:"help"`
	}
	sarifInvocation struct {
		ExecutionSuccessful bool          `json:"executionSuccessful"`
		Notifications       []sarifResult `json:"toolExecutionNotifications,omitempty"`
	}
	// sarifResult is also a notification, which has no rule.
	sarifResult struct {
		RuleID    string          `json:"ruleId,omitempty"`
		Level     string          `json:"level"`
		Message   sarifMessage    `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region,omitzero"`
		} `json:"physicalLocation"`
	}
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// Even in plain text, SARIF takes {0} for a placeholder and [a](b) for a link.
var sarifText = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

func newSARIF(r *Report, version string) sarifLog {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = kube.Component, version, []sarifRule{}
	for _, f := range r.Findings {
		rule := sarifRule{
			ID: string(f.Cause), ShortDescription: sarifMessage{"Gets stuck: " + string(f.Cause)},
			Help: sarifMessage{"See " + finding.Manual(f.Cause) + " in unstick's manual."},
		}
		if !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
		result := newSARIFResult(string(f.Level), f.Place, text.Line(f.object())+": "+strings.Join(f.lines(), "\n"))
		result.RuleID = rule.ID
		run.Results = append(run.Results, result)
	}
	invocation := sarifInvocation{ExecutionSuccessful: len(r.Errors) == 0}
	for _, note := range r.Notes {
		invocation.Notifications = append(invocation.Notifications, newSARIFResult("note", note.Place, text.Line(note.Message)))
	}
	for _, err := range r.Errors {
		invocation.Notifications = append(invocation.Notifications, newSARIFResult("error", err.Place, text.Line(err.Message)))
	}
	run.Invocations = []sarifInvocation{invocation}
	return sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}}
}

func newSARIFResult(level string, at Place, message string) sarifResult {
	result := sarifResult{Level: level, Message: sarifMessage{sarifText.Replace(message)}}
	if at.File != "" {
		var location sarifLocation
		location.PhysicalLocation.ArtifactLocation.URI = uriOf(at.File)
		location.PhysicalLocation.Region.StartLine = at.Line
		result.Locations = []sarifLocation{location}
	}
	return result
}

func uriOf(file string) string {
	uri := url.URL{Path: filepath.ToSlash(file)}
	switch {
	case file == manifest.Stdin:
		uri.Path = "stdin"
	case filepath.IsAbs(file):
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
