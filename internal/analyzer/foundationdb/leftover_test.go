package foundationdb_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

const (
	clusterLabel = "foundationdb.org/fdb-cluster-name"
	groupLabel   = "foundationdb.org/fdb-process-group-id"
)

// removedGroup is a healthy cluster "fdb", and the claim and Service of its process group log-1, which was excluded so long ago.
func removedGroup(excluded time.Duration) ct.Scene {
	db := ct.Custom("apps.foundationdb.org/v1beta2", "FoundationDBCluster", "fdb")
	db.Object["status"] = map[string]any{
		"health": map[string]any{"available": true, "healthy": true, "fullReplication": true},
		"processGroups": []any{map[string]any{
			"processGroupID": "log-1", "removalTimestamp": ct.Ago(5 * time.Hour).Format(time.RFC3339), "exclusionTimestamp": ct.Ago(excluded).Format(time.RFC3339),
		}},
	}
	return ct.Scene{db}.With(ofGroup(&corev1.PersistentVolumeClaim{ObjectMeta: ct.Meta("PersistentVolumeClaim", "fdb-log-1-data", 9*time.Hour)}),
		ofGroup(&corev1.Service{ObjectMeta: ct.Meta("Service", "fdb-log-1", 9*time.Hour)}))
}

func ofGroup(obj kube.Object) kube.Object {
	obj.SetLabels(map[string]string{clusterLabel: "fdb", groupLabel: "log-1"})
	return ct.Scene{obj}.Under(ct.Custom("apps.foundationdb.org/v1beta2", "FoundationDBCluster", "fdb"))[0]
}

func inDatabase(t *testing.T, path string, value any) ct.Edit {
	return ct.Each(func(db *unstructured.Unstructured) {
		require.NoError(t, unstructured.SetNestedField(db.Object, value, strings.Split(path, ".")...))
	})
}

func inGroup(field string, value any) ct.Edit {
	return ct.Each(func(db *unstructured.Unstructured) {
		db.Object["status"].(map[string]any)["processGroups"].([]any)[0].(map[string]any)[field] = value
	})
}

var deletesLeftovers = []string{rt.Reserve, "delete Service/fdb-log-1", "delete PersistentVolumeClaim/fdb-log-1-data"}

