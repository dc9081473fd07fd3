//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

const quickSymptoms = `
causes:
  container-config: {grace: 3s}
  crash-loop: {grace: 3s}
  deletion-blocked: {grace: 3s}
  drain-blocked: {grace: 3s}
  init-running: {grace: 3s}
  jobs-refused: {grace: 3s}
  node-lost: {grace: 3s}
  not-ending: {grace: 3s}
  probe-failing: {grace: 3s}
  replicas-refused: {grace: 3s}
  rollout-blocked: {grace: 3s}
  runs-failing: {grace: 3s}
  unschedulable: {grace: 3s}
`

// symptoms is a namespace that is scanned with unstick's own account.
type symptoms struct {
	*lab.Cluster
	t         *testing.T
	namespace string
	policy    *lab.Policy
}

func newSymptoms(t *testing.T, mode policy.Mode) *symptoms {
	t.Parallel()
	c := lab.Connect(t)
	return &symptoms{c, t, c.Namespace("symptoms", mode), lab.NewPolicy(t, quickSymptoms)}
}

func (s *symptoms) apply(file string) {
	manifests, err := os.ReadFile(lab.Path("test", "e2e", "testdata", "symptoms", file))
	require.NoError(s.t, err)
	s.Apply(s.namespace, strings.ReplaceAll(string(manifests), "NS-", s.namespace+"-"))
}

func (s *symptoms) kubectl(args ...string) { s.Kubectl(append(args, "-n", s.namespace)...) }

// release removes an object's finalizers when the test ends.
func (s *symptoms) release(object string) {
	s.t.Cleanup(func() { s.kubectl("patch", object, "--type", "merge", "-p", `{"metadata":{"finalizers":null}}`) })
}

func (s *symptoms) scan() *finding.Report {
	return lab.Report(s.t, "scan", "-n", s.namespace, "--policy", s.policy.Path, "--as", "system:serviceaccount:unstick:unstick")
}

// await scans until each workload has been stuck with a summary that names its root, and no other.
func (s *symptoms) await(roots map[string]string) {
	s.t.Helper()
	var last *finding.Report
	seen := map[string]bool{}
	for deadline := time.Now().Add(patience); len(seen) < len(roots); time.Sleep(2 * time.Second) {
		require.True(s.t, time.Now().Before(deadline), "of %v only %v were seen; the last report was %+v", roots, seen, last)
		last = s.scan()
		require.Empty(s.t, last.Unchecked)
		for _, f := range last.Findings {
			if root, ok := roots[f.Workload]; ok && f.State == finding.Stuck && strings.Contains(f.Summary, root) {
				seen[f.Workload] = true
			}
		}
	}
	for i, f := range last.Findings {
		assert.Contains(s.t, roots, f.Workload, f.Summary)
		assert.Equal(s.t, finding.None, f.Remedy.Action, f.Summary)
		again := slices.ContainsFunc(last.Findings[:i], func(other finding.Finding) bool { return other.Workload == f.Workload })
		assert.False(s.t, again, "%s has a second finding: %s", f.Workload, f.Summary)
	}
}

func TestAQuotaIsNamed(t *testing.T) {
	s := newSymptoms(t, policy.Observe)
	s.apply("quota.yaml")
	s.await(map[string]string{"deployment/web": `ResourceQuota "tight"`, "cronjob/billing": `ResourceQuota "tight"`})
}

func TestPodSecurityIsNamed(t *testing.T) {
	s := newSymptoms(t, policy.Observe)
	s.Kubectl("label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce=restricted")
	s.apply("podsecurity.yaml")
	s.await(map[string]string{"deployment/web": "restricted", "statefulset/db": "restricted", "daemonset/agent": "restricted"})
}

