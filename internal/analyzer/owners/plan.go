package owners

import (
	"context"
	"fmt"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// Plan is a remedy and what it would write. It is only data: package act carries it out.
type Plan struct {
	Action finding.Action
	// Reason says why the action is None, or why it is held.
	Reason string
	// Hold is set if the action must wait.
	Hold finding.Guard
	// Done means that the action is already written, and has yet to take effect.
	Done bool

	// Target is the object to patch. Object is nil if a file omits it.
	Target finding.Ref
	Object kube.Object
	// Deadline fails a Job by its deadline, because its controller ignored the condition.
	Deadline bool
	// Order is the new order of a template's init containers.
	Order []string
	// Delete lists the objects to delete.
	Delete []kube.Object
	// Tidying marks deletions of finished pods, which are paced but not counted.
	Tidying bool
	// Outside makes a change outside Kubernetes, and leaves the note there.
	Outside func(ctx context.Context, note string) error
}

// Explain returns the plan to do nothing, and why.
func Explain(reason string) Plan { return Plan{Action: finding.None, Reason: reason} }

func explain(format string, args ...any) Plan { return Explain(fmt.Sprintf(format, args...)) }

func on(action finding.Action, obj kube.Object) Plan {
	return Plan{Action: action, Target: facts.RefOf(obj), Object: obj}
}

func (p Plan) held(guard finding.Guard, format string, args ...any) Plan {
	p.Hold, p.Reason = guard, fmt.Sprintf(format, args...)
	return p
}
