//go:build e2e

package manifests

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"
)

// change is a request about the object of that name.
type change func(t *testing.T, objects dynamic.ResourceInterface, name string) error

func patch(fields string, subresource ...string) change {
	return func(t *testing.T, objects dynamic.ResourceInterface, name string) error {
		options := metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict}
		_, err := objects.Patch(t.Context(), name, types.StrategicMergePatchType, toJSON(t, fields), options, subresource...)
		return err
	}
}

func patchStatus(fields string) change { return patch("status: {"+fields+"}", "status") }

func removeWith(options metav1.DeleteOptions) change {
	return func(t *testing.T, objects dynamic.ResourceInterface, name string) error {
		return objects.Delete(t.Context(), name, options)
	}
}

func get(t *testing.T, objects dynamic.ResourceInterface, name string) error {
	_, err := objects.Get(t.Context(), name, metav1.GetOptions{})
	return err
}

// attempt is a change by unstick's account, with part of the refusal that it should get.
type attempt struct {
	name    string
	object  fixture
	change  change
	refusal string
}

const (
	allowed = ""
	byRBAC  = `User "` + account + `" cannot`

	deadline = `spec: {activeDeadlineSeconds: 1}`
	cause    = `metadata: {annotations: {unstick/cause: crash-loop}}`
	evidence = `metadata: {annotations: {unstick/evidence: "[]"}}`
	newImage = `containers: [{name: main, image: b}]`
	reorder  = `$setElementOrder/initContainers: [{name: proxy}, {name: wait}]`
)

var remove = removeWith(metav1.DeleteOptions{})

func condition(kind, status string) string {
	return fmt.Sprintf(`conditions: [{type: %s, status: %q, reason: Stuck}]`, kind, status)
}

func podUpdates(owned fixture) []attempt {
	const spec, metadata, annotations = "only set activeDeadlineSeconds", "may not change labels", "only its own annotations"
	const phase, conditions, status = "Pending pod that has no node", "may only set ConfigIssue", "this part of the status"
	return []attempt{
		{"set a deadline and the cause", pod, patch(deadline + ", " + cause), allowed},
		{"set a deadline on a bare pod", pod.withMetadata(""), patch(deadline + ", " + cause), allowed},
		{"set a deadline on work that looks Ready", pod.withStatus(ready), patch(deadline), allowed},
		{"set a deadline on a server that is not Ready", server.withStatus(notReady), patch(deadline), allowed},
		{"set a deadline on a Ready server", server.withStatus(ready), patch(deadline), "long-running pod"},
		{"set a deadline on a StatefulSet's pod", owned, patch(deadline), "long-running pod"},
		{"set another deadline", pod, patch(`spec: {activeDeadlineSeconds: 60}`), spec},
		{"change an image", pod, patch(`spec: {` + newImage + `}`), spec},
		{"change an image beside a deadline", pod, patch(`spec: {activeDeadlineSeconds: 1, ` + newImage + `}`), spec},
		{"change an init container's image", pod, patch(`spec: {initContainers: [{name: wait, image: b}]}`), spec},
		{"add an ephemeral container", pod, patch(`spec: {ephemeralContainers: [{name: b, image: b}]}`, "ephemeralcontainers"), byRBAC},
		{"add a label", pod, patch(`metadata: {labels: {unstick/cause: a}}`), metadata},
		{"remove the labels", pod, patch(`metadata: {labels: null}`), metadata},
		{"add a label through the status", pod, patch(`metadata: {labels: {app: a}}`, "status"), metadata},
		{"add a finalizer", pod, patch(`metadata: {finalizers: [example.com/a]}`), metadata},
		{"remove a finalizer", pod.withMetadata(`finalizers: [example.com/a]`), patch(`metadata: {finalizers: null}`), metadata},
		{"remove the owner", owned, patch(`metadata: {ownerReferences: null}`), metadata},
		{"change another's annotation", pod, patch(`metadata: {annotations: {note: b}}`), annotations},
		{"remove another's annotation", pod, patch(`metadata: {annotations: {note: null}}`), annotations},
		{"remove the user's grace", pod, patch(`metadata: {annotations: {unstick/grace: null}}`), annotations},
		{"name sidecars", pod, patch(`metadata: {annotations: {unstick/sidecars: main}}`), annotations},
		{"opt out", pod, patch(`metadata: {annotations: {unstick/ignore: "true"}}`), annotations},
		{"pass an opt-out label", pod.withMetadata(`labels: {unstick/ignore: "true"}`), patch(deadline), "opted out"},
		{"pass an opt-out annotation", pod.withMetadata(`annotations: {unstick/ignore: "true"}`), patch(deadline), "opted out"},
		{"pass an opt-out in other words", pod.withMetadata(`labels: {unstick/ignore: "yes"}`), patch(deadline), "opted out"},
		{"pass an opt-out that is false", pod.withMetadata(`labels: {unstick/ignore: "False"}`), patch(deadline), allowed},

		{"fail it without a node", unscheduledPod, patch(cause+`, status: {phase: Failed, reason: a, message: b, `+condition("ConfigIssue", "True")+`}`, "status"), allowed},
		{"fail it on a node", pod, patchStatus(`phase: Failed`), phase},
		{"make it succeed", unscheduledPod, patchStatus(`phase: Succeeded`), phase},
		{"change only its message", unscheduledPod, patchStatus(`message: a`), phase},
		{"add ConfigIssue", pod.withStatus(notReady), patchStatus(condition("ConfigIssue", "True")), allowed},
		{"renew ConfigIssue", pod.withStatus(condition("ConfigIssue", "False")), patchStatus(condition("ConfigIssue", "True")), allowed},
		{"make it Ready", pod.withStatus(notReady), patchStatus(condition("Ready", "True")), conditions},
		{"remove its conditions", pod.withStatus(ready), patchStatus(`conditions: null`), conditions},
		{"change its address", pod, patchStatus(`podIP: 192.0.2.7`), status},
	}
}

