package handlers_test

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
		"health": map[string]any{"available": true, "fullReplication": true},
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

var deletesLeftovers = []string{reserve, "delete Service/fdb-log-1", "delete PersistentVolumeClaim/fdb-log-1-data"}

func TestLeftover(t *testing.T) {
	const deletes, explained = "leftover: delete-leftovers", "leftover: explained"
	optIn, left := remedying("leftover"), removedGroup(2*time.Hour)
	aroundGrace(t, time.Hour, removedGroup, row{policy: optIn, want: deletes, writes: deletesLeftovers})
	run(t, []row{{name: "without the opt-in it is explained", given: left, want: explained, says: "fdb-log-1-data"}})

	ownSettings := left.But(inDatabase(t, "spec.labels.matchLabels.db", "fdb"), inDatabase(t, "spec.labels.processGroupIDLabels", []any{"group", groupLabel}))
	ownLabels := func(obj kube.Object) { obj.SetLabels(map[string]string{"db": "fdb", "group": "log-1"}) }
	pod := func(name string) kube.Object { return ofGroup(atWork(name)[0]) }
	mounter := ct.Pod("rescue", time.Hour, ct.Running("main", time.Hour), func(p *corev1.Pod) {
		p.Spec.Volumes = ct.First[*corev1.Pod](ct.MissingClaim(p, "fdb-log-1-data")).Spec.Volumes
	})
	rows := []row{
		{name: "the cluster's own labels", given: ownSettings.But(ownLabels), want: deletes, writes: deletesLeftovers},
		{name: "a group with no Service", given: left.Without(kube.Services), want: deletes, writes: []string{reserve, deletesLeftovers[2]}},
		{name: "the cluster's shared Service stays", given: left.With(ofGroup(&corev1.Service{ObjectMeta: ct.Meta("Service", "fdb", 9*time.Hour)})), want: deletes, writes: deletesLeftovers},
		{name: "a claim's finalizer stays", want: deletes, writes: deletesLeftovers,
			given: left.But(ct.Each(func(c *corev1.PersistentVolumeClaim) { c.Finalizers = []string{"kubernetes.io/pvc-protection"} }))},

		{name: "not marked for removal", given: left.But(inGroup("removalTimestamp", nil))},
		{name: "not excluded", given: left.But(inGroup("exclusionTimestamp", nil))},
		{name: "the exclusion was skipped", given: left.But(inGroup("exclusionSkipped", true)), want: explained, says: "never drained"},
		{name: "marked only a minute ago", given: left.But(inGroup("removalTimestamp", ct.Ago(time.Minute).Format(time.RFC3339))), want: "leftover: waiting"},
		{name: "its pod is there", given: left.With(pod("fdb-log-1"))},
		{name: "its pod has another name", given: left.With(pod("renamed"))},
		{name: "its pod has lost its labels", given: left.With(atWork("fdb-log-1")...)},
		{name: "its pod is terminating", given: left.With(pod("fdb-log-1")).But(deleted("Pod", 0))},
		{name: "its pod has failed", given: left.With(pod("fdb-log-1")).But(onPods(ct.Exited("main", 1, 0)))},
		{name: "another pod mounts the claim", given: left.With(mounter), want: explained, says: "rescue"},
		{name: "spec.skip", given: left.But(inDatabase(t, "spec.skip", true)), want: explained, says: "spec.skip"},
		{name: "its removal is blocked", given: left.But(inDatabase(t, "spec.buggify.blockRemoval", []any{"log-1"})), want: explained, says: "blockRemoval"},
		{name: "the database is not available", given: left.But(inDatabase(t, "status.health.available", false)), want: explained, says: "not available"},
		{name: "nor fully replicated", given: left.But(inDatabase(t, "status.health.fullReplication", false)), want: explained, says: "replicated"},
		{name: "the claim is an earlier cluster's", given: left.But(ct.Each(func(c *corev1.PersistentVolumeClaim) { c.OwnerReferences[0].UID = "earlier" })), want: explained, says: "not owned"},
		{name: "the Service has no owner", given: left.But(ct.Each(func(s *corev1.Service) { s.OwnerReferences = nil })), want: explained, says: "not owned"},
		{name: "they have another cluster's label", given: left.But(labelled("Service", clusterLabel, "other"), labelled("PersistentVolumeClaim", clusterLabel, "other"))},
		{name: "they have no group's label", given: left.But(func(obj kube.Object) { obj.SetLabels(map[string]string{clusterLabel: "fdb"}) })},
		{name: "they have only the labels that the cluster has replaced", given: ownSettings},
		{name: "two claims match", given: left.With(ofGroup(&corev1.PersistentVolumeClaim{ObjectMeta: ct.Meta("PersistentVolumeClaim", "copy", 9*time.Hour)})), want: explained, says: "more than one"},
		{name: "the group is not in the status", given: left.But(inGroup("processGroupID", "log-2")), want: explained, says: "no evidence"},
		{name: "the status is empty", given: left.But(inDatabase(t, "status", map[string]any{})), want: explained, says: "no evidence"},
		{name: "the cluster is being deleted", given: left.But(deleted("FoundationDBCluster", 0))},
	}
	for _, obj := range left {
		kind := kube.KindOf(obj).Name
		rows = append(rows, row{name: "the " + kind + " has opted out", given: left.But(annotated(kind, wellknown.Ignore, "true")), want: deletes + " held by opt-out"})
	}
	for i := range rows {
		rows[i].policy = optIn
	}
	run(t, rows)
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
			eachWay(t, remedying("leftover"), left, func(t *testing.T, w *world, pass func() *finding.Report) {
				w.justBefore("put Lease", func() { w.Set(change...) })
				pass()
				assert.Empty(t, w.Actions())
			})
		})
	}
	for _, kind := range []string{"Pod", "PersistentVolumeClaim", "Service"} {
		t.Run("no "+kind+" can be listed", func(t *testing.T) {
			eachWay(t, remedying("leftover"), left, func(t *testing.T, w *world, pass func() *finding.Report) {
				w.refuse("list "+kind, errForbidden)
				assert.NotEmpty(t, pass().Errors)
				assert.Empty(t, w.Writes())
			})
		})
	}
}

