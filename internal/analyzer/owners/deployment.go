package owners

import (
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

var deployment = Handler{
	Name: "Deployment", RecognisedBy: "owner `ReplicaSet`", Remedy: "none; `patch-template` on opt-in",
	Runs:   func(s *facts.Subject) bool { return s.OwnedBy(kube.ReplicaSets) },
	Choose: recreatedUnchanged,
}
