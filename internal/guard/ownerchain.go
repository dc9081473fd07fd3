package guard

import (
	"context"

	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
)

// ownerChain stops an action that might go unnoticed, or against the opt-out of an owner that was not read.
func ownerChain(_ context.Context, r *request) *finding.Remedy {
	for _, owner := range r.Subject.Owners {
		deleted := owner.Object != nil && owner.Object.GetDeletionTimestamp() != nil
		switch {
		case !owner.Known:
			return r.explain("%s", owners.UnknownKind(owner))
		case deleted, owner.Gone && owner.Type.Builtin():
			return r.explain("its %s %q is deleted, and the garbage collector removes what it owned", owner.Kind, owner.Name)
		}
	}
	return nil
}
