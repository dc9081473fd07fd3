package owners

import (
	"github.com/unstick/unstick/handlers/internal/causes"
	"github.com/unstick/unstick/handlers/internal/facts"
	"github.com/unstick/unstick/internal/cluster"
)

// FoundationDBClusters is the kind that owns a FoundationDB's pods, claims and Services.
var FoundationDBClusters = cluster.Kind{Group: "apps.foundationdb.org", Version: "v1beta2", Name: "FoundationDBCluster", Resource: "foundationdbclusters"}

var foundationDB = Owner{
	Name: "FoundationDB", RecognisedBy: "owner `FoundationDBCluster`", Remedy: "none",
	Engine: true,
	Runs:   func(s *facts.Subject) bool { return s.OwnedBy(FoundationDBClusters) },
	Choose: func(*facts.Subject, *causes.Diagnosis) Plan {
		return explain("the FoundationDB operator replaces its own pods, and knows when that is safe")
	},
}
