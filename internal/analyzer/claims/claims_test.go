package claims_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func pending(age time.Duration) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: ct.Meta("PersistentVolumeClaim", "data", age),
		Spec:       corev1.PersistentVolumeClaimSpec{StorageClassName: new("fast")},
		Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending},
	}
}

func class(mode storagev1.VolumeBindingMode) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		TypeMeta:    metav1.TypeMeta{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass"},
		ObjectMeta:  metav1.ObjectMeta{Name: "fast"},
		Provisioner: "disk.example.com", VolumeBindingMode: &mode,
	}
}

func phase(phase corev1.PersistentVolumeClaimPhase) ct.Edit {
	return ct.Each(func(c *corev1.PersistentVolumeClaim) { c.Status.Phase, c.Spec.VolumeName = phase, "pv-1" })
}

func TestClaimUnbound(t *testing.T) {
	const want = "claim-unbound: explained"
	claim := pending(rt.Long)
	immediate, delayed := class(storagev1.VolumeBindingImmediate), class(storagev1.VolumeBindingWaitForFirstConsumer)
	asked := ct.Normal(claim, "ExternalProvisioning", `waiting for a volume to be created by external provisioner "disk.example.com"`, 0)
	refused := ct.Warning(claim, "ProvisioningFailed", "the array has gone fishing", 20*time.Minute, time.Minute)

	rt.AroundGrace(t, 10*time.Minute, func(age time.Duration) ct.Scene { return ct.Scene{pending(age)} },
		rt.Row{Want: want, Says: `StorageClass "fast", which does not exist`})
	rt.Run(t, []rt.Row{
		{Name: "no provisioner answers", Given: ct.Scene{claim, immediate, asked}, Want: want, Says: "disk.example.com"},
		{Name: "an unknown refusal is quoted", Given: ct.Scene{claim, immediate, asked, refused}, Want: want, Says: "gone fishing"},
		{Name: "its Events have expired", Given: ct.Scene{claim, immediate}, Want: want, Says: `provisioner "disk.example.com"`},
		{Name: "it is being provisioned", Given: ct.Scene{pending(20 * time.Second), immediate}},
		{Name: "it waits for its first consumer", Given: ct.Scene{claim, delayed}},
		{Name: "its consumer has come", Want: want, Says: "gone fishing",
			Given: ct.Scene{claim, delayed, refused}.But(rt.Annotated("PersistentVolumeClaim", "volume.kubernetes.io/selected-node", ct.Node))},
		{Name: "it is bound", Given: ct.Scene{claim}.But(phase(corev1.ClaimBound))},
		{Name: "it is lost", Given: ct.Scene{claim}.But(phase(corev1.ClaimLost)), Want: want, Says: `lost PersistentVolume "pv-1"`},
	})
}

func TestAPodThatWaitsForTheClaimHasTheOneFinding(t *testing.T) {
	pod := ct.First[*corev1.Pod](ct.MissingClaim(rt.ETL(rt.Long), "data"))
	given := rt.InJob(ct.Unschedulable(pod, "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.")).With(pending(rt.Long))
	rt.Run(t, []rt.Row{{
		Name: "it names the class", Given: given, Want: "unschedulable: explained",
		Says: `PersistentVolumeClaim "data" is not bound: the claim needs StorageClass "fast", which does not exist`,
	}})
	assert.NotContains(t, rt.NewEnv(t, "", given).Sweep().Findings[0].Remedy.Reason, "waiting its turn")
}

func TestEventsStandInForAClassThatMayNotBeRead(t *testing.T) {
	claim := pending(rt.Long)
	for want, event := range map[string]*corev1.Event{
		"":                         ct.Normal(claim, "WaitForFirstConsumer", "waiting for first consumer to be created before binding", 0),
		"claim-unbound: explained": ct.Complaint(claim, "ProvisioningFailed", `storageclass.storage.k8s.io "fast" not found`),
	} {
		env := rt.NewEnv(t, "", ct.Scene{claim, event})
		env.Refuse("list StorageClass", rt.ErrForbidden)
		report := env.Sweep()
		assert.Equal(t, want, rt.Verdicts(report.Findings))
		assert.Empty(t, report.Errors)
	}
}
