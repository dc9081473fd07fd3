package owners

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
)

var custom = Handler{
	Name: "custom", RecognisedBy: "an owner whose kind the policy lists under `owners`", Remedy: "`fail-pod`",
	RetainsFailedPods: true,
	Runs:              func(s *facts.Subject) bool { return slices.ContainsFunc(declaredKinds(s.Policy), s.OwnedBy) },
	Choose:            failPod,
}

var unknown = Handler{
	Name: "unknown", RecognisedBy: "any other owner, anywhere in the chain", Remedy: "none",
	RetainsFailedPods: true,
	Runs:              func(*facts.Subject) bool { return true },
	Choose: func(s *facts.Subject, _ *analyzer.Diagnosis) analyzer.Plan {
		return analyzer.NoRemedy("%s", UnknownKind(s.Owners[0]))
	},
}

// UnknownKind says that an owner is of a kind whose reaction to a failure is not known.
func UnknownKind(owner facts.Owner) string {
	// With its group, as Volcano's Job is not that of Kubernetes.
	kind := schema.GroupKind{Group: owner.Type.Group, Kind: owner.Kind}
	return fmt.Sprintf("it is not known how %s %q takes a failure; the policy key owners can list its kind", kind, owner.Name)
}
