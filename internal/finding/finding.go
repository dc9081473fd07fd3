// Package finding holds what unstick has to say about a workload. The JSON form of
// these types is the output of the command and the body of outgoing CloudEvents,
// so a field may be added but never renamed or removed.
package finding

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Cause names why a workload is stuck. One spelling serves the policy, Events, logs and metrics.
type Cause string

// Reason is the cause as Kubernetes spells reasons: volume-refused becomes VolumeRefused.
func (c Cause) Reason() string {
	var reason strings.Builder
	for word := range strings.FieldsFuncSeq(string(c), func(r rune) bool { return r == '-' }) {
		reason.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return reason.String()
}

// ManualPage has an entry for each cause, whose anchor is the cause's name. The path is the same
// in the repository and in a release archive.
const ManualPage = "docs/causes.md"

// Manual names a cause's entry in the manual.
func Manual(c Cause) string { return ManualPage + "#" + string(c) }

// State tells whether a finding's grace has ended.
type State string

// The states.
const (
	Waiting State = "waiting"
	Stuck   State = "stuck"
)

// Ref names an object in the finding's namespace.
type Ref struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func (r Ref) String() string { return r.Kind + "/" + r.Name }

// Finding is one stuck object, why it is stuck, and what is done about it.
// Its strings may come from the cluster: pass them through package text to show them.
type Finding struct {
	Namespace string    `json:"namespace"`
	Kind      string    `json:"kind"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid,omitempty"`
	// Owner is the top-level owner, or the object itself if it has none.
	Owner Ref `json:"owner"`
	// Workload is the same for all findings that count as one workload.
	Workload string `json:"workload"`

	Cause Cause     `json:"cause"`
	State State     `json:"state"`
	Since time.Time `json:"since"`
	// Due is when the grace ends.
	Due time.Time `json:"due"`

	Summary string `json:"summary"`
	Fix     string `json:"fix"`
	// Commands are quoted for a POSIX shell. They mend the cause or show more of it.
	Commands []string `json:"commands,omitempty"`
	// Evidence is the message that the finding rests on, in Kubernetes' own words.
	Evidence  string `json:"evidence,omitempty"`
	Container string `json:"container,omitempty"`
	Exits     []Exit `json:"exits,omitempty"`
	// Pods counts the Failed pods that the workload has left behind, for the cause failed-pile.
	Pods int `json:"pods,omitempty"`
	// BlockedRuns counts the runs that a Forbid CronJob has missed behind this object.
	BlockedRuns int `json:"blockedRuns,omitempty"`
	// Incident is the thing that this workload and many others fail on.
	Incident string `json:"incident,omitempty"`
	// LostNode is the node whose loss is the cause. A table has one row for all of its pods.
	LostNode string `json:"lostNode,omitempty"`
	// Unknown lists what could not be read, or what the input leaves out.
	Unknown []string `json:"unknown,omitempty"`

	// Over marks a finding of a replay whose object later healed or went.
	Over bool `json:"over,omitempty"`

	Remedy Remedy `json:"remedy"`
}

// Exit is how one container ended.
type Exit struct {
	Pod       string `json:"pod"`
	Container string `json:"container"`
	Code      int32  `json:"exitCode"`
	Reason    string `json:"reason,omitempty"`
	Message   string `json:"message,omitempty"`
}

// Object is the stuck object.
func (f *Finding) Object() Ref { return Ref{Kind: f.Kind, Name: f.Name} }

// ID is the same on every replica for as long as the finding has nothing new to say.
func (f *Finding) ID() string {
	return Digest(f.Namespace, f.Kind, f.Name, string(f.UID), string(f.Cause), string(f.State),
		string(f.Remedy.Action), string(f.Remedy.Status), string(f.Remedy.Guard), f.Remedy.Step)
}

// Digest hashes parts into 20 hexadecimal digits, which suit an object's name.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:10])
}
