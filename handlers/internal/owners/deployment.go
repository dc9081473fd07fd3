package owners

import (
	"github.com/unstick/unstick/handlers/internal/facts"
	"github.com/unstick/unstick/internal/cluster"
)

var deployment = Owner{
	Name: "Deployment", RecognisedBy: "owner `ReplicaSet`", Remedy: "none; `patch-template` on opt-in",
	Runs:   func(s *facts.Subject) bool { return s.OwnedBy(cluster.ReplicaSets) },
	Choose: replacedByTwin,
}
