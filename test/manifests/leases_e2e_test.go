//go:build e2e

package manifests

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func lease(name, metadata, spec string) fixture {
	return fixture{apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata: "name: " + name + ", " + metadata, body: "spec: {" + spec + "}"}
}

// put writes a whole Lease as unstick does. The administrator first makes the one that it replaces, if any.
func (l *lab) put(t *testing.T, namespace string, before *fixture, after fixture) error {
	object := after.object(t)
	defer func() {
		leases := after.in(l.admin, namespace)
		if err := patch(`metadata: {finalizers: null}`)(t, leases, object.GetName()); !apierrors.IsNotFound(err) {
			assert.NoError(t, errors.Join(err, remove(t, leases, object.GetName())))
		}
	}()
	if before != nil {
		object.SetResourceVersion(before.create(t, l.admin, namespace).GetResourceVersion())
	}
	_, err := after.in(l.unstick, namespace).Update(t.Context(), object, metav1.UpdateOptions{})
	return err
}

func (l *lab) tryLeases(t *testing.T, enforced string) {
	const (
		names, fields = "may write only the Leases", "only its own annotations of a Lease"

		own       = `annotations: {unstick/reservations: "[]"}`
		noted     = `annotations: {note: a}`
		labelled  = `labels: {team: a}`
		finalizer = `finalizers: [example.com/a]`
		owner     = `ownerReferences: [{apiVersion: example.com/v1, kind: Owner, name: a, uid: "1"}]`
		holder    = `holderIdentity: a`
	)
	eventually(t, func(c *assert.CollectT) {
		assert.ErrorContains(c, l.put(t, enforced, nil, lease("unstick-budget", noted, "")), "unstick-leases")
	})

	for name, namespace := range map[string]string{"unstick-budget": enforced, "unstick-cluster": "default"} {
		with := func(metadata string) fixture { return lease(name, metadata, "") }
		held := lease(name, "", holder)
		for _, test := range []struct {
			name    string
			before  *fixture
			after   fixture
			refusal string
		}{
			{"create it bare", nil, with(""), allowed},
			{"create it with its annotation", nil, with(own), allowed},
			{"add its annotation", new(with("")), with(own), allowed},
			{"change its annotation", new(with(`annotations: {unstick/reservations: a}`)), with(own), allowed},
			{"remove its annotation", new(with(own)), with(""), allowed},
			{"keep what others have put there", new(lease(name, noted+", "+labelled+", "+finalizer+", "+owner, holder)),
				lease(name, `annotations: {note: a, unstick/failing: "[]"}, `+labelled+", "+finalizer+", "+owner, holder), allowed},

			{"create it with another's annotation", nil, with(noted), fields},
			{"create it with a label", nil, with(labelled), fields},
			{"create it with a finalizer", nil, with(finalizer), fields},
			{"create it with an owner", nil, with(owner), fields},
			{"create it with a holder", nil, held, fields},
			{"add another's annotation", new(with(own)), with(noted), fields},
			{"add another's empty annotation", new(with(own)), with(`annotations: {note: ""}`), fields},
			{"change another's annotation", new(with(noted)), with(`annotations: {note: b}`), fields},
			{"remove another's annotation", new(with(noted)), with(own), fields},
			{"add a label", new(with("")), with(labelled), fields},
			{"remove a label", new(with(labelled)), with(""), fields},
			{"add a finalizer", new(with("")), with(finalizer), fields},
			{"remove a finalizer", new(with(finalizer)), with(""), fields},
			{"add an owner", new(with("")), with(owner), fields},
			{"remove the owner", new(with(owner)), with(""), fields},
			{"take it", new(with("")), held, fields},
			{"release it", &held, with(""), fields},
			{"prolong it", &held, lease(name, "", holder+", leaseDurationSeconds: 3600"), fields},
		} {
			t.Run(name+"/"+test.name, func(t *testing.T) {
				l.check(t, l.put(t, namespace, test.before, test.after), test.refusal)
			})
		}
	}

	t.Run("others", func(t *testing.T) {
		l.check(t, l.put(t, enforced, nil, lease("leader", own, "")), byRBAC)
		l.check(t, l.put(t, enforced, nil, lease("unstick-cluster", own, "")), names)
		l.check(t, l.put(t, "default", nil, lease("leader", own, "")), byRBAC)
		l.check(t, remove(t, lease("", "", "").in(l.unstick, "default"), "unstick-cluster"), byRBAC)
	})

	t.Run("others, under a role that is too wide", func(t *testing.T) {
		wide := l.namespace(t, "enforce")
		kubectl(t, "create", "role", "leases", "-n", wide, "--verb", "create,update", "--resource", "leases")
		kubectl(t, "create", "rolebinding", "leases", "-n", wide, "--role", "leases", "--user", account)
		eventually(t, func(c *assert.CollectT) { require.NoError(c, l.put(t, wide, nil, lease("unstick-budget", own, ""))) })
		l.check(t, l.put(t, wide, nil, lease("leader", own, "")), names)
		l.check(t, l.put(t, wide, new(lease("leader", "", "")), lease("leader", own, "")), names)
		l.check(t, l.put(t, wide, nil, lease("unstick-cluster", own, "")), names)
	})
}
