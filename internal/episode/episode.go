// Package episode is the custom resource that remembers one workload's trouble with one cause, and its store.
// It is a stored format: a field may be added, here and in config/base/episodes.yaml, but never renamed or removed.
// An episode is a record. Nothing that decides on an action reads one.
package episode

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

// Episode is an object of the kind kube.Episodes. Its strings may come from the cluster.
type Episode struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status"`
}

// Spec is what an episode is about. It never changes.
type Spec struct {
	Workload string        `json:"workload"`
	Cause    finding.Cause `json:"cause"`
	Since    time.Time     `json:"since"`
	// ClusterScoped means that the object has no namespace.
	ClusterScoped bool `json:"clusterScoped,omitempty"`
}

// Status is what has happened so far.
type Status struct {
	Outcome Outcome `json:"outcome"`
	Reason  Reason  `json:"reason,omitempty"`
	// Ended is the earliest time at which the trouble is known to have been over.
	Ended time.Time `json:"ended,omitzero"`
	// Observed is when a finding or the end was last written. What was read before it is out of date.
	Observed time.Time `json:"observed,omitzero"`

	Labels   map[string]string `json:"labels,omitempty"`
	Incident string            `json:"incident,omitempty"`

	// Finding is that of Object, which is one of the workload's stuck objects.
	Finding Finding   `json:"finding,omitzero"`
	Object  Reference `json:"object,omitzero"`
	// Owner is Object's highest owner that could be read, or else Object itself.
	Owner Reference `json:"owner,omitzero"`

	// WouldHave is the first action that only the mode held back.
	WouldHave *Action `json:"wouldHave,omitempty"`
	// StuckADayLater means that the workload was seen stuck a day or more after WouldHave.
	StuckADayLater bool `json:"stuckADayLater,omitempty"`
	// Actions holds the first that was taken or tried, and the latest. Applied counts all that were taken.
	Actions []Action `json:"actions,omitempty"`
	Applied int      `json:"applied,omitempty"`

	Delivered Delivered `json:"delivered,omitzero"`
}

// Outcome is how an episode ended, or Open.
type Outcome string

// The outcomes.
const (
	Open Outcome = "open"
	// Healed means that the cause went away, and unstick had done nothing.
	Healed Outcome = "healed"
	// Remedied means that unstick acted, and that the workload is no longer stuck on the cause.
	Remedied Outcome = "remedied"
	// Deleted means that the stuck work went away, and was not seen to recover.
	Deleted Outcome = "deleted"
)

// Reason tells endings of one outcome apart.
type Reason string

// The reasons of Healed, and then those of Deleted. Remedied has one if the remedy is not what ended the trouble.
const (
	Unchanged    Reason = "Unchanged"
	Edited       Reason = "Edited"
	AnotherCause Reason = "AnotherCause"

	Gone      Reason = "Gone"
	Failed    Reason = "Failed"
	Suspended Reason = "Suspended"
	Ignored   Reason = "Ignored"
)

// Finding is the part of a finding that outlives its object. It leaves out termination messages.
type Finding struct {
	Since    time.Time `json:"since,omitzero"`
	Due      time.Time `json:"due,omitzero"`
	Summary  string    `json:"summary,omitempty"`
	Fix      string    `json:"fix,omitempty"`
	Commands []string  `json:"commands,omitempty"`
	Evidence string    `json:"evidence,omitempty"`
	Remedy   Remedy    `json:"remedy,omitzero"`
}

// Remedy is what unstick does about the finding.
type Remedy struct {
	Action  finding.Action `json:"action,omitempty"`
	Status  finding.Status `json:"status,omitempty"`
	Guard   finding.Guard  `json:"guard,omitempty"`
	Reason  string         `json:"reason,omitempty"`
	Release string         `json:"release,omitempty"`
}

// Reference is an object as it was while the workload was stuck.
type Reference struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	// Resource is empty for what cannot be read from the API server, such as an Airflow task.
	Resource   string    `json:"resource,omitempty"`
	Name       string    `json:"name,omitempty"`
	UID        types.UID `json:"uid,omitempty"`
	Generation int64     `json:"generation,omitempty"`
	// Digest is a hash of its pod template, or of a pod's images.
	Digest string `json:"digest,omitempty"`
}

// Action is a remedy that was taken, was tried, or would have been taken.
type Action struct {
	Action finding.Action `json:"action,omitempty"`
	Target string         `json:"target,omitempty"`
	At     time.Time      `json:"at"`
	// Since is when the target's grace began.
	Since      time.Time `json:"since,omitzero"`
	Error      string    `json:"error,omitempty"`
	ApprovedBy string    `json:"approvedBy,omitempty"`
}

// Delivered is what the receivers of notifications have accepted.
type Delivered struct {
	// Alert holds the labels of the alert, by which Alertmanager knows it.
	Alert    map[string]string `json:"alert,omitempty"`
	Resolved time.Time         `json:"resolved,omitzero"`

	// These are the three messages in chat.
	Stuck  time.Time `json:"stuck,omitzero"`
	Action time.Time `json:"action,omitzero"`
	End    time.Time `json:"end,omitzero"`
	// Outage means that the first of them was the one message of its outage.
	Outage bool `json:"outage,omitempty"`
	// ClaimedUntil keeps other replicas from sending the same message.
	ClaimedUntil time.Time `json:"claimedUntil,omitzero"`
}

