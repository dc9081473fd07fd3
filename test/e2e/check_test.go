//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/check"
	"github.com/unstick/unstick/test/lab"
)

// checkLive returns the findings of check --live as "name level cause", and its report.
func checkLive(t *testing.T, namespace, manifests string, args ...string) ([]string, *check.Report) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "manifests.yaml")
	require.NoError(t, os.WriteFile(file, []byte(manifests), 0o600))
	out, errOut, status := lab.Run(t, append([]string{"check", "--live", "-o", "json", "-n", namespace, "-f", file}, args...)...)
	var report check.Report
	require.NoError(t, json.Unmarshal([]byte(out), &report), errOut)
	require.Equal(t, min(report.Count(check.Error), 1), status, errOut)
	var found []string
	for _, f := range report.Findings {
		found = append(found, fmt.Sprintf("%s %s %s", f.Name, f.Level, f.Cause))
	}
	return found, &report
}

func controllerOf(kind, name, fields, pod string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: %s
metadata: {name: %s}
spec: {selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: {%[4]s}}, %[3]s}
`, kind, name, fields, pod)
}

func containerWith(fields string) string {
	return fmt.Sprintf("containers: [{name: main, image: %q, %s}]", busybox, fields)
}

func TestCheckAsksTheClusterAboutWhatIsNotInTheInput(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace := c.Namespace("check", "")
	c.Apply(namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: there}}")
	c.Kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=baseline")
	const template = "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: %s}}]"
	mounting := containerWith("volumeMounts: [{name: data, mountPath: /data}], envFrom: [{configMapRef: {name: there}}]")
	manifests := "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: new}}\n" +
		controllerOf("StatefulSet", "fine", fmt.Sprintf(template, "null"), "serviceAccountName: new, "+mounting) +
		controllerOf("StatefulSet", "class", fmt.Sprintf(template, namespace), mounting) +
		controllerOf("Deployment", "config", "", containerWith("envFrom: [{configMapRef: {name: absent}}]")) +
		controllerOf("DaemonSet", "host", "", "serviceAccountName: new, hostPID: true, "+containerWith("")) +
		jobOf("account", busybox, "serviceAccountName: nobody") + jobOf("priority", busybox, "priorityClassName: "+namespace) +
		jobOf("runtime", busybox, "runtimeClassName: "+namespace) + jobWithoutClaim("claim")
	want := []string{
		"class error claim-unbound", "config error container-config", "host error replicas-refused", "account error pods-refused",
		"priority error pods-refused", "runtime error pods-refused", "claim error claim-missing",
	}
	// Admission learns of the label through a cache.
	c.Eventually(patience, "Pod Security to refuse a pod", func() bool {
		found, _ := checkLive(t, namespace, manifests)
		return slices.Contains(found, want[2])
	})
	found, report := checkLive(t, namespace, manifests)
	assert.Equal(t, want, found)
	assert.Empty(t, report.Notes)
	const kinds = "pods,jobs,deployments,statefulsets,daemonsets,serviceaccounts,pvc"
	assert.Equal(t, "serviceaccount/default\n", c.Kubectl("get", kinds, "-n", namespace, "-o", "name"))

	found, report = checkLive(t, namespace+"-new", jobOf("fine", busybox, ""))
	assert.Empty(t, found)
	assert.Contains(t, fmt.Sprint(report.Notes), "it does not exist yet")

	found, report = checkLive(t, namespace, manifests, "--as", "nobody")
	assert.NotEmpty(t, found)
	assert.Zero(t, report.Count(check.Error), "what may not be read is not known to be absent")
	assert.Contains(t, fmt.Sprint(report.Notes), "you may not create pods")
}

func TestCheckTellsAQuotaInUseFromOneThatIsTooSmall(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace := c.Namespace("check-quota", "")
	// No node has this label, so the old revision uses the quota and nothing else.
	web := func(cpu string) string {
		pod := "nodeSelector: {none: none}, " + containerWith("resources: {limits: {cpu: "+cpu+"}}")
		return controllerOf("Deployment", "web", "", pod)
	}
	c.Apply(namespace, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {limits.cpu: 1}}}")
	// A pod that is made before admission knows the quota may go uncounted for minutes.
	c.Eventually(patience, "the quota to refuse a pod that is too large", func() bool {
		found, _ := checkLive(t, namespace, web("2"))
		return slices.Equal(found, []string{"web error replicas-refused"})
	})
	found, _ := checkLive(t, namespace, web("1"))
	assert.Empty(t, found)

	c.Apply(namespace, web("1"))
	c.Eventually(patience, "the quota to be in use", func() bool {
		found, _ = checkLive(t, namespace, web("1"))
		return len(found) > 0
	})
	assert.Equal(t, []string{"web warning replicas-refused"}, found)
}

// injector adds a proxy to each pod, and denies one that shares the node's processes.
func injector(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{
		UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
		Patch: []byte(`[{"op": "add", "path": "/spec/containers/-", "value": {"name": "istio-proxy", "image": "proxy"}}]`),
	}
	if strings.Contains(string(review.Request.Object.Raw), "hostPID") {
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "no hostPID here"}}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

func TestCheckSeesWhatAWebhookDoes(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace := c.Namespace("check-webhook", "")
	webhook := httptest.NewTLSServer(http.HandlerFunc(injector))
	t.Cleanup(webhook.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw})
	c.Apply(namespace, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %s}
webhooks:
- name: mesh.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30
  clientConfig: {url: %q, caBundle: %s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
`, namespace, webhook.URL, base64.StdEncoding.EncodeToString(authority)))
	t.Cleanup(func() { c.Kubectl("delete", "mutatingwebhookconfiguration", namespace) })

	manifests := controllerOf("Deployment", "web", "", containerWith("")) +
		jobOf("report", busybox, "") + jobOf("host", busybox, "hostPID: true")
	c.Eventually(patience, "the webhook to be called", func() bool {
		_, report := checkLive(t, namespace, manifests)
		return len(report.Notes) > 0
	})
	found, report := checkLive(t, namespace, manifests)
	assert.Equal(t, []string{"report error sidecar-outlives", "host error pods-refused"}, found)
	require.Len(t, report.Notes, 2)
	assert.Equal(t, `the cluster injects "istio-proxy" into the pods of Deployment web`, report.Notes[0].Message)
}
