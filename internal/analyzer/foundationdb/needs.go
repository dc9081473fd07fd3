package foundationdb

import "github.com/unstick/unstick/internal/kube"

// Needs declares what is read of a FoundationDBCluster, whose status also holds its connection string,
// and the kinds that a removed process group can leave behind.
func (Analyzer) Needs() []kube.Need {
	return []kube.Need{
		{
			Kind: kube.FoundationDBClusters, Info: kube.KindInfo{Custom: true, ShortName: "fdb"},
			Fields: []string{"spec.skip", "spec.labels", "spec.buggify.blockRemoval", "status.health", "status.processGroups"},
			Verbs:  []string{"get", "list"}, Optional: true, WakeOn: kube.OnPodDeleted,
		},
		{Kind: kube.Claims, Verbs: []string{"get", "list", "delete"}, Optional: true},
		{Kind: kube.Services, Verbs: []string{"get", "list", "delete"}, Optional: true},
	}
}
