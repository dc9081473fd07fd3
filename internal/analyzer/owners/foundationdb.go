package owners

import (
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

var foundationDB = Owner{
	Name: "FoundationDB", RecognisedBy: "owner `FoundationDBCluster`", Remedy: "none",
	Engine: true,
	Runs:   func(s *facts.Subject) bool { return s.OwnedBy(kube.FoundationDBClusters) },
	Choose: func(*facts.Subject, *causes.Diagnosis) Plan {
		return explain("the FoundationDB operator replaces its own pods, and knows when that is safe")
	},
}
