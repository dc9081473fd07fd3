package check

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

// server answers as an API server does in the namespace "shop".
type server struct {
	// exists lists objects as resource/name, and forbidden the resources that the user may not touch.
	exists, forbidden []string
	volumeClass       string
	// refusal, if set, is the answer to a pod whose ServiceAccount and classes exist. inject changes any other.
	refusal error
	inject  func(*corev1.Pod)

	requests, bodies []string
}

func forbidden(message string) error {
	return apierrors.NewForbidden(corev1.Resource("pods"), "web-", errors.New(message))
}

func status(code int32, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Message: message}}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.requests, s.bodies = append(s.requests, r.Method+" "+r.URL.RequestURI()), append(s.bodies, string(body))
	answer, err := s.answer(r, body)
	w.Header().Set("Content-Type", "application/json")
	if failure, ok := errors.AsType[*apierrors.StatusError](err); ok {
		failure.ErrStatus.Kind, failure.ErrStatus.APIVersion = "Status", "v1"
		w.WriteHeader(int(failure.ErrStatus.Code))
		answer = failure.ErrStatus
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *server) answer(r *http.Request, body []byte) (any, error) {
	resource, name := path.Base(path.Dir(r.URL.Path)), path.Base(r.URL.Path)
	if name == "pods" || name == "persistentvolumes" {
		resource, name = name, ""
	}
	switch {
	case slices.Contains(s.forbidden, resource):
		return nil, apierrors.NewForbidden(corev1.Resource(resource), name, fmt.Errorf(`User "ci" cannot create resource %q`, resource))
	case resource == "pods":
		pod := &corev1.Pod{}
		_ = json.Unmarshal(body, pod)
		return pod, s.admit(pod)
	case resource == "persistentvolumes":
		volume := corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{StorageClassName: s.volumeClass}}
		return corev1.PersistentVolumeList{Items: []corev1.PersistentVolume{volume}}, nil
	case s.has(resource, name):
		return metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadata"}}, nil
	default:
		return nil, apierrors.NewNotFound(corev1.Resource(resource), name)
	}
}

func (s *server) has(resource, name string) bool {
	return name == "" || name == "shop" || slices.Contains(s.exists, resource+"/"+name)
}

func (s *server) admit(pod *corev1.Pod) error {
	switch spec := pod.Spec; {
	case !s.has("namespaces", pod.Namespace):
		return apierrors.NewNotFound(corev1.Resource("namespaces"), pod.Namespace)
	case !s.has("serviceaccounts", spec.ServiceAccountName):
		return forbidden(fmt.Sprintf("error looking up service account shop/%s: serviceaccount %[1]q not found", spec.ServiceAccountName))
	case !s.has("priorityclasses", spec.PriorityClassName):
		return forbidden("no PriorityClass with name " + spec.PriorityClassName + " was found")
	case !s.has("runtimeclasses", ptr.Deref(spec.RuntimeClassName, "")):
		return forbidden(fmt.Sprintf("pod rejected: RuntimeClass %q not found", *spec.RuntimeClassName))
	case s.inject != nil:
		s.inject(pod)
	}
	return s.refusal
}

func (s *server) connect(t *testing.T) *Cluster {
	listening := httptest.NewServer(s)
	t.Cleanup(listening.Close)
	cluster, err := NewCluster(&rest.Config{Host: listening.URL})
	require.NoError(t, err)
	return cluster
}

func (s *server) check(t *testing.T, manifests string) *Report {
	return run(t, manifests, Options{Namespace: "shop", Cluster: s.connect(t)})
}

func TestLiveSendsTheseRequestsAndNoOthers(t *testing.T) {
	pod := `serviceAccountName: runner, priorityClassName: high, runtimeClassName: gvisor,
  volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], ` +
		app("envFrom: [{secretRef: {name: absent}}, {secretRef: {name: conf}}, {configMapRef: {name: settings}}]")
	s := &server{exists: []string{"priorityclasses/high", "runtimeclasses/gvisor", "configmaps/settings"}}
	report := s.check(t, job(pod)+cronJob("", "", app("envFrom: [{configMapRef: {name: settings}}]"))+
		secret("", "stringData: {k: hunter2}")+doc("v1", "PersistentVolumeClaim", "other", "spec: {storageClassName: fast}"))

	const dryRun = "POST /api/v1/namespaces/shop/pods?dryRun=All&timeout=40s"
	assert.Equal(t, []string{
		dryRun, dryRun,
		"GET /api/v1/namespaces/shop/configmaps/settings?timeout=40s",
		"GET /api/v1/namespaces/shop/persistentvolumeclaims/data?timeout=40s",
		dryRun,
		"GET /apis/storage.k8s.io/v1/storageclasses/fast?timeout=40s",
		"GET /api/v1/persistentvolumes?limit=500&timeout=40s",
	}, s.requests)
	assert.NotContains(t, strings.Join(s.bodies, ""), "hunter2")
	assert.Equal(t, "error pods-refused, warning container-config, error claim-missing, error claim-unbound", outcome(t, report))
}

