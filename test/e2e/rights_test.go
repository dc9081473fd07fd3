//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

// It is not parallel: the other tests would lose the right too.
func TestWithoutTheClusterLeaseANamespaceIsStillGuarded(t *testing.T) {
	const budget = 2
	c := lab.Connect(t)
	c.ResetClusterLease()
	mayRead := func() bool {
		// It exits with 1 when it says no.
		out, _ := lab.Kubectl("", "auth", "can-i", "get", "leases/unstick-cluster", "-n", "default", "--as", "system:serviceaccount:unstick:unstick")
		return strings.HasPrefix(out, "yes")
	}
	c.Kubectl("delete", "clusterrolebinding", "unstick-lease")
	t.Cleanup(func() {
		c.Kubectl("apply", "-k", lab.Path("config", "base"))
		c.Eventually(patience, "the right to be back", mayRead)
	})
	c.Eventually(patience, "the right to be gone", func() bool { return !mayRead() })

	p := lab.NewPolicy(t, fmt.Sprintf("%sguards: {budget: {actions: %d}}", quickGraces, budget))
	few, many := c.Namespace("few", policy.Enforce), c.Namespace("many", policy.Enforce)
	c.Apply(few, jobWithoutClaim("a")+jobWithoutClaim("b")+jobWithoutClaim("c"))
	var sharing string
	for i := range policy.Defaults().Guards.SharedCause.Workloads {
		sharing += jobOf(fmt.Sprintf("job-%d", i), busybox, "volumes: [{name: data, persistentVolumeClaim: {claimName: shared}}]")
	}
	c.Apply(many, sharing)
	awaitPlans(t, c, few, p, 3)
	c.Eventually(patience, "the outage", func() bool {
		return len(lab.Report(t, "scan", "-n", many, "--policy", p.Path).Incidents) > 0
	})

	through := proxy.Start(t, c.Account())
	f := lab.Start(t, through.Config(), p)
	heldBy := func(guard finding.Guard, namespace string) int {
		held := map[string]bool{}
		for _, line := range f.Lines("Workload is stuck") {
			if line.Namespace == namespace && line.Guard == string(guard) {
				held[line.Object] = true
			}
		}
		return len(held)
	}
	c.Eventually(patience, "the remedies and the holds", func() bool {
		f.Ping(many)
		f.Ping(few)
		return len(failedJobs(c, few)) >= budget && heldBy(finding.GuardBudget, few) > 0 && heldBy(finding.GuardIncident, many) == 5
	})

	var want []string
	for _, name := range failedJobs(c, few) {
		want = append(want, "PATCH "+few+"/jobs/"+name+"/status")
	}
	assert.Len(t, want, budget)
	assert.Equal(t, want, workloadWrites(through))
	assert.Len(t, ownEvents(c, many, "Incident"), 1)
	assert.Empty(t, c.Kubectl("get", "leases", "-n", "default", "-o", "name"))
	missing := f.Lines("A right is missing")
	require.NotEmpty(t, missing)
	assert.Contains(t, missing[0].Error, "get, create and update on Lease default/unstick-cluster")
}
