package messages

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/unstick/unstick/internal/text"
)

// maxReasons keeps a summary readable in a cluster with many kinds of node.
const maxReasons = 4

var taints = []pattern{"taint {{taint}: {...}}"}

func transientTaint(c captures) bool { return TransientTaint(c["taint"]) }

// TransientTaint accepts the keys of the taints of a node that is joining, leaving or unwell.
func TransientTaint(key string) bool {
	return slices.ContainsFunc([]string{
		"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "karpenter.sh/", "aws-node-termination-handler/",
		"ClusterAutoscaler", "cluster-autoscaler.kubernetes.io/", "not-ready", "uninitialized", "startup",
		"termination",
	}, func(part string) bool { return strings.Contains(key, part) })
}

// reason is what the scheduler holds against some of the nodes.
type reason struct {
	nodes int
	Meaning
}

// summariseNodes rewrites "1 Insufficient cpu, 2 node(s) had untolerated taint", most nodes first.
func summariseNodes(msg normalized, known captures, m *Meaning) {
	parts := withoutPreemption(msg).split(", ", startsWithDigit)
	var reasons []reason
	fitsNone := true
	for _, part := range parts[:min(len(parts), maxParts)] {
		count, _, _ := strings.Cut(part.masked, " ")
		nodes, err := strconv.Atoi(count)
		if err != nil {
			nodes = 0
		} else {
			part = part.from(len(count))
		}
		meaning, row := readReason(part, known)
		if row == nil && nodes == 0 {
			return
		}
		reasons = append(reasons, reason{nodes, meaning})
		fitsNone = fitsNone && (!meaning.Ambiguous || meaning.UnnamedTaints) && !row.nodeMayCome
	}
	slices.SortStableFunc(reasons, func(a, b reason) int { return cmp.Compare(b.nodes, a.nodes) })

	var summaries, fixes, commands []string
	// One node whose reason passes is enough for the pod.
	m.Transient = slices.ContainsFunc(reasons, func(r reason) bool { return r.Transient })
	m.Ambiguous = m.Transient && !slices.ContainsFunc(reasons, func(r reason) bool { return r.Transient && !r.Ambiguous })
	m.NoNodeFits = fitsNone
	m.UnnamedTaints = slices.ContainsFunc(reasons, func(r reason) bool { return r.UnnamedTaints })
	for _, r := range reasons[:min(len(reasons), maxReasons)] {
		if r.nodes > 0 {
			r.Summary += " on " + text.Count(r.nodes, "node")
		}
		summaries = append(summaries, r.Summary)
		fixes = appendNew(fixes, r.Fix)
		commands = appendNew(commands, r.Commands...)
	}
	if more := len(reasons) - maxReasons; more > 0 {
		summaries = append(summaries, "and "+text.Count(more, "more reason"))
	}
	m.Summary = "no node can take the pod: " + strings.Join(summaries, ", ")
	m.Fix = cmp.Or(strings.Join(fixes, "; or "), m.Fix)
	m.Commands = append(commands, m.Commands...)
}

// readReason returns no row for a reason that it does not know, and quotes it.
func readReason(msg normalized, known captures) (Meaning, *row) {
	t := table{rows: nodeReasons}
	r := t.match(msg, known, false)
	if r.row == &t.fallback {
		return Meaning{Summary: `"` + excerpt(msg.text) + `"`, Transient: true, Ambiguous: true}, nil
	}
	return r.row.meaning(r.captures, Unschedulable), r.row
}

func startsWithDigit(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