func TestAClaimThatCouldNotBeDeletedGoesInTheNextPass(t *testing.T) {
	eachWay(t, remedying("leftover"), removedGroup(2*time.Hour), func(t *testing.T, w *world, pass func() *finding.Report) {
		w.refuse("delete PersistentVolumeClaim", errServer)
		assert.Equal(t, "leftover: delete-leftovers failed", verdicts(pass().Findings))
		w.Before(nil)
		pass()
		assert.Equal(t, deletesLeftovers, w.changes())
	})
}

func TestWithoutFoundationDBThereIsNoNoise(t *testing.T) {
	// The real client answers for a kind that is not installed as it does for one with no objects.
	for name, answer := range map[string]error{"no definition": nil, "no permission": errForbidden} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", inJob(noSecret()))
			w.Before(func(c ct.Call) error {
				assert.NotContains(t, []kube.Kind{kube.Claims, kube.Services}, c.Kind)
				if c.Kind == kube.FoundationDBClusters {
					return answer
				}
				return nil
			})
			swept, looked := w.sweep(), w.look(removedGroup(time.Hour)[0])
			assert.Empty(t, slices.Concat(swept.Errors, swept.Warnings), "sweep")
			assert.Empty(t, slices.Concat(looked.Errors, looked.Warnings), "hint")
			assert.Equal(t, failsJob("etl"), w.changes())
		})
	}
}

func TestAnOptInWithoutThePermissionIsWarnedOf(t *testing.T) {
	w := newWorld(t, remedying("leftover"), removedGroup(2*time.Hour))
	w.refuse("list FoundationDBCluster", errForbidden)
	assert.Len(t, w.sweep().Warnings, 1)
}
