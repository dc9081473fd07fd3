//go:build e2e

package bench

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/recording"
	"github.com/unstick/unstick/test/lab"
)

// BenchmarkStart measures the time from starting a process to the answer to its first event: one of
// no interest, and a warning, which takes a TLS handshake and a look at the pod.
func BenchmarkStart(b *testing.B) {
	const rounds = 31
	s := newStage(b, policy.Observe)
	warning := hintOf(b, s.fill(b, stuckJob("load"))[0])
	pod, _ := irrelevant(b)
	asShipped(b)
	// Outside a pod, serve first reads the policy that is installed in the cluster.
	server, err := url.Parse(s.account.Host)
	require.NoError(b, err)
	b.Setenv("KUBERNETES_SERVICE_HOST", server.Hostname())
	b.Setenv("KUBERNETES_SERVICE_PORT", server.Port())
	empty := []string{buildBaseline(b, "empty")}
	serve := []string{lab.Binary(b), "serve", "--kubeconfig", lab.Kubeconfig(b, s.account), "--policy", lab.Path("config", "base", "policy.yaml"), "--listen"}
	// An earlier build may not know every key of today's policy.
	earlier := []string{*baselineBuild, "serve", "--kubeconfig", lab.Kubeconfig(b, s.account), "--policy", lab.NewPolicy(b, noGrace).Path, "--listen"}

	times := map[string][]time.Duration{}
	first := func(name string, argv []string, event recording.Request) {
		server := startServer(b, argv...)
		deliver(b, server.url, event)
		times[name] = append(times[name], time.Since(server.started))
		server.stop()
	}
	for b.Loop() {
		require.Empty(b, s.audit(b, func() {
			for range rounds {
				first("empty", empty, pod)
				first("irrelevant", serve, pod)
				if *baselineBuild != "" {
					first("baseline", earlier, pod)
				}
			}
		}))
		made := s.audit(b, func() {
			for range rounds {
				first("warning", serve, warning)
			}
		})
		require.Equal(b, rounds, made.count("get", kube.Pods))
		require.Empty(b, made.where(func(c call) bool { return c.Object.Resource == "" || c.Verb == "watch" }), "discovery or a cache")
		all := figures{"warning-calls": float64(len(made)) / rounds, "target-ms": 3*millis(median(times["empty"])) + 50}
		for name, took := range times {
			all[name+"-ms"] = millis(median(took))
		}
		all.report(b)
	}
}
