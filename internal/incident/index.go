package incident

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
)

// Incident is enough workloads that fail on one dependency.
type Incident struct {
	Dependency
	// Minor marks one that is mostly a narrower incident. It holds its workloads, and is not reported.
	Minor   bool
	members []*Member
	since   time.Time
	size    int
}

// Index finds the incidents among some members. It is not safe for concurrent use.
type Index struct {
	settings policy.SharedCause
	now      time.Time
	sharing  map[string][]*Member
	counted  map[string]*Incident
}

// NewIndex takes the members that were seen, and those that the cluster's Lease tells of.
func NewIndex(p *policy.Policy, now time.Time, seen []Member, told []lease.Failing) *Index {
	x := &Index{settings: p.Guards.SharedCause, now: now, sharing: map[string][]*Member{}, counted: map[string]*Incident{}}
	for i := range seen {
		for _, d := range seen[i].Dependencies {
			x.sharing[d.key] = append(x.sharing[d.key], &seen[i])
		}
	}
	for _, f := range told {
		for _, key := range f.On {
			x.sharing[key] = append(x.sharing[key], &Member{Namespace: f.Namespace, Workload: f.Workload, Since: f.Since, Began: f.Since})
		}
	}
	return x
}

// Find returns the incident that a member is part of, or nil. Of several it takes the narrowest,
// unless a registry or a node explains an incident's worth of workloads more.
func (x *Index) Find(m Member) *Incident {
	var best *Incident
	for _, d := range m.Dependencies {
		found := x.count(d)
		if found == nil || d.breadth != exact && m.Since.Before(found.since) {
			continue
		}
		// An outage of one image or Secret is no reason to hold whatever has the same cause later.
		if d.breadth == cause && found.Minor && m.Since.Sub(found.since) > lease.Together {
			continue
		}
		if best == nil || d.breadth == host && found.size >= best.size+x.settings.Workloads {
			best = found
		}
	}
	return best
}

func (x *Index) count(d Dependency) *Incident {
	found, done := x.counted[d.key]
	if done {
		return found
	}
	// A workload counts from the start of its trouble. Pods that have long been stuck on the very same thing still do.
	members := slices.DeleteFunc(slices.Clone(x.sharing[d.key]), func(m *Member) bool {
		old := x.now.Sub(m.Began) >= time.Duration(x.settings.Hold)
		return old && (d.breadth != exact || m.Began.Before(m.Since))
	})
	slices.SortStableFunc(members, func(a, b *Member) int { return a.Began.Compare(b.Began) })
	if d.breadth != exact {
		start, ok := x.start(d, members)
		members = slices.DeleteFunc(members, func(m *Member) bool { return !ok || m.Began.Before(start) })
	}
	if size := len(firstOfEachWorkload(members)); size >= x.settings.Workloads {
		found = &Incident{Dependency: d, members: members, since: members[0].Began, size: size}
	}
	x.counted[d.key] = found
	if found != nil {
		found.Minor = x.isMinor(found)
	}
	return found
}

// start returns the earliest time from which enough workloads got stuck together. Those that follow join them.
func (x *Index) start(d Dependency, members []*Member) (start time.Time, ok bool) {
	sets := map[string][]*Member{}
	for _, m := range firstOfEachWorkload(members) {
		sets[m.Namespace] = append(sets[m.Namespace], m)
		if d.breadth != cause || !m.handMade {
			sets["/cluster"] = append(sets["/cluster"], m)
		}
	}
	for _, set := range sets {
		for first, last := 0, x.settings.Workloads-1; last < len(set); first, last = first+1, last+1 {
			if began := set[first].Began; set[last].Began.Sub(began) <= lease.Together && (!ok || began.Before(start)) {
				start, ok = began, true
			}
		}
	}
	return start, ok
}

func (x *Index) isMinor(broad *Incident) bool {
	for _, m := range broad.members {
		for _, d := range m.Dependencies {
			if d.key == broad.key {
				break
			}
			if narrow := x.count(d); narrow != nil && broad.size < narrow.size+x.settings.Workloads {
				return true
			}
		}
	}
	return false
}

func firstOfEachWorkload(members []*Member) []*Member {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(members), func(m *Member) bool {
		again := seen[m.workloadID()]
		seen[m.workloadID()] = true
		return again
	})
}

// Related returns what else the incident's workloads fail on, in every namespace alike.
func (i *Incident) Related() []string {
	names := map[string]bool{}
	for _, m := range i.members {
		for _, d := range m.Dependencies {
			if d.ClusterScoped {
				names[d.Name] = true
			}
		}
	}
	return slices.Collect(maps.Keys(names))
}

// In describes the incident as it is announced in a namespace.
func (i *Incident) In(namespace string) *finding.Incident {
	described := &finding.Incident{Namespace: namespace, Shared: i.Name, Since: i.since}
	namespaces := map[string]bool{}
	for _, m := range firstOfEachWorkload(i.members) {
		namespaces[m.Namespace] = true
		described.Workloads = append(described.Workloads, strings.TrimPrefix(m.workloadID(), namespace+"/"))
	}
	for _, m := range i.members {
		described.Newest = facts.Latest(described.Newest, m.Since)
	}
	slices.Sort(described.Workloads)
	if len(namespaces) > 1 {
		described.Namespaces = slices.Sorted(maps.Keys(namespaces))
	}
	return described
}
