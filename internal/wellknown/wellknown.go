// Package wellknown names the labels and annotations that users and unstick put on objects.
// They are stored in clusters, so a name or a format never changes.
//
// It also recognises common commands of init containers, which recordings replace with such annotations.
package wellknown

import (
	"slices"
	"strings"
)

// Set by users.
const (
	// Mode is a Namespace's label: off, observe or enforce. Anywhere else it can only lower the mode.
	Mode = "unstick/mode"
	// Ignore, as a label or an annotation on an object, an owner or the Namespace, forbids every action.
	Ignore = "unstick/ignore"
	// Grace is a duration that replaces the grace of every cause for one workload.
	Grace = "unstick/grace"
	// Sidecars lists more sidecars of one workload by name, with commas between.
	Sidecars = "unstick/sidecars"
)

// Set by unstick.
const (
	// Cause is why unstick acted on a pod or a Job. It is written together with the action.
	Cause = "unstick/cause"
	// ActedAt is when it did, in RFC 3339.
	ActedAt = "unstick/acted-at"
	// Evidence is JSON on an owner: how containers ended in pods that were then removed.
	Evidence = "unstick/evidence"
	// Reservations is JSON on the budget's Lease: the actions of the current window.
	Reservations = "unstick/reservations"
	// Incidents is JSON on the same Lease: the incidents whose workloads are still held.
	Incidents = "unstick/incidents"
	// Cursors is JSON on either Lease: where the next sweep goes on, in each namespace that is too large for one.
	Cursors = "unstick/cursors"
	// ApprovedBy is the user who asked for that action with unstick approve.
	ApprovedBy = "unstick/approved-by"
	// WorkloadHash is a label that all Episodes of one workload share.
	WorkloadHash = "unstick/workload-hash"
	// Active is a label of an Episode that is open, or whose notifications are not all delivered.
	Active = "unstick/active"
	// Waits is set in recordings only. It lists the init containers whose command, now removed, was a wait.
	Waits = "unstick/waits"
	// Connects is set in recordings only. It lists what each init container's command connected to, as name=target.
	Connects = "unstick/connects"
	// Failing is JSON on the cluster's Lease: workloads that have lately got stuck, for counting outages.
	Failing = "unstick/failing"
)

// known lists every key that unstick reads or writes on a workload or a Namespace.
var known = []string{Mode, Ignore, Grace, Sidecars, Cause, ActedAt, ApprovedBy, Evidence, Waits, Connects, "unstick/from-text"}

// Misspelt reports whether the key of a label or an annotation is addressed to unstick, and is none that it knows.
func Misspelt(key string) bool {
	prefix, _, _ := strings.Cut(strings.ToLower(key), "/")
	addressed := prefix != key && prefix == "unstick" || strings.HasPrefix(prefix, "unstick.")
	for _, name := range []string{"ignore", "grace", "mode"} {
		addressed = addressed || prefix == "unstick-"+name || prefix == "unstick_"+name
	}
	return addressed && !slices.Contains(known, key)
}