func complete(t *testing.T, jobs dynamic.ResourceInterface, name string) error {
	err := patch(evidence+`, status: {`+condition("SuccessCriteriaMet", "True")+`}`, "status")(t, jobs, name)
	if err != nil && strings.Contains(err.Error(), "cannot set SuccessCriteriaMet to NonIndexed Job") {
		t.Skip("Kubernetes 1.30 refuses this condition from anyone")
	}
	return err
}

func jobUpdates() []attempt {
	const spec, conditions = "only set activeDeadlineSeconds", "may only set ConfigIssue"
	return []attempt{
		{"set a deadline and the cause", job, patch(deadline + ", " + cause), allowed},
		{"add FailureTarget", job, patch(cause+`, status: {`+condition("FailureTarget", "True")+`}`, "status"), allowed},
		{"add SuccessCriteriaMet", job, complete, allowed},
		{"add another condition", job, patchStatus(condition("Suspended", "True")), conditions},
		{"add FailureTarget as False", job, patchStatus(condition("FailureTarget", "False")), conditions},
		{"change a count", job, patchStatus(`failed: 3`), "this part of the status"},
		{"suspend it", job, patch(`spec: {suspend: true}`), spec},
		{"have it deleted", job, patch(`spec: {ttlSecondsAfterFinished: 0}`), spec},
		{"delete it", job, remove, byRBAC},
	}
}

