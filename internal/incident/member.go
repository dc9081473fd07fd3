// Package incident finds outages: many workloads that fail on the same thing, or by the same cause at once.
package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/lease"
)

// Dependency is something that workloads can fail on together.
type Dependency struct {
	// Name is shown to people, and its digest is stored.
	Name string
	// ClusterScoped means that it is the same thing in every namespace.
	ClusterScoped bool
	breadth       breadth
	// key tells it from all others, also from one of its name in another namespace.
	key string
}

type breadth int

const (
	// exact is the very image, Secret or driver that a message names.
	exact breadth = iota
	// host is the registry or the node. Mistakes share those by chance, so they count only if they begin together.
	host
	// cause is all that the workloads have in common, as when a Secret operator is down.
	cause
)

// Member is a stuck object, as far as it matters for counting outages.
type Member struct {
	Namespace, Workload string
	Object              finding.Ref
	// Since is when the object got stuck, and Began when its workload did: a CronJob may have failed for days.
	Since, Began time.Time
	// Dependencies come the narrowest first.
	Dependencies []Dependency
	// handMade marks a pod that nothing runs. Its cause says nothing about other namespaces.
	handMade bool
}

// MemberOf returns what an object fails on.
func MemberOf(s *facts.Subject, d *analyzer.Diagnosis) Member {
	since := cmp.Or(d.Since, s.Now).UTC().Truncate(time.Second)
	m := Member{
		Namespace: s.Namespace(), Workload: s.Workload(), Object: s.Ref(), Since: since, Began: StuckSince(s, d),
		handMade: s.Pod != nil && len(s.Owners) == 0 && s.Group == "",
	}
	if s.CronJob != nil && s.Job != nil {
		// A Job is made a moment after its run is due.
		if due := facts.FailingSince(s.CronJob); !due.IsZero() && s.Job.CreationTimestamp.Sub(due) > time.Minute/2 {
			m.Began = due
		}
	}
	d = cmp.Or(d.Inner, d)
	m.add(d.Dependency, d.ClusterScoped, exact)
	if d.Class != analyzer.Blocked && d.Class != analyzer.Crashing {
		return m
	}
	if d.Image != "" {
		// Behind a mirror, a registry that is down says of each image that it does not exist.
		m.add(messages.RegistryDependency(d.Image), true, host)
	}
	if d.NodeLocal && s.Pod != nil && s.Pod.Spec.NodeName != "" {
		m.add(fmt.Sprintf("node %q", s.Pod.Spec.NodeName), true, host)
	}
	if d.SkipReason == "" {
		name := "the cause " + string(d.Cause.Name)
		if kind, _, ok := strings.Cut(d.Dependency, " "); ok && !d.ClusterScoped {
			name += " (" + kind + ")"
		}
		m.add(name, true, cause)
	}
	return m
}

// StuckSince returns when an object got stuck or, for a retry that cannot start either, when the pod before it did.
// Otherwise the retries of pods that unstick has failed together would be a new outage.
func StuckSince(s *facts.Subject, d *analyzer.Diagnosis) time.Time {
	since := cmp.Or(d.Since, s.Now)
	if earlier := s.Predecessor(d.Cause.Name); earlier != nil && d.Class == analyzer.Blocked {
		since = cmp.Or(earlier.Status.StartTime, &earlier.CreationTimestamp).Time
	}
	return since.UTC().Truncate(time.Second)
}

func (m *Member) add(name string, clusterScoped bool, b breadth) {
	if name == "" || slices.ContainsFunc(m.Dependencies, func(d Dependency) bool { return d.Name == name }) {
		return
	}
	key := finding.Digest(name)
	if !clusterScoped {
		key = finding.Digest(m.Namespace, name)
	}
	m.Dependencies = append(m.Dependencies, Dependency{Name: name, ClusterScoped: clusterScoped, breadth: b, key: key})
}

// RecordedOn returns what the member fails on if a Lease has it as part of an incident, or else nothing.
func (m *Member) RecordedOn(stored *lease.Lease) string {
	for _, d := range m.Dependencies {
		if stored.InIncident(d.Name, m.Since) {
			return d.Name
		}
	}
	return ""
}

// Failing returns the members that other namespaces should know of, in the form of the cluster's Lease.
func Failing(members ...Member) []lease.Failing {
	var list []lease.Failing
	seen := map[string]bool{}
	for _, m := range members {
		entry := lease.Failing{Namespace: m.Namespace, Workload: m.Workload, Ref: m.Object, Since: m.Began}
		for _, d := range m.Dependencies {
			if d.ClusterScoped && (d.breadth != cause || !m.handMade) {
				entry.On = append(entry.On, d.key)
			}
		}
		if id := fmt.Sprint(m.Namespace, m.Workload, entry.On); len(entry.On) > 0 && !seen[id] {
			seen[id] = true
			list = append(list, entry)
		}
	}
	return list
}

func (m *Member) workloadID() string { return m.Namespace + "/" + m.Workload }