// homeNamespace keeps the episodes of objects that have no namespace.
const homeNamespace = "unstick"

// NamespaceFor returns where the episodes of a namespace's workloads are kept.
func NamespaceFor(namespace string) string { return cmp.Or(namespace, homeNamespace) }

// Series is the episodes of one workload and cause in a namespace. At most the last of them is open.
type Series struct {
	Workload string
	Cause    finding.Cause
}

// LabelsOf selects the episodes of a workload.
func LabelsOf(workload string) labels.Set {
	return labels.Set{wellknown.WorkloadHash: finding.Digest(workload)}
}

var notInName = lazy.Regexp(`[^a-z0-9]+`)

// New returns the episode that follows another of its series, or the first if that is nil. Its name comes
// from its place in the series, so of two replicas that open it only one succeeds.
func New(f *finding.Finding, previous *Episode) *Episode {
	const maxSlugLength = 32
	since, number := f.Since, 1
	if previous != nil {
		number = previous.number() + 1
		if previous.Status.Ended.After(since) {
			since = previous.Status.Ended // The time before that is the previous episode's.
		}
	}
	slug := notInName().ReplaceAllString(strings.ToLower(f.Workload[strings.IndexByte(f.Workload, '/')+1:]), "-")
	slug = cmp.Or(strings.Trim(slug[:min(len(slug), maxSlugLength)], "-"), "workload")

	e := &Episode{
		Spec:   Spec{Workload: f.Workload, Cause: f.Cause, Since: since, ClusterScoped: f.Namespace == ""},
		Status: Status{Outcome: Open},
	}
	e.SetGroupVersionKind(kube.Episodes.GVK())
	e.Namespace, e.Name = NamespaceFor(f.Namespace), fmt.Sprintf("%s-%s-%d", slug, finding.Digest(f.Workload, string(f.Cause))[:8], number)
	e.Labels = labels.Merge(LabelsOf(f.Workload), labels.Set{wellknown.Active: "true"})
	return e
}

func (e *Episode) number() int {
	number, _ := strconv.Atoi(e.Name[strings.LastIndexByte(e.Name, '-')+1:])
	return number
}

// Latest returns the last episode of each series.
func Latest(episodes []*Episode) map[Series]*Episode {
	latest := map[Series]*Episode{}
	for _, e := range episodes {
		series := Series{e.Spec.Workload, e.Spec.Cause}
		if known := latest[series]; known == nil || e.number() > known.number() {
			latest[series] = e
		}
	}
	return latest
}

// IsOpen reports whether the episode has not ended.
func (e *Episode) IsOpen() bool { return e.Status.Outcome == Open }

// Undelivered reports whether one of these receivers has yet to hear of the episode's end.
func (e *Episode) Undelivered(notify *policy.Notify) bool {
	delivered := &e.Status.Delivered
	owed := notify.Alertmanager.URL != "" && delivered.Resolved.IsZero() || notify.Slack.URLFile != "" && delivered.End.IsZero()
	return owed && e.Labels[wellknown.Active] != ""
}

// Settle removes the label by which notifications find an episode, once nothing more is to be sent.
// A receiver that is added later therefore hears nothing of it.
func (e *Episode) Settle(notify *policy.Notify) {
	if !e.IsOpen() && !e.Undelivered(notify) {
		delete(e.Labels, wellknown.Active)
	}
}

// WorkloadNamespace is the namespace of the workload, which is empty if it has none.
func (e *Episode) WorkloadNamespace() string {
	if e.Spec.ClusterScoped {
		return ""
	}
	return e.Namespace
}

// maxActions is the schema's limit.
const maxActions = 10

// AddAction records an action.
func (s *Status) AddAction(action Action) {
	if action.Error == "" {
		s.Applied++
	}
	s.Actions = append(slices.Clone(s.Actions), action)
	if len(s.Actions) > maxActions {
		s.Actions = slices.Delete(s.Actions, 1, 2)
	}
}

// WrongKill reports whether enforce would have acted on a workload that then recovered as it was.
func (s *Status) WrongKill() bool {
	return s.WouldHave != nil && s.Outcome == Healed && s.Reason == Unchanged
}

// RightKill reports whether enforce would have acted on a workload that then needed an edit,
// failed anyway or stayed stuck.
func (s *Status) RightKill() bool {
	if s.WouldHave == nil || s.WrongKill() || s.Applied > 0 {
		return false
	}
	return s.Reason == Edited || s.Reason == Failed || s.StuckADayLater
}

// Record is an episode as programs are given it: by unstick history, and in a CloudEvent.
type Record struct {
	// Namespace is the workload's. Name is the Episode's.
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Spec
	Status
	WrongKill bool `json:"wrongKill"`
}

// Record returns the episode as one flat object.
func (e *Episode) Record() Record {
	return Record{Namespace: e.WorkloadNamespace(), Name: e.Name, Spec: e.Spec, Status: e.Status, WrongKill: e.Status.WrongKill()}
}