func ownerUpdates() []attempt {
	const spec = "only reorder init containers"
	attempts := []attempt{
		{"scale it", deployment, patch(`spec: {replicas: 1}`), spec},
		{"suspend it", cronJob, patch(`spec: {suspend: true}`), spec},
		{"change its Jobs' spec", cronJob, patch(`spec: {jobTemplate: {spec: {backoffLimit: 0}}}`), spec},
		{"label its Jobs", cronJob, patch(`spec: {jobTemplate: {metadata: {labels: {a: b}}}}`), spec},
		{"change its status", cronJob, patchStatus(`lastScheduleTime: "2026-01-01T00:00:00Z"`), "this part of the status"},
		{"change its status", statefulSet, patchStatus(`collisionCount: 3`), "this part of the status"},
		{"add a condition", deployment, patchStatus(condition("FailureTarget", "True")), "this part of the status"},
		{"patch the spec", replicaSet, patch(`spec: {replicas: 1}`), byRBAC},
	}
	for _, owner := range []fixture{cronJob, deployment, replicaSet, statefulSet} {
		attempts = append(attempts,
			attempt{"save evidence", owner, patch(evidence, "status"), allowed},
			attempt{"save anything else", owner, patch(cause, "status"), "only its own annotations"},
			attempt{"delete it", owner, remove, byRBAC})
	}
	for owner, path := range map[fixture]string{
		deployment:  cause + `, spec: {template: {%s}}`,
		statefulSet: cause + `, spec: {template: {%s}}`,
		cronJob:     cause + `, spec: {jobTemplate: {spec: {template: {%s}}}}`,
	} {
		template := func(fields string) change { return patch(fmt.Sprintf(path, fields)) }
		attempts = append(attempts,
			attempt{"reorder init containers", owner, template(`spec: {` + reorder + `}`), allowed},
			attempt{"change an image", owner, template(`spec: {` + reorder + `, ` + newImage + `}`), spec},
			attempt{"change an init container", owner, template(`spec: {` + reorder + `, initContainers: [{name: wait, image: b}]}`), spec},
			attempt{"add an init container", owner, template(`spec: {initContainers: [{name: more, image: a}]}`), spec},
			attempt{"remove an init container", owner, template(`spec: {initContainers: [{name: wait, $patch: delete}]}`), spec},
			attempt{"change the account", owner, template(`spec: {serviceAccountName: other}`), spec},
			attempt{"annotate its pods", owner, template(`metadata: {annotations: {unstick/cause: a}}`), spec})
	}
	return attempts
}

func deletions(owned fixture) []attempt {
	const pods, grace, others = "may delete only Failed pods", "may not force", "FoundationDB process group"
	worker := pod.withMetadata(`labels: {airflow-worker: "7", kubernetes_executor: "True"}`)
	failed := pod.withStatus(`phase: Failed`)
	// The garbage collector leaves alone what is owned by a kind that it does not know.
	leftover := func(f fixture) fixture {
		return f.ownedBy("apps.foundationdb.org/v1beta2", "FoundationDBCluster", "db", "1")
	}
	shared := leftover(service)
	shared.metadata += ", name: db"
	return []attempt{
		{"delete it when Failed", failed, remove, allowed},
		{"delete it when Succeeded", pod.withStatus(`phase: Succeeded`), remove, pods},
		{"delete it when Pending", pod, remove, pods},
		{"delete it when not Ready", server.withStatus(notReady), remove, pods},
		{"delete a Pending worker", worker, remove, allowed},
		{"delete an unscheduled worker", unscheduledPod.withMetadata(worker.metadata), remove, allowed},
		{"delete an owned pod with a worker's label", pod.withMetadata(worker.metadata + ", " + leftover(pod).metadata), remove, pods},
		{"delete a running worker", worker.withStatus(notReady), remove, pods},
		{"delete a StatefulSet's that is not Ready", owned.withStatus(notReady), remove, allowed},
		{"delete a StatefulSet's that is Ready", owned.withStatus(ready), remove, pods},
		{"force a deletion", owned, removeWith(metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}), grace},
		{"hurry a deletion", owned, removeWith(metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))}), grace},
		{"force a deletion that has begun", owned, func(t *testing.T, objects dynamic.ResourceInterface, name string) error {
			require.NoError(t, remove(t, objects, name))
			return removeWith(metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})(t, objects, name)
		}, grace},
		{"orphan its dependents", failed, removeWith(metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}), "may not orphan"},
		{"delete past an opt-out", failed.withMetadata(`annotations: {unstick/ignore: "true"}`), remove, "opted out"},
		{"delete a leftover", leftover(claim), remove, allowed},
		{"delete a leftover", leftover(service), remove, allowed},
		{"delete the cluster's own", shared, remove, others},
		{"delete another", claim, remove, others},
		{"delete another", service, remove, others},
		{"delete a namesake's", claim.ownedBy("example.com/v1", "FoundationDBCluster", "db", "1"), remove, others},
	}
}

