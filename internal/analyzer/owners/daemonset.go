package owners

import (
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

// A rolling update replaces a DaemonSet's unready pods unaided.
var daemonSet = Handler{
	Name: "DaemonSet", RecognisedBy: "owner `DaemonSet`", Remedy: "none",
	Runs:   func(s *facts.Subject) bool { return s.OwnedBy(kube.DaemonSets) },
	Choose: recreatedUnchanged,
}