func TestLeftover(t *testing.T) {
	const deletes, explained = "leftover: delete-leftovers", "leftover: explained"
	optIn, left := rt.Remedying("leftover"), removedGroup(2*time.Hour)
	rt.AroundGrace(t, time.Hour, removedGroup, rt.Row{Policy: optIn, Want: deletes, Writes: deletesLeftovers})
	rt.Run(t, []rt.Row{{Name: "without the opt-in it is explained", Given: left, Want: explained, Says: "fdb-log-1-data"}})

	ownSettings := left.But(inDatabase(t, "spec.labels.matchLabels.db", "fdb"), inDatabase(t, "spec.labels.processGroupIDLabels", []any{"group", groupLabel}))
	ownLabels := func(obj kube.Object) { obj.SetLabels(map[string]string{"db": "fdb", "group": "log-1"}) }
	pod := func(name string) kube.Object { return ofGroup(rt.Working(name)[0]) }
	mounter := ct.Pod("rescue", time.Hour, ct.Running("main", time.Hour), func(p *corev1.Pod) {
		p.Spec.Volumes = ct.First[*corev1.Pod](ct.MissingClaim(p, "fdb-log-1-data")).Spec.Volumes
	})
	rows := []rt.Row{
		{Name: "the cluster's own labels", Given: ownSettings.But(ownLabels), Want: deletes, Writes: deletesLeftovers},
		{Name: "a group with no Service", Given: left.Without(kube.Services), Want: deletes, Writes: []string{rt.Reserve, deletesLeftovers[2]}},
		{Name: "the cluster's shared Service stays", Given: left.With(ofGroup(&corev1.Service{ObjectMeta: ct.Meta("Service", "fdb", 9*time.Hour)})), Want: deletes, Writes: deletesLeftovers},
		{Name: "a claim's finalizer stays", Want: deletes, Writes: deletesLeftovers,
			Given: left.But(ct.Each(func(c *corev1.PersistentVolumeClaim) { c.Finalizers = []string{"kubernetes.io/pvc-protection"} }))},

		{Name: "not marked for removal", Given: left.But(inGroup("removalTimestamp", nil))},
		{Name: "not excluded", Given: left.But(inGroup("exclusionTimestamp", nil))},
		{Name: "the exclusion was skipped", Given: left.But(inGroup("exclusionSkipped", true)), Want: explained, Says: "never drained"},
		{Name: "marked only a minute ago", Given: left.But(inGroup("removalTimestamp", ct.Ago(time.Minute).Format(time.RFC3339))), Want: "leftover: waiting"},
		{Name: "its pod is there", Given: left.With(pod("fdb-log-1"))},
		{Name: "its pod has another name", Given: left.With(pod("renamed"))},
		{Name: "its pod has lost its labels", Given: left.With(rt.Working("fdb-log-1")...)},
		{Name: "its pod is terminating", Given: left.With(pod("fdb-log-1")).But(rt.Deleted("Pod", 0))},
		{Name: "its pod has failed", Given: left.With(pod("fdb-log-1")).But(rt.OnPods(ct.Exited("main", 1, 0)))},
		{Name: "another pod mounts the claim", Given: left.With(mounter), Want: explained, Says: "rescue"},
		{Name: "spec.skip", Given: left.But(inDatabase(t, "spec.skip", true)), Want: explained, Says: "spec.skip"},
		{Name: "its removal is blocked", Given: left.But(inDatabase(t, "spec.buggify.blockRemoval", []any{"log-1"})), Want: explained, Says: "blockRemoval"},
		{Name: "the database is not available", Given: left.But(inDatabase(t, "status.health.available", false)), Want: explained, Says: "not available"},
		{Name: "nor fully replicated", Given: left.But(inDatabase(t, "status.health.fullReplication", false)), Want: explained, Says: "replicated"},
		{Name: "nor healthy", Given: left.But(inDatabase(t, "status.health.healthy", false)), Want: explained, Says: "not healthy"},
		{Name: "it needs new coordinators", Given: left.But(inDatabase(t, "status.needsNewCoordinators", true)), Want: explained, Says: "coordinators"},
		{Name: "a later operator counts groups", Given: left.But(inDatabase(t, "status.desiredProcessGroups", int64(9))), Want: explained, Says: "holding back"},
		{Name: "and reconciled ones", Given: left.But(inDatabase(t, "status.reconciledProcessGroups", int64(0))), Want: explained, Says: "holding back"},
		{Name: "writes an empty maintenanceModeInfo", Given: left.But(inDatabase(t, "status.maintenanceModeInfo", map[string]any{})), Want: explained, Says: "maintenanceModeInfo"},
		{Name: "and logServersPerDisk", Given: left.But(inDatabase(t, "status.logServersPerDisk", []any{int64(1)})), Want: explained, Says: "logServersPerDisk"},
		{Name: "and fault domains", Given: left.But(inGroup("faultDomain", "zone-1")), Want: explained, Says: "faultDomain"},
		{Name: "the claim is an earlier cluster's", Given: left.But(ct.Each(func(c *corev1.PersistentVolumeClaim) { c.OwnerReferences[0].UID = "earlier" })), Want: explained, Says: "not owned"},
		{Name: "the Service has no owner", Given: left.But(ct.Each(func(s *corev1.Service) { s.OwnerReferences = nil })), Want: explained, Says: "not owned"},
		{Name: "they have another cluster's label", Given: left.But(rt.Labelled("Service", clusterLabel, "other"), rt.Labelled("PersistentVolumeClaim", clusterLabel, "other"))},
		{Name: "they have no group's label", Given: left.But(func(obj kube.Object) { obj.SetLabels(map[string]string{clusterLabel: "fdb"}) })},
		{Name: "they have only the labels that the cluster has replaced", Given: ownSettings},
		{Name: "two claims match", Given: left.With(ofGroup(&corev1.PersistentVolumeClaim{ObjectMeta: ct.Meta("PersistentVolumeClaim", "copy", 9*time.Hour)})), Want: explained, Says: "more than one"},
		{Name: "the group is not in the status", Given: left.But(inGroup("processGroupID", "log-2")), Want: explained, Says: "no evidence"},
		{Name: "the status is empty", Given: left.But(inDatabase(t, "status", map[string]any{})), Want: explained, Says: "no evidence"},
		{Name: "the cluster is being deleted", Given: left.But(rt.Deleted("FoundationDBCluster", 0))},
	}
	for _, obj := range left {
		kind := kube.KindOf(obj).Name
		rows = append(rows, rt.Row{Name: "the " + kind + " has opted out", Given: left.But(rt.Annotated(kind, wellknown.Ignore, "true")), Want: deletes + " held by opt-out"})
	}
	for i := range rows {
		rows[i].Policy = optIn
	}
	rt.Run(t, rows)
}