// largeObjects would exceed CEL's cost limits if an expression grew too fast, and so be refused.
func largeObjects() []attempt {
	list := func(count int, format string) string {
		items := make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ", ")
	}
	enlarge := func(f fixture) fixture {
		f.metadata = `labels: {` + list(500, `l%d: a`) + `}, annotations: {` + list(5000, `example.com/a%d: a`) + `}`
		f.body = strings.Replace(f.body, `initContainers: [`,
			`initContainers: [`+list(200, `{name: c%d, image: a, env: [`+list(25, `{name: E%d, value: a}`)+`]}`)+`, `, 1)
		return f
	}
	return []attempt{
		{"set a deadline on a large one", enlarge(pod), patch(deadline + ", " + cause), allowed},
		{"delete a large one", enlarge(pod).withStatus(`phase: Failed`), remove, allowed},
		{"reorder a large one", enlarge(deployment), patch(`spec: {template: {spec: {` + reorder + `}}}`), allowed},
	}
}

// lab is a cluster with the shipped roles and admission policies.
type lab struct {
	admin, unstick *dynamic.DynamicClient
	// refusals holds every answer that refused an attempt.
	refusals []string
}

// namespace makes a namespace that is ready for pods, with a mode unless that is empty.
func (l *lab) namespace(t *testing.T, mode string) string {
	t.Helper()
	name := "admission-" + rand.String(6)
	createNamespace(t, name)
	if mode != "" {
		kubectl(t, "label", "namespace", name, "unstick/mode="+mode)
	}
	accounts := fixture{apiVersion: "v1", kind: "ServiceAccount"}.in(l.admin, name)
	eventually(t, func(c *assert.CollectT) { assert.NoError(c, get(t, accounts, "default")) })
	return name
}

func (l *lab) enrolled(t *testing.T, mode string, components ...string) string {
	t.Helper()
	name := l.namespace(t, mode)
	kubectl(t, "apply", "-k", userOverlay(t, name, "enrol/access", components...))
	return name
}

func (l *lab) check(t assert.TestingT, err error, refusal string) {
	if refusal == allowed {
		assert.NoError(t, err)
	} else if assert.ErrorContains(t, err, refusal) {
		l.refusals = append(l.refusals, err.Error())
	}
}

func (l *lab) try(t *testing.T, namespace string, attempts ...attempt) {
	for _, a := range attempts {
		t.Run(a.object.kind+"/"+a.name, func(t *testing.T) {
			name := a.object.create(t, l.admin, namespace).GetName()
			l.check(t, a.change(t, a.object.in(l.unstick, namespace), name), a.refusal)
		})
	}
}

func (l *lab) tryEvent(t *testing.T, namespace, name, source, reporter string) error {
	event := fixture{apiVersion: "v1", kind: "Event", metadata: "name: " + name + rand.String(20), body: fmt.Sprintf(
		`involvedObject: {kind: Pod, name: a, namespace: %s}, source: {component: %q}, reportingComponent: %q`, namespace, source, reporter)}
	_, err := event.in(l.unstick, namespace).Create(t.Context(), event.object(t), metav1.CreateOptions{})
	return err
}

