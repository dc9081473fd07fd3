package foundationdb

import (
	"slices"

	"github.com/unstick/unstick/internal/kube"
)

// Needs declares what is read of a FoundationDBCluster, and the kinds that a removed process group can leave behind.
// status.connectionString is read too, but is kept out of recordings: it is all that a client needs to connect.
func (Analyzer) Needs() []kube.Need {
	return []kube.Need{
		{
			Kind: kube.FoundationDBClusters, Info: kube.KindInfo{Custom: true, ShortName: "fdb"},
			Fields: slices.Concat(
				kube.Under("spec", "skip", "labels", "buggify.blockRemoval"),
				kube.Under("status", "health", "processGroups", "needsNewCoordinators"),
				kube.Under("status", "desiredProcessGroups", "reconciledProcessGroups", "maintenanceModeInfo", "logServersPerDisk"),
			),
			Verbs: []string{"get", "list"}, Optional: true, WakeOn: kube.OnPodDeleted,
		},
		{Kind: kube.Claims, Verbs: []string{"get", "list", "delete"}, Optional: true},
		{Kind: kube.Services, Verbs: []string{"get", "list", "delete"}, Optional: true},
	}
}
