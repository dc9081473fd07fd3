package owners

import (
	"github.com/unstick/unstick/handlers/internal/causes"
	"github.com/unstick/unstick/handlers/internal/facts"
	"github.com/unstick/unstick/internal/cluster"
)

var foundationDB = Owner{
	Name: "FoundationDB", RecognisedBy: "owner `FoundationDBCluster`", Remedy: "none",
	Engine: true,
	Runs:   func(s *facts.Subject) bool { return s.OwnedBy(cluster.FoundationDBClusters) },
	Choose: func(*facts.Subject, *causes.Diagnosis) Plan {
		return explain("the FoundationDB operator replaces its own pods, and knows when that is safe")
	},
}
