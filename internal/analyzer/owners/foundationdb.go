package owners

import (
	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

var foundationDB = Handler{
	Name: "FoundationDB", RecognisedBy: "owner `FoundationDBCluster`", Remedy: "none",
	RetainsFailedPods: true,
	Runs:              func(s *facts.Subject) bool { return s.OwnedBy(kube.FoundationDBClusters) },
	Choose: func(*facts.Subject, *analyzer.Diagnosis) analyzer.Plan {
		return analyzer.NoRemedy("the FoundationDB operator replaces its own pods, and knows when that is safe")
	},
}
