package guard

import (
	"context"

	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
)

var unknownOwner = objection{
	rule:    ruleGuess,
	release: "list the owner's apiVersion, kind and resource under the policy key owners, and let unstick read it",
}

// ownerChain stops an action that might go unnoticed, or against the opt-out of an owner that was not read.
func ownerChain(_ context.Context, r *request) *finding.Remedy {
	for _, owner := range r.Subject.Owners {
		deleted := owner.Object != nil && owner.Object.GetDeletionTimestamp() != nil
		switch {
		case !owner.Known:
			return r.explain(unknownOwner, "%s", owners.UnknownKind(owner))
		case deleted, owner.Gone && owner.Type.Builtin():
			return r.explain(objection{}, "its %s %q is deleted, and the garbage collector removes what it owned", owner.Kind, owner.Name)
		case owner.Gone:
			// A wrong version or plural gets the same 404 as a deleted object.
			return r.explain(unknownOwner, "its %s %q was not found, so it may be deleted, or be served under another version or name",
				owner.Kind, owner.Name)
		}
	}
	return nil
}
