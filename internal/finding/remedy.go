package finding

// Action is what makes a stuck workload's owner move on.
type Action string

// The actions.
const (
	None            Action = "none"
	FailJob         Action = "fail-job"
	FailPod         Action = "fail-pod"
	CompleteJob     Action = "complete-job"
	DeletePod       Action = "delete-pod"
	PatchTemplate   Action = "patch-template"
	DeleteLeftovers Action = "delete-leftovers"
	FailTask        Action = "fail-task"
)

// Status is how far an action has come. The action None has no status.
type Status string

// The statuses.
const (
	Planned Status = "planned"
	// Applied means written; the outcome is not yet seen.
	Applied Status = "applied"
	Held    Status = "held"
	Failed  Status = "failed"
)

// Guard names the check that holds an action back.
type Guard string

// The guards.
const (
	GuardMode        Guard = "mode"
	GuardOptOut      Guard = "opt-out"
	GuardUnknown     Guard = "unknown"
	GuardUnconfirmed Guard = "unconfirmed"
	GuardWork        Guard = "work"
	GuardIncident    Guard = "incident"
	GuardBudget      Guard = "budget"
)

// Remedy is what unstick does about a finding.
type Remedy struct {
	Action Action `json:"action"`
	Status Status `json:"status,omitempty"`
	// Target is the object that the action writes to.
	Target *Ref `json:"target,omitempty"`
	// Guard is set when the status is Held, and for any workload that has opted out.
	Guard Guard `json:"guard,omitempty"`
	// Reason says why the action is held, has failed or is None.
	Reason string `json:"reason,omitempty"`
	// Rule is the rule of action that stops the remedy, and Release is what a person can do about that.
	Rule    string `json:"rule,omitempty"`
	Release string `json:"release,omitempty"`
	// Next is the action that follows the grace of a waiting finding.
	Next Action `json:"next,omitempty"`
	// Step tells apart the writes of an action that is taken more than once.
	Step string `json:"step,omitempty"`
	// Deleted counts the objects that the action removed.
	Deleted int `json:"deleted,omitempty"`
}

// Hold stops the action at a guard.
func (r *Remedy) Hold(guard Guard, reason string) {
	r.Status, r.Guard, r.Reason = Held, guard, reason
}
