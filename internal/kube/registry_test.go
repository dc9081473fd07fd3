package kube_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestNeedsOfOneKindAreMerged(t *testing.T) {
	asOwner := kube.Kind{Group: ct.Widgets.Group, Name: ct.Widgets.Name, Resource: ct.Widgets.Resource, MetadataOnly: true}
	kinds := kube.NewRegistry(append([]kube.Need{
		{Kind: asOwner, Info: kube.KindInfo{Custom: true}, Optional: true},
		{Kind: kube.Pods, WakeOn: kube.OnChange},
		{Kind: kube.Pods, WakeOn: kube.OnWarning, Optional: true},
	}, ct.NewKindNeeds()...))

	found, _ := kinds.Lookup(ct.Widgets.GroupKind())
	assert.Equal(t, ct.Widgets, found)
	assert.False(t, kinds.Namespaced(ct.Widgets))
	assert.True(t, kinds.Wakes(kube.Pods, kube.OnWarning))
	assert.False(t, kinds.Wakes(kube.Pods, kube.OnPodDeleted))
	assert.False(t, kinds.Wakes(kube.Jobs, kube.OnWarning|kube.OnChange))
	assert.Equal(t, []kube.Kind{ct.Drivers, kube.Pods}, kinds.Watched(""))
	assert.Equal(t, []kube.Kind{kube.Pods}, kinds.Watched("etl"))
}

func TestKindsHaveKubectlsNames(t *testing.T) {
	kinds := kube.NewRegistry(ct.NewKindNeeds())
	for name, want := range map[string]kube.Kind{
		"pdb": ct.Budgets, "Job": kube.Jobs, "jobs.v1.batch": kube.Jobs, "widgets.example.com": ct.Widgets,
		"": {}, ".batch": {}, "jobs.apps": {}, "secrets": {},
	} {
		got, ok := kinds.Named(name)
		assert.Equal(t, want, got, name)
		assert.Equal(t, want != kube.Kind{}, ok, name)
	}
}

func TestAKindThatANeedBringsIsReadAsItsGoType(t *testing.T) {
	const driver = `{"apiVersion":"storage.k8s.io/v1","kind":"CSIDriver","metadata":{"name":"disk"},"spec":{"attachRequired":true}}`
	answers := map[string]string{
		"/apis/storage.k8s.io/v1/csidrivers/disk": driver,
		"/apis/storage.k8s.io/v1/csidrivers":      `{"apiVersion":"storage.k8s.io/v1","kind":"CSIDriverList","items":[` + driver + `]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answers[r.URL.Path] == "" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answers[r.URL.Path])
	}))
	defer server.Close()
	kinds := kube.NewRegistry(ct.NewKindNeeds())
	api, err := kube.NewAPI(&rest.Config{Host: server.URL}, kinds)
	require.NoError(t, err)
	decoded, err := kinds.Decode("storage.k8s.io/v1", "CSIDriver", []byte(driver))
	require.NoError(t, err)
	snapshot := kinds.NewSnapshot()
	snapshot.Add(decoded)

	for name, reader := range map[string]kube.Reader{
		"server": api, "lists of a server": kube.NewLists(api, "etl", nil),
		"snapshot": snapshot, "lists of a snapshot": kube.NewLists(snapshot, "etl", nil),
	} {
		got, err := kube.Get[*storagev1.CSIDriver](t.Context(), reader, ct.Drivers, "", "disk")
		require.NoError(t, err, name)
		assert.Equal(t, decoded, got, name)
		list, err := kube.List[*storagev1.CSIDriver](t.Context(), reader, ct.Drivers, kube.Query{})
		assert.False(t, kube.Unreadable(err), name)
		assert.Equal(t, []*storagev1.CSIDriver{got}, list, name)
	}

	_, err = api.List(t.Context(), ct.Widgets, kube.Query{})
	require.NoError(t, err, "a custom kind may not be installed")
	_, err = api.List(t.Context(), ct.Budgets, kube.Query{Namespace: "etl"})
	require.Error(t, err, "Kubernetes serves this kind, so a bare 404 is a proxy's")
}

func TestTrimKeepsTheLargeFieldsThatANeedNames(t *testing.T) {
	probe := &corev1.Probe{PeriodSeconds: 5}
	trimmed := func(phase corev1.PodPhase, fields ...string) corev1.PodSpec {
		pod := &corev1.Pod{Status: corev1.PodStatus{Phase: phase}, Spec: corev1.PodSpec{
			NodeName:    "n",
			Tolerations: []corev1.Toleration{{Key: "gpu"}},
			Containers:  []corev1.Container{{Name: "main", ReadinessProbe: probe}},
			Volumes:     []corev1.Volume{{Name: "scratch"}},
		}}
		kube.NewRegistry([]kube.Need{{Kind: kube.Pods, Fields: fields}}).Trim(pod)
		return pod.Spec
	}
	volumes := []corev1.Volume{{Name: "scratch"}}
	assert.Equal(t, corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Name: "main"}}, Volumes: volumes},
		trimmed(corev1.PodRunning, "spec", "spec.containers.name"))
	assert.Equal(t, corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{ReadinessProbe: probe}}},
		trimmed(corev1.PodFailed, "spec.containers.readinessProbe"))
	assert.Equal(t, corev1.PodSpec{NodeName: "n", Tolerations: []corev1.Toleration{{Key: "gpu"}}, Volumes: volumes},
		trimmed(corev1.PodFailed, "spec.tolerations", "spec.volumes"))
}