func TestTheClientCanSendNothingButReadsAndDryRuns(t *testing.T) {
	s := &server{}
	client := s.connect(t).core
	const pods = "/api/v1/namespaces/shop/pods"
	for _, request := range []string{
		"POST " + pods, "POST " + pods + "?dryRun=", "POST " + pods + "?dryRun=All&dryRun=", "POST " + pods + "?dryrun=All",
		"POST " + pods + "/p/exec?dryRun=All", "POST /api/v1/namespaces/shop/secrets?dryRun=All",
		"PUT " + pods + "/p?dryRun=All", "PATCH " + pods + "/p", "DELETE " + pods + "?dryRun=All",
		"GET /api/v1/secrets", "GET /api/v1/namespaces/shop/secrets/s",
	} {
		method, uri, _ := strings.Cut(request, " ")
		assert.ErrorContains(t, client.Verb(method).RequestURI(uri).Do(t.Context()).Error(), "was not sent", request)
	}
	assert.Empty(t, s.requests)
}

func TestLive(t *testing.T) {
	const refused, maybeRefused = "error pods-refused", "warning pods-refused"
	var (
		plain        = job(app(""))
		withAccount  = job("serviceAccountName: runner, " + app(""))
		account      = doc("v1", "ServiceAccount", "runner", "")
		withSettings = job(app("envFrom: [{configMapRef: {name: settings}}]"))
		claim        = doc("v1", "PersistentVolumeClaim", "data", "spec: {storageClassName: fast}")
		inNew        = controller("Deployment", "web, namespace: new", "", "serviceAccountName: runner, "+app(""))

		restricted   = forbidden(`violates PodSecurity "restricted:latest": runAsNonRoot != true`)
		noConstraint = forbidden(`unable to validate against any security context constraint: [provider "anyuid": Forbidden]`)
		tooLarge     = forbidden("exceeded quota: q, requested: pods=1,limits.cpu=4, used: limits.cpu=0, limited: limits.cpu=2")
		full         = forbidden("exceeded quota: q, requested: limits.cpu=2, used: limits.cpu=2, limited: limits.cpu=2")
		denied       = func(why string) error { return status(400, `admission webhook "w.example" denied the request: `+why) }
		level        = func(name string) string {
			return doc("v1", "Namespace", "shop, labels: {pod-security.kubernetes.io/enforce: "+name+"}", "")
		}
		mesh = func(pod *corev1.Pod) {
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "istio-proxy", Image: "proxy"})
		}
	)
	for name, row := range map[string]struct {
		server                 server
		manifests              string
		want, note, unreadable string
	}{
		"nothing wrong":             {manifests: plain},
		"a ConfigMap that is there": {server: server{exists: []string{"configmaps/settings"}}, manifests: withSettings},
		"one that is not":           {manifests: withSettings, want: "error container-config"},
		"one that a hook may make":  {manifests: withSettings + role("resources: [configmaps], verbs: [create]"), want: "warning container-config"},
		"one that an operator may make": {
			manifests: withSettings + doc("trust.cert-manager.io/v1alpha1", "Bundle", "settings", ""), want: "warning container-config",
		},
		"an operator's other object": {
			manifests: withSettings + doc("trust.cert-manager.io/v1alpha1", "Bundle", "set", ""), want: "error container-config",
		},
		"a route of that name": {
			manifests: withSettings + doc("networking.k8s.io/v1", "Ingress", "settings", ""), want: "error container-config",
		},
		"a constraint": {server: server{refusal: noConstraint}, manifests: plain, want: refused},
		"that the input may grant": {
			server: server{refusal: noConstraint}, want: maybeRefused,
			manifests: plain + doc("rbac.authorization.k8s.io/v1", "RoleBinding", "anyuid", ""),
		},
		"one that may not be read": {
			server: server{forbidden: []string{"configmaps"}}, manifests: withSettings,
			want: "warning container-config", note: "you may not get configmaps",
		},
		"a class that only a volume has": {server: server{volumeClass: "fast"}, manifests: claim},
		"volumes that may not be listed": {
			server: server{forbidden: []string{"persistentvolumes"}}, manifests: claim,
			want: "warning claim-unbound", note: "you may not list persistentvolumes",
		},
		"an account in the input":   {manifests: withAccount + account},
		"that hides a refusal":      {server: server{refusal: restricted}, manifests: withAccount + account, want: refused},
		"that a policy may ask for": {server: server{refusal: denied("no default account")}, manifests: withAccount + account, want: maybeRefused},
		"an account nowhere":        {manifests: withAccount, want: refused},
		"that may not be read":      {server: server{forbidden: []string{"serviceaccounts"}}, manifests: withAccount, want: refused},
		"classes in the input": {
			manifests: job("priorityClassName: a, runtimeClassName: b, "+app("")) +
				doc("scheduling.k8s.io/v1", "PriorityClass", "a", "") + doc("node.k8s.io/v1", "RuntimeClass", "b", ""),
		},
		"a namespace in the input": {
			manifests: doc("v1", "Namespace", "new", "") + doc("v1", "ServiceAccount", "runner, namespace: new", "") + inNew,
			note:      `no pod was dry-run in namespace "new": it does not exist yet`,
		},
		"a new namespace without the account": {manifests: inNew, want: "error replicas-refused", note: "it does not exist yet"},

		"Pod Security":            {server: server{refusal: restricted}, manifests: plain + level("restricted"), want: refused},
		"that the input relaxes":  {server: server{refusal: restricted}, manifests: plain + level("baseline"), want: maybeRefused},
		"more than a quota":       {server: server{refusal: tooLarge}, manifests: plain, want: refused},
		"that the input replaces": {server: server{refusal: tooLarge}, manifests: plain + doc("v1", "ResourceQuota", "q", ""), want: maybeRefused},
		"a quota in use":          {server: server{refusal: full}, manifests: deployment(app("")), want: "warning replicas-refused"},
		"a denial":                {server: server{refusal: denied("no latest here")}, manifests: plain, want: refused},
		"a denial for now":        {server: server{refusal: denied("try again later")}, manifests: plain, want: "warning pods-delayed"},
		"a webhook's own fault":   {server: server{refusal: denied(`configmap "x" not found`)}, manifests: plain, want: "warning pods-delayed"},
		"a denial of the user":    {server: server{refusal: denied("do not create pods directly")}, manifests: plain, want: maybeRefused},
		"an exception in the input": {
			server: server{refusal: denied("no latest here")}, manifests: plain + doc("kyverno.io/v2", "PolicyException", "e", ""),
			want: maybeRefused,
		},
		"a webhook that is down": {
			server:    server{refusal: status(500, `Internal error occurred: failed calling webhook "w.example": EOF`)},
			manifests: plain, want: "warning pods-delayed",
		},
		"a webhook with side effects": {
			server: server{refusal: status(400, `admission webhook "w.example" does not support dry run`)}, manifests: plain,
			note: "does not support dry run",
		},
		"no right to create pods": {
			server: server{forbidden: []string{"pods"}}, manifests: withSettings + plain,
			want: "error container-config", note: "you may not create pods",
		},
		"a fault of the server": {
			server: server{refusal: status(500, "etcd is down")}, manifests: withSettings + plain,
			want: "warning container-config", unreadable: "create pods: etcd is down",
		},

		"an injected sidecar": {server: server{inject: mesh}, manifests: plain, want: "error sidecar-outlives", note: `injects "istio-proxy"`},
		"in a Deployment":     {server: server{inject: mesh}, manifests: deployment(app("")), note: `injects "istio-proxy"`},
		"an image that a webhook mends": {
			server:    server{inject: func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = "app" }},
			manifests: job("containers: [{name: a, image: LATEST}]"),
		},
		"auto, and no injection": {manifests: job("containers: [{name: a, image: auto}]"), want: "warning image-unavailable"},
		"an image yet to come": {
			server: server{refusal: restricted}, manifests: job("containers: [{name: a, image: ' '}]"),
			want: "warning image-invalid", note: "was not dry-run",
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := row.server.check(t, row.manifests)
			assert.Equal(t, row.want, outcome(t, report), "%+v", report.Findings)
			for _, said := range []struct {
				remarks []Remark
				want    string
			}{{report.Notes, row.note}, {report.Errors, row.unreadable}} {
				require.Len(t, said.remarks, min(len(said.want), 1))
				assert.Contains(t, fmt.Sprint(said.remarks), cmp.Or(said.want, "[]"))
			}
		})
	}
}

func TestTheDryRunIsOfThePodThatTheControllerWouldMake(t *testing.T) {
	s := &server{}
	s.check(t, controller("StatefulSet", "db", "volumeClaimTemplates: [{metadata: {name: data}}]", app("volumeMounts: [{name: data}]")))
	var pod corev1.Pod
	require.NoError(t, json.Unmarshal([]byte(s.bodies[0]), &pod))
	assert.Empty(t, pod.Name)
	assert.Equal(t, "web", pod.Labels["app"])
	assert.Equal(t, "StatefulSet", metav1.GetControllerOf(&pod).Kind)
	assert.Equal(t, "data-db-0", pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName)
}
