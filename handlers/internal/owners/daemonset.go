package owners

import (
	"github.com/unstick/unstick/handlers/internal/facts"
	"github.com/unstick/unstick/internal/cluster"
)

// A rolling update replaces a DaemonSet's unready pods unaided.
var daemonSet = Owner{
	Name: "DaemonSet", RecognisedBy: "owner `DaemonSet`", Remedy: "none",
	Runs:   func(s *facts.Subject) bool { return s.OwnedBy(cluster.DaemonSets) },
	Choose: replacedByTwin,
}
