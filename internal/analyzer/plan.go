package analyzer

import (
	"fmt"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// Plan is the remedy that the object's owner would notice. Package guard decides whether
// it may be carried out, and package remediate does so.
type Plan struct {
	Action finding.Action
	// Reason says why the action is None.
	Reason string
	// Done means that the action is already written, and has yet to take effect.
	Done bool

	// Target is the object to patch. Object is nil if a file omits it.
	Target finding.Ref
	Object kube.Object
	// Deadline fails a Job by its deadline, because its controller ignored the condition.
	Deadline bool
	// Retry marks a pod that meets the cause for which unstick failed the one before it.
	Retry bool
	// Superseded marks a Job that blocks a CronJob whose template has been mended since.
	Superseded bool
	// Order is the new order of a template's init containers.
	Order []string
	// Delete lists the objects to delete.
	Delete []kube.Object
	// AfterGroup is the process group of the same database that must be removed first.
	AfterGroup string
	// GarbageCollect marks deletions of finished pods, which are rate-limited and take no place in the budget.
	GarbageCollect bool
	// Task is the Airflow task to fail.
	Task airflow.TaskID
}

// NewPlan returns the plan of an action on one object.
func NewPlan(action finding.Action, obj kube.Object) Plan {
	return Plan{Action: action, Target: facts.RefOf(obj), Object: obj}
}

// NoRemedy returns the plan to do nothing, and why no action would help.
func NoRemedy(format string, args ...any) Plan {
	return Plan{Action: finding.None, Reason: fmt.Sprintf(format, args...)}
}
