package finding

import (
	"cmp"
	"slices"
	"time"
)

// Report is the outcome of a sweep, a scan or a replay.
type Report struct {
	// Time is the moment at which the findings were evaluated.
	Time time.Time `json:"time"`
	// Started is when a sweep began to read. It orders sweeps that overlap.
	Started   time.Time  `json:"-"`
	Findings  []Finding  `json:"findings"`
	Incidents []Incident `json:"incidents,omitempty"`
	// Namespaces were evaluated whole. One that is missing here is not known to be healthy.
	Namespaces []string `json:"namespaces,omitempty"`
	// Skipped are the namespaces whose mode is off.
	Skipped []string `json:"skipped,omitempty"`
	// Judged counts the pods, Jobs and other objects that were evaluated.
	Judged int `json:"judged"`
	// Pending counts the pods that have not started and have no finding: they are new, held on purpose or initialising.
	Pending int `json:"pending,omitempty"`
	// Unready counts the pods that have started, are not Ready and have no finding.
	Unready int `json:"unready,omitempty"`
	// Unchecked are the resources that may not be read, so that nothing is known of their kinds of finding.
	Unchecked []string `json:"unchecked,omitempty"`
	// Errors are the reads that failed.
	Errors []string `json:"errors,omitempty"`
	// Warnings are failures of something optional, such as an Airflow that is down.
	Warnings []string `json:"warnings,omitempty"`
	// Unfinished is set when time ran out and the rest was left to the next sweep.
	Unfinished bool `json:"unfinished,omitempty"`

	// enforced lists the namespaces in which a remedy may be carried out.
	enforced []string
}

// SetEnforced records that remedies may be carried out in a namespace.
// It and Enforced are not methods, as other programs see those.
func SetEnforced(r *Report, namespace string) { r.enforced = append(r.enforced, namespace) }

// Enforced reports whether remedies may be carried out in a namespace.
func Enforced(r *Report, namespace string) bool { return slices.Contains(r.enforced, namespace) }

// Incident is one thing that many workloads fail on.
type Incident struct {
	// Namespace is where it is announced. If it spans several, Namespaces lists them,
	// and the workloads of the others begin with their namespace and a slash.
	Namespace  string    `json:"namespace"`
	Namespaces []string  `json:"namespaces,omitempty"`
	Shared     string    `json:"shared"`
	Workloads  []string  `json:"workloads"`
	Since      time.Time `json:"since"`
	// Newest is when the last of its pods began to fail.
	Newest time.Time `json:"-"`
}

// ID names an incident for listeners. The onset can move, so it is no test of whether two are the same.
func (i *Incident) ID() string {
	return Digest(i.Namespace, i.Shared, i.Since.UTC().Format(time.RFC3339))
}

// Add merges another report into r.
func (r *Report) Add(other *Report) {
	r.enforced = append(r.enforced, other.enforced...)
	r.Findings = append(r.Findings, other.Findings...)
	r.Incidents = append(r.Incidents, other.Incidents...)
	r.Namespaces = append(r.Namespaces, other.Namespaces...)
	r.Skipped = append(r.Skipped, other.Skipped...)
	r.Errors = append(r.Errors, other.Errors...)
	r.Warnings = append(r.Warnings, other.Warnings...)
	r.Judged += other.Judged
	r.Pending += other.Pending
	r.Unready += other.Unready
	r.Unchecked = append(r.Unchecked, other.Unchecked...)
	r.Unfinished = r.Unfinished || other.Unfinished
}

// Sort puts the worst findings first and gives everything an order that repeats.
func (r *Report) Sort() {
	if r.Findings == nil {
		r.Findings = []Finding{}
	}
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(b.severity(), a.severity()),
			a.Since.Compare(b.Since),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Name, b.Name),
		)
	})
	slices.SortFunc(r.Incidents, func(a, b Incident) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Shared, b.Shared))
	})
	for _, list := range [][]string{r.Namespaces, r.Skipped, r.Errors, r.Warnings, r.Unchecked} {
		slices.Sort(list)
	}
	r.Errors, r.Warnings = slices.Compact(r.Errors), slices.Compact(r.Warnings)
	r.Unchecked = slices.Compact(r.Unchecked)
}

// Stuck reports whether any finding is past its grace.
func (r *Report) Stuck() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.State == Stuck })
}

func (f *Finding) severity() int {
	switch {
	case f.State != Stuck:
		return 0
	case f.BlockedRuns > 0:
		return 3
	case f.Remedy.Action != None:
		return 2
	default:
		return 1
	}
}
