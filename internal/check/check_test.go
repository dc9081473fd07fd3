package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/manifest"
)

func run(t *testing.T, manifests string, options Options) *Report {
	t.Helper()
	if options.Policy == nil {
		var err error
		options.Policy, err = config.Load("")
		require.NoError(t, err)
	}
	objects, unread := manifest.Read([]string{"-"}, manifest.Options{Stdin: strings.NewReader(manifests)})
	return Run(t.Context(), objects, unread, options)
}

// outcome lists the findings as "level cause". Each must have a cause of the analyzers, and a fix.
func outcome(t *testing.T, r *Report) string {
	t.Helper()
	var all []string
	for _, f := range r.Findings {
		all = append(all, fmt.Sprintf("%s %s", f.Level, f.Cause))
		assert.True(t, slices.ContainsFunc(registry.Causes(), func(c *analyzer.CauseSpec) bool { return c.Name == f.Cause }), f.Cause)
		assert.NotEmpty(t, f.Fix)
	}
	return strings.Join(all, ", ")
}

// rows hold manifests, and the outcome that each must have.
type rows map[string]struct{ manifests, want string }

func (rows rows) run(t *testing.T) {
	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			report := run(t, row.manifests, Options{})
			require.Empty(t, report.Errors)
			assert.Equal(t, row.want, outcome(t, report), "%+v", report.Findings)
		})
	}
}

// doc returns one object. The name may be followed by more of its metadata.
func doc(apiVersion, kind, name, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", apiVersion, kind, name, fields)
}

func controller(kind, name, fields, pod string) string {
	return doc("apps/v1", kind, name, "spec: {template: {metadata: {labels: {app: web}}, spec: {"+pod+"}}, "+fields+"}")
}

func deployment(pod string) string { return controller("Deployment", "web", "", pod) }

func job(pod string) string {
	return doc("batch/v1", "Job", "work", "spec: {template: {spec: {restartPolicy: Never, "+pod+"}}}")
}

func cronJob(fields, jobFields, pod string) string {
	return doc("batch/v1", "CronJob", "nightly", "spec: {jobTemplate: {spec: {template: {spec: {"+pod+"}}, "+jobFields+"}}, "+fields+"}")
}

// app returns a pod's list of one container, with more fields.
func app(fields string) string { return "containers: [{name: app, image: app, " + fields + "}]" }

func role(rule string) string {
	return doc("rbac.authorization.k8s.io/v1", "Role", "hook", "rules: [{apiGroups: [''], "+rule+"}]")
}

func TestEveryKindThatMakesPodsIsChecked(t *testing.T) {
	const pod = "containers: [{name: app, image: App}]"
	all := rows{
		"Pod":                   {doc("v1", "Pod", "p", "spec: {"+pod+"}"), "error image-invalid"},
		"ReplicationController": {doc("v1", "ReplicationController", "p", "spec: {template: {spec: {"+pod+"}}}"), "error image-invalid"},
		"Job":                   {job(pod), "error image-invalid"},
		"CronJob":               {cronJob("", "", pod), "error image-invalid"},
		"another group's Job":   {doc("batch.volcano.sh/v1alpha1", "Job", "p", "spec: {template: 5}"), ""},
	}
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"} {
		all[kind] = struct{ manifests, want string }{controller(kind, "web", "", pod), "error image-invalid"}
	}
	all.run(t)
}

func TestWhatMakesNoPodOrHasOptedOutIsOnlyWarnedOf(t *testing.T) {
	const pod, ignore = "containers: [{name: app, image: App}]", ", annotations: {unstick/ignore: 'true'}"
	inShop := controller("Deployment", "web, namespace: shop", "", pod)
	rows{
		"a suspended CronJob": {cronJob("suspend: true", "", pod), "warning image-invalid"},
		"suspended Jobs":      {cronJob("", "suspend: true", pod), "warning image-invalid"},
		"no parallelism":      {cronJob("", "parallelism: 0", pod), "warning image-invalid"},
		"no replicas":         {controller("Deployment", "web", "replicas: 0", pod), "warning image-invalid"},
		"an opt-out":          {controller("Deployment", "web"+ignore, "", pod), "warning image-invalid"},
		"its Namespace's":     {inShop + doc("v1", "Namespace", "shop"+ignore, ""), "warning image-invalid"},
		"another Namespace's": {inShop + doc("v1", "Namespace", "other"+ignore, ""), "error image-invalid"},
	}.run(t)
}

func TestForbidWithoutADeadline(t *testing.T) {
	const forbid = "concurrencyPolicy: Forbid"
	rows{
		"no deadline":         {cronJob(forbid, "", app("")), "warning schedule-blocked"},
		"a deadline to start": {cronJob(forbid+", startingDeadlineSeconds: 9", "", app("")), "warning schedule-blocked"},
		"the Job's deadline":  {cronJob(forbid, "activeDeadlineSeconds: 9", app("")), ""},
		"the pod's deadline":  {cronJob(forbid, "", "activeDeadlineSeconds: 9, "+app("")), ""},
		"suspended":           {cronJob(forbid+", suspend: true", "", app("")), ""},
		"Replace":             {cronJob("concurrencyPolicy: Replace", "", app("")), ""},
	}.run(t)
}

func TestAWorkloadThatCannotBeReadIsNeverPassed(t *testing.T) {
	report := run(t, deployment("container: [{name: app}]")+deployment(app("args: run"))+job(app("")), Options{})
	require.Len(t, report.Errors, 2)
	assert.Equal(t, "<stdin>:2: Deployment web has no containers", report.Errors[0].String())
	assert.Equal(t, "<stdin>:4: spec.template.spec.containers.args must be a list, not a string", report.Errors[1].String())
	assert.Equal(t, 1, report.Workloads)
}

func TestEachFindingHasTheLineOfItsField(t *testing.T) {
	report := run(t, `# Source: shop/templates/all.yaml
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  concurrencyPolicy: Forbid # here
  jobTemplate:
    spec:
      template:
        spec:
          serviceAccountName: nobody # here
          initContainers:
          - name: first
            image: "app:" # here
          containers:
          - name: app
            image: app
            livenessProbe:
              tcpSocket:
                port: http # here
            env:
            - {name: A, value: a}
            - name: B
              valueFrom:
                secretKeyRef:
                  name: s
                  key: b # here
            volumeMounts: [{name: v}]
          - name: istio-proxy # here
            image: proxy
          volumes:
          - name: v
            projected:
              sources:
              - configMap:
                  name: absent # here
              - secret:
                  name: s
                  items:
                  - key: a
                  - key: c # here
`+doc("v1", "Secret", "s", "stringData: {a: a}"), Options{})
	var lines []int
	for _, f := range report.Findings {
		lines = append(lines, f.Line)
		assert.Equal(t, "shop/templates/all.yaml", f.Source)
	}
	assert.Equal(t, []int{6, 11, 14, 20, 27, 29, 36, 41}, lines)
}