func TestACoordinatorIsNeverDeleted(t *testing.T) {
	const dns = ".fdb.home.svc.cluster.local:4501"
	for _, tt := range []struct {
		coordinators string
		addresses    []any
		deleted      bool
	}{
		{"10.0.0.11:4501,10.0.0.2:4500:tls", []any{"10.0.0.1"}, true},
		{"10.0.0.2:4501,10.0.0.1:4500:tls", []any{"10.0.0.9", "10.0.0.1"}, false},
		{"[fd00::2]:4500:tls", []any{"fd00::1"}, true},
		{"[fd00:0::1]:4500:tls", []any{"fd00::1"}, false},
		{"fdb-log-11" + dns + "(fromHostname)", nil, true},
		{"fdb-log-2" + dns + ",fdb-log-1" + dns, []any{"10.0.0.1"}, false},
		{"10.0.0.2:4501", nil, false},
		{"unreadable", []any{"10.0.0.1"}, false},
	} {
		t.Run(tt.coordinators, func(t *testing.T) {
			scene := removedGroup(2*time.Hour).But(
				inDatabase(t, "status.connectionString", "fdb:x7k2p@"+tt.coordinators), inGroup("addresses", tt.addresses))
			env := rt.NewEnv(t, rt.Remedying("leftover"), scene)
			report := env.Sweep()
			if tt.deleted {
				assert.Equal(t, deletesLeftovers, env.Changes())
				return
			}
			assert.Empty(t, env.Changes())
			require.Len(t, report.Findings, 1)
			assert.Contains(t, report.Findings[0].Remedy.Reason, "coordinator")
			assert.Empty(t, report.Findings[0].Commands)
		})
	}
}

func TestOneGroupOfAClusterIsDeletedAtATime(t *testing.T) {
	group := func(id string, excluded time.Duration) any {
		at := ct.Ago(excluded).Format(time.RFC3339)
		return map[string]any{"processGroupID": id, "removalTimestamp": at, "exclusionTimestamp": at}
	}
	claim := ofGroup(&corev1.PersistentVolumeClaim{ObjectMeta: ct.Meta("PersistentVolumeClaim", "fdb-log-0-data", 9*time.Hour)})
	claim.GetLabels()[groupLabel] = "log-0"
	later := group("log-0", 2*time.Hour)
	scene := removedGroup(0).With(claim).But(inDatabase(t, "status.processGroups", []any{later, group("log-1", 3*time.Hour)}))
	env := rt.NewEnv(t, rt.Remedying("leftover"), scene)

	env.Sweep()
	report := env.Sweep()
	assert.Equal(t, deletesLeftovers, env.Changes(), "the status still lists the first group")
	require.Equal(t, "leftover: delete-leftovers held by work", rt.Verdicts(report.Findings))
	assert.Contains(t, report.Findings[0].Remedy.Reason, `"log-1"`)
	assert.Empty(t, report.Findings[0].Commands)

	env.Set(scene.But(inDatabase(t, "status.processGroups", []any{later}))[0])
	env.Sweep()
	assert.Equal(t, append(slices.Clone(deletesLeftovers), rt.Reserve, "delete PersistentVolumeClaim/fdb-log-0-data"), env.Changes())
}

