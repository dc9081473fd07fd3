package report

import (
	"slices"

	"github.com/unstick/unstick/internal/finding"
)

type workload struct{ namespace, name string }

// Row is the findings of one workload that have one cause, or those of all pods on a lost node. The worst stands for them all.
type Row struct {
	*finding.Finding
	// Size counts the findings, and AllPods their pods.
	Size, AllPods int

	manyWorkloads, manyNamespaces bool
}

// Group groups sorted findings. A workload's rows stay together, where its worst one is.
func Group(findings []finding.Finding) []*Row {
	var order []workload
	rows := map[workload][]*Row{}
	for i := range findings {
		f := &findings[i]
		key := workload{f.Namespace, f.Workload}
		if f.LostNode != "" {
			key = workload{name: f.LostNode}
		}
		if rows[key] == nil {
			order = append(order, key)
		}
		at := slices.IndexFunc(rows[key], func(r *Row) bool { return r.Cause == f.Cause || f.LostNode != "" })
		if at < 0 {
			at, rows[key] = len(rows[key]), append(rows[key], &Row{Finding: f})
		}
		row := rows[key][at]
		row.Size++
		row.manyWorkloads = row.manyWorkloads || row.Workload != f.Workload
		row.manyNamespaces = row.manyNamespaces || row.Namespace != f.Namespace
		row.AllPods += podsOf(f)
	}
	var all []*Row
	for _, key := range order {
		all = append(all, rows[key]...)
	}
	return all
}

func podsOf(f *finding.Finding) int {
	if f.Kind == "Pod" {
		return 1
	}
	return f.Pods
}

// Counts sums a report up.
type Counts struct {
	// Stuck, Waiting and Over count workloads, each by its worst finding.
	Stuck, Waiting, Over int
	// Remedies counts actions, once for each object that they write to.
	Remedies map[finding.Status]int
	Deleted  int
}

// Count counts sorted findings.
func Count(findings []finding.Finding) Counts {
	type write struct {
		namespace string
		target    finding.Ref
		action    finding.Action
	}
	counts := Counts{Remedies: map[finding.Status]int{}}
	workloads, writes := map[workload]bool{}, map[write]bool{}
	for _, f := range findings {
		switch {
		case workloads[workload{f.Namespace, f.Workload}]:
		case f.Over:
			counts.Over++
		case f.State == finding.Stuck:
			counts.Stuck++
		default:
			counts.Waiting++
		}
		workloads[workload{f.Namespace, f.Workload}] = true
		if f.Remedy.Target == nil {
			continue
		}
		if w := (write{f.Namespace, *f.Remedy.Target, f.Remedy.Action}); !writes[w] {
			writes[w] = true
			counts.Remedies[f.Remedy.Status]++
			counts.Deleted += f.Remedy.Deleted
		}
	}
	return counts
}
