package check

import (
	"slices"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/manifest"
)

// Level says how sure a finding is.
type Level string

// An Error will get stuck, and a Warning may.
const (
	Error   Level = "error"
	Warning Level = "warning"
)

// Report is the result of a check. Its JSON is read by scripts: add fields, and rename none.
type Report struct {
	Findings []Finding `json:"findings"`
	// Notes say what the cluster adds to a pod, and what it could not be asked.
	Notes []Remark `json:"notes,omitempty"`
	// Errors are what could not be read, in the input or from the cluster.
	Errors    []Remark `json:"errors,omitempty"`
	Objects   int      `json:"objects"`
	Workloads int      `json:"workloads"`
	Live      bool     `json:"live"`
}

// Place is a line of the input.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Source is the Helm template from which the line was rendered.
	Source string `json:"source,omitempty"`
}

// Finding is one fault.
type Finding struct {
	Level Level         `json:"level"`
	Cause finding.Cause `json:"cause"`
	Place
	Namespace string `json:"namespace,omitempty"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Container string `json:"container,omitempty"`
	Summary   string `json:"summary"`
	Fix       string `json:"fix"`
	// InitContainers is the order that cures init-order.
	InitContainers []string `json:"initContainers,omitempty"`
}

// Remark is a note or an error, with its place if it has one.
type Remark struct {
	Place
	Message string `json:"message"`
}

// Count returns the number of findings of a level.
func (r *Report) Count(level Level) (n int) {
	for _, f := range r.Findings {
		if f.Level == level {
			n++
		}
	}
	return n
}

func (r *Report) unreadable(err *manifest.Error) {
	r.Errors = append(r.Errors, Remark{Place: Place{File: err.File, Line: err.Line}, Message: err.Message})
}

func (r *Report) note(place Place, message string) {
	if note := (Remark{Place: place, Message: message}); !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}
