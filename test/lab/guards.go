//go:build e2e

package lab

import "github.com/unstick/unstick/internal/lease"

// SideBySide is the guards of a policy for tests that share a cluster. With the defaults their workloads
// would together be one outage, and would spend one budget. More keys of guards may follow it.
const SideBySide = `
guards:
  sharedCause: {workloads: 1000}
  clusterBudget: {actions: 2000}
`

// ResetClusterLease deletes the cluster's Lease, now and when the test ends, for a test that has the default guards.
// That test must not be parallel: the workloads of others would count towards its outage, and be held by it.
func (c *Cluster) ResetClusterLease() {
	c.t.Helper()
	reset := func() {
		c.Kubectl("delete", "lease", lease.ClusterName, "-n", lease.ClusterNamespace, "--ignore-not-found")
	}
	reset()
	c.t.Cleanup(reset)
}
