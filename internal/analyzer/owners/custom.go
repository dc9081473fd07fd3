package owners

import (
	"fmt"
	"slices"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
)

var custom = Owner{
	Name: "custom", RecognisedBy: "an owner whose kind the policy lists under `owners`", Remedy: "`fail-pod`",
	Engine: true,
	Runs:   func(s *facts.Subject) bool { return slices.ContainsFunc(declaredKinds(s.Policy), s.OwnedBy) },
	Choose: failPod,
}

var unknown = Owner{
	Name: "unknown", RecognisedBy: "any other owner, anywhere in the chain", Remedy: "none",
	Engine: true,
	Runs:   func(*facts.Subject) bool { return true },
	Choose: func(s *facts.Subject, _ *causes.Diagnosis) Plan { return Explain(unknownKind(s.Owners[0])) },
}

func unknownKind(owner facts.Owner) string {
	return fmt.Sprintf("it is not known how %s %q takes a failure; the policy key owners can list its kind", owner.Kind, owner.Name)
}