func TestWorkloadsShortOfTheirSpecAreReportedWithTheirRoot(t *testing.T) {
	s := newSymptoms(t, policy.Observe)
	s.apply("workloads.yaml")
	for _, object := range []string{"pvc/held", "job/finalized"} {
		s.release(object)
		s.kubectl("delete", object, "--wait=false")
	}
	s.kubectl("create", "job", "run-1", "--from", "cronjob/always-fails")
	s.kubectl("create", "job", "run-2", "--from", "cronjob/always-fails")
	s.await(map[string]string{
		"deployment/readiness":       "readiness probe (GET /healthz on port 8080): Get",
		"deployment/liveness":        "liveness probe (GET /healthz on port 8080)",
		"cronjob/always-fails":       "exit code 1",
		"job/etl":                    `StorageClass "fast-ssd", which does not exist`,
		"job/migrate":                `"wait-for-db"`,
		"job/report":                 `"metrics" keeps the pod running`,
		"job/finalized":              `"example.com/hook"`,
		"persistentvolumeclaim/held": `"example.com/backup"`,
	})
}

func TestALostNodeAndABlockedDrainAreNamed(t *testing.T) {
	s := newSymptoms(t, policy.Observe)
	lost, drained := s.namespace+"-lost", s.namespace+"-drained"
	s.apply("nodes.yaml")
	t.Cleanup(func() { s.Kubectl("delete", "node", lost, drained) })
	s.kubectl("patch", "pod", "guarded", "--subresource", "status", "-p", `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`)
	_, err := lab.Kubectl("", "drain", drained, "--force", "--ignore-daemonsets", "--pod-selector", "app=guarded", "--timeout", "3s")
	require.ErrorContains(t, err, "disruption budget")
	s.await(map[string]string{"deployment/stranded": `node "` + lost + `" is lost`, "poddisruptionbudget/guarded": `cannot evict Pod "guarded"`})
}

func TestANamespaceThatStaysNamesItsFinalizer(t *testing.T) {
	s := newSymptoms(t, "")
	s.Apply(s.namespace, `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "held", "finalizers": ["example.com/gone"]}}`)
	s.release("configmap/held")
	s.Kubectl("delete", "namespace", s.namespace, "--wait=false")
	s.Eventually(patience, "the finalizer to be named", func() bool {
		stdout, stderr, status := lab.Run(t, "explain", "namespace/"+s.namespace, "--policy", s.policy.Path)
		require.Zero(t, status, stderr)
		return strings.Contains(stdout, "has been stuck") && strings.Contains(stdout, "example.com/gone")
	})
	assert.Len(t, lab.Report(t, "scan", "-n", s.namespace, "--policy", s.policy.Path).Findings, 1)

	recorded, stderr, status := lab.Run(t, "record", "-n", s.namespace, "--for", "1s")
	require.Zero(t, status, stderr)
	assert.NotContains(t, recorded, `"name":"kube-system"`, "no other Namespace is recorded")
	path := filepath.Join(t.TempDir(), "recording.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(recorded), 0o600))
	assert.Len(t, lab.Report(t, "replay", path, "--policy", s.policy.Path).Findings, 1)
}

func TestEnforcingUnblocksARolloutAndKeepsAFailingCronJobInSight(t *testing.T) {
	s := newSymptoms(t, policy.Enforce)
	s.apply("enforced.yaml")
	s.kubectl("create", "job", "run-1", "--from", "cronjob/billing")
	pingEvery(t, 3*time.Second, lab.Start(t, s.Account(), s.policy), s.namespace)
	// Until the Job controller has removed it, the run's pod has a finding of its own.
	s.Eventually(patience, "the first run to fail and its pod to go", func() bool {
		run := lab.Get[*batchv1.Job](s.Cluster, kube.Jobs, s.namespace, "run-1")
		return run.Status.Failed > 0 && len(lab.List[*corev1.Pod](s.Cluster, kube.Pods, s.namespace, "run-1")) == 0
	})
	s.await(map[string]string{"cronjob/billing": `Job "run-1" failed with ContainerConfig: `, "statefulset/db": "readiness probe"})

	s.kubectl("patch", "statefulset", "db", "--type", "json", "-p", `[{"op":"remove","path":"/spec/template/spec/containers/0/readinessProbe"}]`)
	s.Eventually(patience, "the new pod to be ready", func() bool {
		return lab.Get[*appsv1.StatefulSet](s.Cluster, kube.StatefulSets, s.namespace, "db").Status.ReadyReplicas == 1
	})

	s.kubectl("create", "secret", "generic", "gone")
	s.kubectl("create", "job", "run-2", "--from", "cronjob/billing")
	s.Eventually(patience, "a success to end the finding", func() bool { return len(s.scan().Findings) == 0 })
}
