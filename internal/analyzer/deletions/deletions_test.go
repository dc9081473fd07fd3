package deletions_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

const want = "deletion-blocked: explained"

func held(obj kube.Object, ago time.Duration, finalizers ...string) kube.Object {
	obj.SetDeletionTimestamp(new(ct.Ago(ago)))
	obj.SetFinalizers(finalizers)
	return obj
}

func TestAWorkloadOrAClaimPastItsDeletion(t *testing.T) {
	job := func(age time.Duration) ct.Scene {
		return ct.Scene{held(ct.Job("etl", time.Hour), age, "example.com/hook")}
	}
	rt.AroundGrace(t, 15*time.Minute, job, rt.Row{Want: want, Says: `finalizer "example.com/hook"`})

	claim := held(&corev1.PersistentVolumeClaim{ObjectMeta: ct.Meta("PersistentVolumeClaim", "data", time.Hour)}, rt.Long, "kubernetes.io/pvc-protection")
	user := ct.Pod("etl-1", time.Hour, ct.Exited("main", 0, time.Hour))
	user.Spec.Volumes = ct.First[*corev1.Pod](ct.MissingClaim(user, "data")).Spec.Volumes
	leaving := ct.Scene{held(user.DeepCopy(), rt.Long, "example.com/log")}
	rt.Run(t, []rt.Row{
		{Name: "it has just been deleted", Given: job(time.Second)},
		{Name: "a finished pod uses the claim", Given: ct.Scene{claim, user}, Want: want, Says: `Pod "etl-1" still uses it`},
		{Name: "the claim's pod is itself held", Given: leaving.With(claim), Want: "terminating: explained"},
		{Name: "a Job waits for a pod that is held", Want: "terminating: explained",
			Given: leaving.Under(held(ct.Job("etl", time.Hour), rt.Long, metav1.FinalizerDeleteDependents))},
	})
}

func dying(name corev1.NamespaceConditionType, message string) ct.Scene {
	namespace := ct.Namespace(ct.Home, policy.Observe)
	namespace.Status.Conditions = []corev1.NamespaceCondition{{Type: name, Status: corev1.ConditionTrue, Message: message}}
	return ct.Scene{held(namespace, rt.Long), held(ct.Job("etl", time.Hour), rt.Long, "example.com/hook")}
}

func TestANamespacePastItsDeletionIsOneFinding(t *testing.T) {
	for fix, given := range map[string]ct.Scene{
		"APIService": dying(corev1.NamespaceDeletionDiscoveryFailure, "Discovery failed for some groups, 1 failing: example.com/v1"),
		"finalizer":  dying(corev1.NamespaceFinalizersRemaining, "Some content has finalizers remaining: example.com/hook"),
	} {
		env := rt.NewEnv(t, "", given)
		findings := env.Pipeline().Sweep(env.Context(), "").Findings
		require.Equal(t, want, rt.Verdicts(findings))
		assert.Equal(t, ct.Home, findings[0].Namespace)
		assert.Contains(t, findings[0].Summary, "example.com/")
		assert.Contains(t, findings[0].Fix, fix)
		assert.Equal(t, []string{"create Event Stuck on Namespace/shop"}, rt.Describe(env.Writes()))

		explanation, err := env.Pipeline().Explain(t.Context(), kube.Namespaces, "default", ct.Home)
		require.NoError(t, err)
		assert.Equal(t, want, rt.Verdicts(explanation.Findings))

		env.Refuse("list Pod", rt.ErrForbidden)
		assert.Equal(t, want, rt.Verdicts(env.Sweep().Findings), "after its RoleBindings have gone")
	}
}

func TestANamespaceThatWaitsForItsPods(t *testing.T) {
	const pods = "Some resources are remaining: pods. has 1 resource instances"
	verdicts := func(message string, deadline time.Duration) string {
		pod := held(ct.Pod("db-0", 2*time.Hour, ct.Running("main", 2*time.Hour)), deadline)
		env := rt.NewEnv(t, "", ct.Scene{dying(corev1.NamespaceContentRemaining, message)[0], pod})
		return rt.Verdicts(env.Sweep().Findings)
	}
	assert.Empty(t, verdicts(pods, -time.Hour), "the pod has time left")
	assert.Equal(t, "terminating: explained", verdicts(pods, rt.Long))
	assert.Equal(t, want, verdicts(pods+", widgets.example.com has 1 resource instances", -time.Hour))
}
