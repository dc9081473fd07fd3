package check

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func env(source, fields string) string {
	return app("env: [{name: V, valueFrom: {" + source + "KeyRef: {name: conf, key: k, " + fields + "}}}]")
}

func mounted(source string) string {
	return "volumes: [{name: v, " + source + "}], " + app("volumeMounts: [{name: v}]")
}

func secret(metadata, fields string) string { return doc("v1", "Secret", "conf, "+metadata, fields) }
func configMap(fields string) string        { return doc("v1", "ConfigMap", "conf", fields) }

const lacking = "data: {other: YQ==}"

func TestAKeyThatTheInputLacks(t *testing.T) {
	const inEnv, maybe, inVolume = "error container-config", "warning container-config", "error volume-source-missing"
	const items = "items: [{key: k, path: p}]"
	needs := deployment(env("secret", ""))
	inShop := controller("Deployment", "web, namespace: shop", "", env("secret", ""))
	hook := job(app("args: [--secret=conf]"))
	const mayPatch = "resources: [secrets], verbs: [patch]"
	rows{
		"of a Secret":           {needs + secret("", lacking), inEnv},
		"of a ConfigMap":        {deployment(env("configMap", "")) + configMap(lacking), inEnv},
		"in data":               {needs + secret("", "data: {k: YQ==}"), ""},
		"in stringData":         {needs + secret("", lacking+", stringData: {k: a}"), ""},
		"with no value":         {needs + secret("", "data: {k: null}"), ""},
		"optional":              {deployment(env("secret", "optional: true")) + secret("", lacking), ""},
		"in the other kind":     {needs + secret("", lacking) + configMap("data: {k: a}"), inEnv},
		"binaryData for env":    {deployment(env("configMap", "")) + configMap("binaryData: {k: YQ==}"), inEnv},
		"binaryData for a file": {deployment(mounted("configMap: {name: conf, "+items+"}")) + configMap("binaryData: {k: YQ==}"), ""},
		"envFrom":               {deployment(app("envFrom: [{secretRef: {name: conf}}]")) + secret("", ""), ""},
		"a volume":              {deployment(mounted("secret: {secretName: conf, "+items+"}")) + secret("", lacking), inVolume},
		"an optional volume":    {deployment(mounted("secret: {secretName: conf, optional: true, "+items+"}")) + secret("", lacking), ""},
		"an unused volume":      {deployment("volumes: [{name: v, secret: {secretName: conf, "+items+"}}], "+app("")) + secret("", lacking), ""},
		"a projected volume":    {deployment(mounted("projected: {sources: [{configMap: {name: conf, "+items+"}}]}")) + configMap(lacking), inVolume},

		"in its namespace":     {inShop + secret("namespace: shop", lacking) + secret("namespace: other", "data: {k: YQ==}"), inEnv},
		"in another namespace": {inShop + secret("namespace: shop", "data: {k: YQ==}") + secret("namespace: other", lacking), ""},
		"only in another":      {inShop + secret("namespace: other", lacking), maybe},
		"one has no namespace": {inShop + secret("", lacking), maybe},
		"and has the key":      {inShop + secret("", "data: {k: YQ==}"), ""},
		"in one of two copies": {needs + secret("", "data: {k: YQ==}") + secret("", lacking), ""},

		"no data at all":       {needs + secret("", ""), maybe},
		"to be generated":      {needs + secret("annotations: {secret-generator.v1.mittwald.de/autogenerate: k}", lacking), maybe},
		"to be merged":         {needs + secret("", lacking) + doc("external-secrets.io/v1", "ExternalSecret", "conf", ""), ""},
		"a role names it":      {needs + secret("", lacking) + role(mayPatch+", resourceNames: [conf]"), maybe},
		"a role names another": {needs + secret("", lacking) + role(mayPatch+", resourceNames: [other]"), inEnv},
		"a hook may patch it":  {needs + secret("", lacking) + role(mayPatch) + hook, maybe},
		"a hook may only read": {needs + secret("", lacking) + role("resources: [secrets], verbs: [get]") + hook, inEnv},
		"an operator's role":   {needs + secret("", lacking) + role(mayPatch), inEnv},
		"a token": {
			deployment(mounted("secret: {secretName: conf, items: [{key: token}]}")) +
				secret("", "type: kubernetes.io/service-account-token"), "",
		},
	}.run(t)

	assert.Equal(t, inEnv, outcome(t, run(t, inShop+secret("", lacking), Options{Namespace: "shop"})))
	found := run(t, needs+secret("", "stringData: {K_: hunter2, other: hunter2}"), Options{}).Findings
	require.Len(t, found, 1)
	assert.Equal(t, `add the key to Secret "conf" (<stdin>:4), or correct it here; it has "K_"`, found[0].Fix)
}

func TestAReferenceToWhatIsNotInTheInput(t *testing.T) {
	claim := mounted("persistentVolumeClaim: {claimName: data-db-0}")
	const templates = "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast}}]"
	class := doc("storage.k8s.io/v1", "StorageClass", "fast", "")
	pvc := func(spec string) string { return doc("v1", "PersistentVolumeClaim", "data-db-0", "spec: {"+spec+"}") }
	rows{
		"a Secret, once": {
			deployment(app("envFrom: [{secretRef: {name: s}}], env: [{name: V, valueFrom: {secretKeyRef: {name: s, key: k}}}]")),
			"warning container-config",
		},
		"an optional one":      {deployment(app("envFrom: [{configMapRef: {name: s, optional: true}}]")), ""},
		"a pull secret":        {deployment("imagePullSecrets: [{name: s}], " + app("")), ""},
		"a volume":             {deployment(mounted("secret: {secretName: tls}")), "warning volume-source-missing"},
		"a driver's Secret":    {deployment(mounted("csi: {nodePublishSecretRef: {name: s}}")), "warning volume-source-missing"},
		"from a Certificate":   {deployment(mounted("secret: {secretName: tls}")) + doc("cert-manager.io/v1", "Certificate", "c", "spec: {secretName: tls}"), ""},
		"the cluster's CA":     {deployment(mounted("configMap: {name: kube-root-ca.crt, items: [{key: ca.crt}]}")), ""},
		"a claim":              {deployment(claim), "warning claim-missing"},
		"in the input":         {deployment(claim) + pvc(""), ""},
		"a StatefulSet's":      {deployment(claim) + controller("StatefulSet", "db", templates, app("")) + class, ""},
		"a replaced volume":    {controller("StatefulSet", "web", templates, "volumes: [{name: data, persistentVolumeClaim: {claimName: x}}], "+app("")) + class, ""},
		"a template's class":   {controller("StatefulSet", "db", templates, app("")), "warning claim-unbound"},
		"an ephemeral class":   {deployment(mounted("ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast}}}")), "warning claim-unbound"},
		"a claim's class":      {pvc("storageClassName: fast"), "warning claim-unbound"},
		"a volume by hand":     {pvc("storageClassName: fast") + doc("v1", "PersistentVolume", "v", "spec: {storageClassName: fast}"), ""},
		"a volume by name":     {pvc("storageClassName: fast, volumeName: v"), ""},
		"a ServiceAccount":     {job("serviceAccountName: a, " + app("")), "warning pods-refused"},
		"by its older field":   {deployment("serviceAccount: a, " + app("")), "warning replicas-refused"},
		"classes":              {job("priorityClassName: a, runtimeClassName: b, " + app("")), "warning pods-refused, warning pods-refused"},
		"what is always there": {job("serviceAccountName: default, priorityClassName: system-node-critical, " + app("")), ""},
	}.run(t)
}