func TestOnlyAFindingThatNothingHoldsBackHasDeleteCommands(t *testing.T) {
	left := removedGroup(2 * time.Hour)
	commands := func(scene ct.Scene) []string {
		findings := rt.NewEnv(t, "", scene).Sweep().Findings
		require.Len(t, findings, 1)
		assert.Contains(t, findings[0].Fix, "v1.3.0")
		return findings[0].Commands
	}
	assert.Len(t, commands(left), 2)
	assert.Empty(t, commands(left.But(inGroup("faultDomain", "zone-1"))))
	assert.Empty(t, commands(left.But(rt.Annotated("Service", wellknown.Ignore, "true"))))
}

func TestLeftoversAreDeletedOnlyOnAFreshRead(t *testing.T) {
	left := removedGroup(2 * time.Hour)
	for name, change := range map[string]ct.Scene{
		"the process is included again": left.But(inGroup("exclusionTimestamp", nil))[:1],
		"replication is lost":           left.But(inDatabase(t, "status.health.fullReplication", false))[:1],
		"the pod comes back":            {ofGroup(ct.Pod("fdb-log-1", 0))},
		"the claim is replaced":         left.But(func(obj kube.Object) { obj.SetUID("successor") })[1:2],
	} {
		t.Run(name, func(t *testing.T) {
			rt.BySweepAndHint(t, rt.Remedying("leftover"), left, func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
				env.JustBefore(rt.Reserve, func() { env.Set(change...) })
				reconcile()
				assert.Empty(t, env.Actions())
			})
		})
	}
	for _, kind := range []string{"Pod", "PersistentVolumeClaim", "Service"} {
		t.Run("no "+kind+" can be listed", func(t *testing.T) {
			rt.BySweepAndHint(t, rt.Remedying("leftover"), left, func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
				env.Refuse("list "+kind, rt.ErrForbidden)
				assert.NotEmpty(t, reconcile().Errors)
				assert.Empty(t, env.Writes())
			})
		})
	}
}

func TestAClaimThatCouldNotBeDeletedGoesInTheNextReconcile(t *testing.T) {
	rt.BySweepAndHint(t, rt.Remedying("leftover"), removedGroup(2*time.Hour), func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
		env.Refuse("delete PersistentVolumeClaim", rt.ErrServer)
		assert.Equal(t, "leftover: delete-leftovers failed", rt.Verdicts(reconcile().Findings))
		env.Before(nil)
		reconcile()
		assert.Equal(t, deletesLeftovers, env.Changes())
	})
}

func TestWithoutFoundationDBThereIsNoNoise(t *testing.T) {
	// The real client answers for a kind that is not installed as it does for one with no objects.
	for name, answer := range map[string]error{"no definition": nil, "no permission": rt.ErrForbidden} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", rt.InJob(rt.NoSecret()))
			env.Before(func(c ct.Call) error {
				assert.NotEqual(t, kube.Services, c.Kind)
				if c.Kind == kube.FoundationDBClusters {
					return answer
				}
				return nil
			})
			swept, looked := env.Sweep(), env.Reconcile(removedGroup(time.Hour)[0])
			assert.Empty(t, slices.Concat(swept.Errors, swept.Warnings), "sweep")
			assert.Empty(t, slices.Concat(looked.Errors, looked.Warnings), "hint")
			assert.Equal(t, rt.FailsJob("etl"), env.Changes())
		})
	}
}

func TestAnOptInWithoutThePermissionIsWarnedOf(t *testing.T) {
	env := rt.NewEnv(t, rt.Remedying("leftover"), removedGroup(2*time.Hour))
	env.Refuse("list FoundationDBCluster", rt.ErrForbidden)
	assert.Len(t, env.Sweep().Warnings, 1)
}
