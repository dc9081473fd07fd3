package finding

import "time"

// Explanation is what the command explain shows of one workload.
type Explanation struct {
	Time      time.Time `json:"time"`
	Namespace string    `json:"namespace"`
	Object    Ref       `json:"object"`
	// Findings are those of the object and of whatever it owns, the worst first.
	Findings []Finding `json:"findings"`
	// Unready counts its pods that are neither ready nor finished, and have no finding.
	Unready int `json:"unready"`
	// Shortfall says how an object that has no finding falls short of its spec for now.
	Shortfall string `json:"shortfall,omitempty"`
	// Unchecked is as in a Report, if it bears on the object.
	Unchecked []string `json:"unchecked,omitempty"`
	// Mode says why the function would not act in this namespace, if it would not.
	Mode string `json:"mode,omitempty"`
	// Tree is the top-level owner and what it owns, in order of descent.
	Tree     []TreeNode      `json:"tree"`
	Timeline []TimelineEntry `json:"timeline,omitempty"`
	Log      *Log            `json:"log,omitempty"`
	Errors   []string        `json:"errors,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
}

// TreeNode is one object in a tree of owners.
type TreeNode struct {
	Ref
	Depth  int    `json:"depth"`
	Status string `json:"status,omitempty"`
	Cause  Cause  `json:"cause,omitempty"`
	// More counts further objects of the same owner that are left out.
	More int `json:"more,omitempty"`
}

// TimelineEntry is one thing that happened, perhaps many times.
type TimelineEntry struct {
	First   time.Time `json:"first"`
	Last    time.Time `json:"last"`
	Count   int       `json:"count"`
	Object  Ref       `json:"object"`
	Warning bool      `json:"warning,omitempty"`
	Reason  string    `json:"reason"`
	Message string    `json:"message,omitempty"`
}

// Log is the end of a container's log, or why it could not be read.
type Log struct {
	Pod       string   `json:"pod"`
	Container string   `json:"container"`
	Lines     []string `json:"lines,omitempty"`
	Error     string   `json:"error,omitempty"`
}
