//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

// It is not parallel: the switch would stop the other tests too.
func TestTheInstalledMaxModeStopsALaptop(t *testing.T) {
	c := lab.Connect(t)
	install := func(text string) {
		data, err := json.Marshal(text)
		require.NoError(t, err)
		c.Kubectl("patch", "configmap", "unstick-policy", "-n", "unstick", "-p", fmt.Sprintf(`{"data": {"policy.yaml": %s}}`, data))
	}
	shipped := c.Kubectl("get", "configmap", "unstick-policy", "-n", "unstick", "-o", `jsonpath={.data.policy\.yaml}`)
	t.Cleanup(func() { install(shipped) })
	namespace, mine := c.Namespace("stop", policy.Enforce), lab.NewPolicy(t, quick+"maxMode: enforce")
	c.Apply(namespace, jobWithoutClaim("etl"))
	awaitPlans(t, c, namespace, mine, 1)

	// Under the built-in policy the Job would still be within its grace.
	install(quick + "maxMode: observe")
	for _, flags := range [][]string{nil, {"--policy", mine.Path}} {
		remedy := lab.Report(t, append([]string{"scan", "-n", namespace, "--apply"}, flags...)...).Findings[0].Remedy
		assert.Equal(t, finding.Held, remedy.Status, flags)
		assert.Contains(t, remedy.Reason, "maxMode is observe", flags)
	}
	stdout, stderr, _ := lab.Run(t, "explain", "job/etl", "-n", namespace, "-o", "json")
	assert.Contains(t, stdout, "maxMode is observe")
	assert.Contains(t, stderr, "using the policy in ConfigMap unstick/unstick-policy")
	through := proxy.Start(t, c.Config)
	f := lab.Start(t, through.Config(), nil)
	f.Ping(namespace)

	install(quick + "maxMode: obsreve")
	_, stderr, status := lab.Run(t, "scan", "-n", namespace, "--apply", "--policy", mine.Path)
	assert.Equal(t, 2, status)
	assert.Contains(t, stderr, "acting on nothing")
	assert.Empty(t, workloadWrites(through))
	assert.NotContains(t, c.Kubectl("get", "job", "etl", "-n", namespace, "-o", "jsonpath={.status.conditions}"), "Fail")

	install(quick)
	c.Eventually(patience, "the running function to act", func() bool {
		f.Ping(namespace)
		return len(workloadWrites(through)) > 0
	})
}