func TestTheAPIServerConfinesUnsticksAccount(t *testing.T) {
	needCluster(t)
	kubectl(t, "apply", "-k", shipped("base"))
	l := &lab{admin: connect(t, ""), unstick: connect(t, account)}
	enforced := l.enrolled(t, "enforce", "templates", "foundationdb", "foundationdb-delete")
	eventually(t, func(c *assert.CollectT) {
		name := pod.create(t, l.admin, enforced).GetName()
		assert.ErrorContains(c, patch(`spec: {`+newImage+`}`)(t, pod.in(l.unstick, enforced), name), "unstick-updates")
		assert.ErrorContains(c, remove(t, pod.in(l.unstick, enforced), name), "unstick-deletes")
		assert.ErrorContains(c, l.tryEvent(t, enforced, "a.", "a", "a"), "unstick-events")
	})

	owner := statefulSet.create(t, l.admin, enforced)
	owned := server.ownedBy("apps/v1", "StatefulSet", owner.GetName(), owner.GetUID())
	l.try(t, enforced, slices.Concat(podUpdates(owned), jobUpdates(), ownerUpdates(), deletions(owned), largeObjects())...)
	l.try(t, enforced,
		attempt{"read it", fixture{apiVersion: "v1", kind: "Secret"}, get, byRBAC},
		attempt{"read it", fixture{apiVersion: "v1", kind: "ConfigMap"}, get, byRBAC})

	t.Run("Events", func(t *testing.T) {
		l.check(t, l.tryEvent(t, enforced, "unstick.", "unstick", "unstick"), allowed)
		l.check(t, l.tryEvent(t, enforced, "unstick.", "kubelet", "unstick"), "only as the component unstick")
		l.check(t, l.tryEvent(t, enforced, "unstick.", "unstick", "kubelet"), "only as the component unstick")
		l.check(t, l.tryEvent(t, enforced, "unstick.", "", ""), "only as the component unstick")
		l.check(t, l.tryEvent(t, enforced, "pod.", "unstick", "unstick"), "must start with")
	})

	t.Run("Episodes", func(t *testing.T) { l.tryEpisodes(t, l.enrolled(t, "observe", "observe-only")) })

	t.Run("Leases", func(t *testing.T) { l.tryLeases(t, enforced) })

	const byMode = "unstick/mode is not enforce"
	for name, test := range map[string]struct{ namespace, writes, events string }{
		"no label, so the policy's mode": {l.enrolled(t, ""), allowed, allowed},
		"observe":                        {l.enrolled(t, "observe"), byMode, allowed},
		"off":                            {l.enrolled(t, "off"), byMode, allowed},
		"a misspelt mode":                {l.enrolled(t, "enforced"), byMode, allowed},
		"observe-only":                   {l.enrolled(t, "enforce", "observe-only"), byRBAC, allowed},
		"not enrolled":                   {l.namespace(t, "enforce"), byRBAC, byRBAC},
	} {
		t.Run(name, func(t *testing.T) {
			eventually(t, func(c *assert.CollectT) {
				l.check(c, l.tryEvent(t, test.namespace, "unstick.", "unstick", "unstick"), test.events)
			})
			l.try(t, test.namespace,
				attempt{"fail it", pod, patch(deadline), test.writes},
				attempt{"fail it", job, patchStatus(condition("FailureTarget", "True")), test.writes},
				attempt{"delete it", pod.withStatus(`phase: Failed`), remove, test.writes},
				attempt{"patch it without the component", deployment, patch(cause), byRBAC},
				attempt{"delete it without the component", claim, remove, byRBAC})
		})
	}

	t.Run("one label switches between observe and enforce", func(t *testing.T) {
		for _, step := range [][2]string{{"observe", byMode}, {"enforce", allowed}} {
			kubectl(t, "label", "--overwrite", "namespace", enforced, "unstick/mode="+step[0])
			eventually(t, func(c *assert.CollectT) {
				l.check(c, patch(deadline)(t, pod.in(l.unstick, enforced), pod.create(t, l.admin, enforced).GetName()), step[1])
			})
		}
	})

	t.Run("every rule has refused something", func(t *testing.T) {
		refusals := strings.Join(l.refusals, "\n")
		for _, policy := range all[admissionv1.ValidatingAdmissionPolicy](t, render(t, shipped("base")), "ValidatingAdmissionPolicy") {
			for _, rule := range policy.Spec.Validations {
				assert.Contains(t, refusals, rule.Message)
			}
		}
	})
}
