package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/config"
)

func script(name, command, fields string) string {
	return fmt.Sprintf("{name: %s, image: busybox, command: [sh, -c, %q], %s}", name, command, fields)
}

func inits(containers ...string) string {
	return "initContainers: [" + strings.Join(containers, ", ") + "], " + app("")
}

const (
	nativeProxy = "{name: cloud-sql-proxy, image: proxy, restartPolicy: Always}"
	plainProxy  = "{name: cloud-sql-proxy, image: proxy}"
	untilLocal  = "until nc -z 127.0.0.1 5432; do sleep 1; done"
)

func TestAnInitContainerThatWaitsForALaterSidecar(t *testing.T) {
	const stuck, maybe = "error init-order", "warning init-order"
	wait := script("wait", untilLocal, "")
	before := func(command, fields string) string {
		return deployment(inits(script("wait-for-db", command, fields), nativeProxy))
	}
	const byVariable = "until pg_isready -h $HOST; do sleep 1; done"
	redis := "{name: cache, image: redis, restartPolicy: Always, ports: [{containerPort: 6379}]}"
	waitForRedis := script("wait", "until nc -z localhost 6379; do sleep 1; done", "")
	mesh := func(containers ...string) string {
		return deployment("initContainers: [" + strings.Join(containers, ",") + "], " +
			"containers: [{name: app, image: app}, {name: istio-proxy, image: proxy}]")
	}
	capture, remote := "{name: istio-init, image: proxy}", script("wait", "until nc -z db 5432; do sleep 1; done", "")
	rows{
		"a native sidecar":       {deployment(inits(wait, nativeProxy)), stuck},
		"in the right order":     {deployment(inits(nativeProxy, wait)), ""},
		"an ordinary sidecar":    {deployment("initContainers: [" + wait + "], containers: [{name: app, image: app}, " + plainProxy + "]"), stuck},
		"after other work":       {deployment(inits(script("copy", "cp a b", ""), wait, nativeProxy)), stuck},
		"no wait":                {deployment(inits(script("copy", "cp a b", ""), nativeProxy)), ""},
		"another host":           {before("until nc -z db.prod 5432; do sleep 1; done", ""), ""},
		"a wait that gives up":   {before("timeout 9 sh -c '"+untilLocal+"' || true", ""), ""},
		"a variable, local":      {before(byVariable, "env: [{name: HOST, value: localhost}]"), stuck},
		"a variable, remote":     {before(byVariable, "env: [{name: HOST, value: db.prod}]"), ""},
		"a variable, not known":  {before(byVariable, ""), maybe},
		"the client's variable":  {before("until pg_isready; do sleep 1; done", "env: [{name: PGHOST, value: localhost}]"), stuck},
		"another local port":     {before("until nc -z localhost 15021; do sleep 1; done", ""), maybe},
		"on the node's network":  {deployment("hostNetwork: true, " + inits(wait, nativeProxy)), maybe},
		"after another sidecar":  {deployment(inits("{name: pool, image: pgbouncer, restartPolicy: Always}", wait, nativeProxy)), maybe},
		"a migration":            {deployment(inits(script("schema", "migrate -database postgres://localhost", ""), nativeProxy)), maybe},
		"a sidecar by its port":  {deployment(inits(waitForRedis, redis)), stuck},
		"that one, first":        {deployment(inits(redis, waitForRedis)), ""},
		"its port on a Service":  {deployment(inits(script("wait", "until nc -z redis 6379; do sleep 1; done", ""), redis)), ""},
		"a server of its own":    {deployment(inits(script("load", "redis-server & until nc -z localhost 6379; do :; done; load", ""), redis)), ""},
		"behind a mesh":          {mesh(capture, remote), stuck},
		"before the mesh":        {mesh(remote, capture), ""},
		"as the mesh's own user": {mesh(capture, script("wait", "until nc -z db 80; do :; done", "securityContext: {runAsUser: 1337}")), ""},
		"a mesh and only DNS":    {mesh(capture, script("wait-for-db", "until nslookup db; do sleep 1; done", "")), maybe},
	}.run(t)

	found := run(t, deployment(inits(script("copy", "cp a b", ""), wait, script("last", "true", ""), nativeProxy)), Options{}).Findings
	require.Len(t, found, 1)
	assert.Equal(t, []string{"copy", "cloud-sql-proxy", "wait", "last"}, found[0].InitContainers)
	assert.Contains(t, found[0].Fix, "copy, cloud-sql-proxy, wait, last")
}

func TestTheWaysToWriteAWait(t *testing.T) {
	const stuck, maybe = "error init-order", "warning init-order"
	const try = "nc -z localhost 5432"
	named := func(name, command string) string { return deployment(inits(script(name, command, ""), nativeProxy)) }
	wait := func(command string) string { return named("wait-for-db", command) }
	rows{
		"tries, and fails":     {wait("for i in $(seq 30); do " + try + " && exit 0; sleep 1; done; exit 1"), stuck},
		"tries, and goes on":   {wait("for i in 1 2 3; do " + try + " && exit 0; sleep 1; done"), maybe},
		"fails only before":    {wait(`[ -n "$A" ] || exit 1; for i in 1 2; do ` + try + " && break; sleep 1; done"), maybe},
		"counts, and fails":    {wait("until " + try + "; do i=$((i+1)); [ $i -gt 9 ] && exit 1; done"), stuck},
		"counts, and goes on":  {wait("until " + try + "; do i=$((i+1)); [ $i = 9 ] && exit 0; done"), maybe},
		"an endless loop":      {wait("while true; do " + try + " && break; sleep 1; done"), stuck},
		"with another way out": {wait("while true; do " + try + " && break; [ -e /skip ] && break; done"), maybe},
		"a client's time-out":  {wait("until pg_isready -h localhost --timeout=2; do sleep 1; done"), stuck},
		"under timeout":        {wait("timeout 60 sh -c '" + untilLocal + "'"), stuck},
		"that is passed over":  {wait("timeout 60 sh -c '" + untilLocal + "'; echo over"), maybe},
		"a single try":         {wait(try + "; echo over"), maybe},
		"tries elsewhere":      {wait("for i in $(seq 30); do nc -z db 5432 && exit 0; done; exit 1"), ""},
		"before a migration":   {named("schema", "set -e\necho waiting\n"+untilLocal+"\nmigrate"), stuck},
		"with any client":      {named("schema", "until psql -h localhost -c 'select 1'; do sleep 1; done"), stuck},
		"for its own server":   {named("seed", "pg_ctl start; "+untilLocal+"; psql -f seed"), maybe},
	}.run(t)
}

func TestASidecarThatDeclaresNoPort(t *testing.T) {
	const stuck, maybe = "error init-order", "warning init-order"
	wait := script("ready", "until curl -sf localhost:8200/health; do sleep 1; done", "")
	sidecar := func(name, fields string) string {
		return "{name: " + name + ", image: agent, restartPolicy: Always, " + fields + "}"
	}
	probed := sidecar("agent", "startupProbe: {httpGet: {port: 8200}}")
	rows{
		"in its probe":       {deployment(inits(wait, sidecar("logs", ""), probed)), stuck},
		"in its arguments":   {deployment(inits(wait, sidecar("logs", ""), sidecar("agent", "args: ['--listen=:8200']"))), stuck},
		"nowhere":            {deployment(inits(wait, sidecar("agent", ""))), maybe},
		"in the right order": {deployment(inits(sidecar("agent", ""), wait, sidecar("logs", ""))), ""},
		"as an upstream":     {deployment(inits(sidecar("agent", ""), wait, sidecar("front", "args: ['--to=:8200']"))), ""},
		"and is no wait":     {deployment(inits(script("conf", "echo localhost:8200 > /v/f", ""), probed)), ""},
	}.run(t)
}

func TestWhatStopsASidecar(t *testing.T) {
	const stuck, maybe = "error sidecar-outlives", "warning sidecar-outlives"
	const istio = "{name: istio-proxy, image: proxy}"
	pod := func(work, sidecar string) string {
		return job("containers: [" + script("app", work, "") + ", " + sidecar + "]")
	}
	proxy := func(fields string) string {
		return "{name: db, image: 'gcr.io/cloud-sql-connectors/cloud-sql-proxy:2', " + fields + "}"
	}
	const quit = "report; curl -XPOST localhost:9091/quitquitquit"
	mountedScript := job("volumes: [{name: v, configMap: {name: conf}}], containers: ["+
		script("app", "/v/run.sh", "volumeMounts: [{name: v}]")+", "+istio+"]") + configMap("data: {run.sh: report}")
	rows{
		"an option about exit codes": {pod("report", proxy("args: [--exit-zero-on-sigterm]")), stuck},
		"an endpoint that is off":    {pod(quit, proxy("")), stuck},
		"that is on":                 {pod(quit, proxy("env: [{name: CSQL_PROXY_QUITQUITQUIT, value: 'true'}]")), ""},
		"that may be on":             {pod(quit, proxy("envFrom: [{secretRef: {name: conf}}]")) + secret("", lacking), maybe},
		"kubectl exec":               {pod("report; kubectl exec $POD -c db -- kill 1", proxy("")), ""},
		"a script in the image":      {pod("/app/run.sh", istio), maybe},
		"that has no way to":         {pod("/app/run.sh", proxy("")), stuck},
		"a script in the input":      {mountedScript, stuck},
		"settings for the injector":  {pod("report", "{name: istio-proxy, image: auto}"), maybe},
		"one time, in a script":      {pod("report", "{name: git-sync, image: git-sync, args: [sh, -c, 'git-sync --one-time && ls']}"), ""},
	}.run(t)
}

func TestAJobWhoseSidecarNeverEnds(t *testing.T) {
	const stuck, maybe = "error sidecar-outlives", "warning sidecar-outlives"
	work := script("app", "report; exit 0", "")
	pod := func(containers ...string) string { return "containers: [" + strings.Join(containers, ", ") + "]" }
	const istio, mounted = "{name: istio-proxy, image: proxy}", "volumeMounts: [{name: v}]"
	const volume = "volumes: [{name: v, configMap: {name: files}}], "
	files := func(content string) string {
		return doc("v1", "ConfigMap", "files", fmt.Sprintf("data: {f: %q}", content))
	}
	fluentBit := job(volume + pod(work, "{name: fluent-bit, image: fluent/fluent-bit, "+mounted+"}"))
	gitSync := func(fields string) string { return job(pod(work, "{name: git-sync, image: git-sync, "+fields+"}")) }
	rows{
		"by name":               {job(pod(work, plainProxy)), stuck},
		"by image, and first":   {cronJob("", "", pod("{name: db, image: 'gcr.io/cloud-sql-connectors/cloud-sql-proxy:2'}", work)), stuck},
		"in a shell":            {job(pod(work, script("cloud-sql-proxy", "exec /proxy --max-sigterm-delay 1s", ""))), stuck},
		"native":                {job(inits(nativeProxy)), ""},
		"in a Deployment":       {deployment(pod(work, plainProxy)), ""},
		"alone":                 {job(pod(plainProxy)), ""},
		"an unknown container":  {job(pod(work, "{name: helper, image: helper}")), ""},
		"stopped by the work":   {job(pod(script("app", "report; curl -XPOST localhost:15020/quitquitquit", ""), istio)), ""},
		"stopped by a wrapper":  {job(pod("{name: app, image: app, command: [linkerd-await, --shutdown, --, report]}", istio)), ""},
		"stopped by a script":   {job(volume+pod(script("app", "/v/f", mounted), istio)) + files("curl localhost/quitquitquit"), ""},
		"another script":        {job(volume+pod(script("app", "/v/f", mounted), istio)) + files("report"), stuck},
		"a signal":              {job("shareProcessNamespace: true, " + pod(script("app", "report; pkill proxy", ""), plainProxy)), ""},
		"a signal out of reach": {job(pod(script("app", "report; pkill proxy", ""), plainProxy)), stuck},
		"shared processes":      {job("shareProcessNamespace: true, " + pod(work, plainProxy)), maybe},
		"told to listen":        {job(pod(work, "{name: cloud-sql-proxy, image: proxy, args: [--quitquitquit]}")), ""},
		"watching a file":       {job(pod(work, script("cloud-sql-proxy", "/proxy & until [ -f /v/done ]; do sleep 1; done", ""))), ""},
		"in a script":           {job(pod(work, "{name: cloud-sql-proxy, image: proxy, command: [/run.sh]}")), maybe},
		"stopped by Kuma":       {job(pod(work, "{name: kuma-sidecar, image: kuma-dp}")), ""},
		"one time, by flag":     {gitSync("args: [--one-time, --depth=1]"), ""},
		"one time, by env":      {gitSync("env: [{name: GITSYNC_ONE_TIME, value: 'true'}]"), ""},
		"not one time":          {gitSync("env: [{name: GITSYNC_ONE_TIME, value: 'false'}]"), stuck},
		"configured to end":     {fluentBit + files("[INPUT]\n  Exit_On_Eof  On\n"), ""},
		"configured to go on":   {fluentBit + files("[INPUT]\n  Name tail\n"), stuck},
		"configured elsewhere":  {fluentBit, maybe + ", warning volume-source-missing"},
		"declared": {
			doc("batch/v1", "Job", "j, annotations: {unstick/sidecars: helper}",
				"spec: {template: {spec: {"+pod(work, "{name: helper, image: helper}")+"}}}"), stuck,
		},
	}.run(t)

	policy, err := config.Parse("policy", []byte("sidecars: [{name: helper}]"))
	require.NoError(t, err)
	assert.Equal(t, stuck, outcome(t, run(t, job(pod(work, "{name: helper, image: helper}")), Options{Policy: policy})))
}

func TestImageNames(t *testing.T) {
	const invalid, maybe = "error image-invalid", "warning image-invalid"
	all := rows{}
	for image, want := range map[string]string{
		"nginx": "", "auto": "", "Registry.example:5000/a/b_c:V1.0": "", "[::1]:5000/a": "",
		"a:1@sha256:" + strings.Repeat("0", 64): "", "a@sha512:" + strings.Repeat("0", 128): "",
		"Nginx": invalid, "app:": invalid, "app:${TAG}": invalid, "app:1.0+build": invalid, "https://r.example/a": invalid,
		"a@sha256:abc": invalid, "app:1 ": invalid, "/app": invalid, "app:<no value>": invalid,
		"": maybe, " ": maybe, "ko://example.com/cmd/app": maybe,
	} {
		all[image] = struct{ manifests, want string }{deployment(fmt.Sprintf("containers: [{name: app, image: %q}]", image)), want}
	}
	all.run(t)

	const trigger = `web, annotations: {image.openshift.io/triggers: '[{"fieldPath": "spec.containers[?(@.name==\"app\")].image"}]'}`
	const volume = "volumes: [{name: v, image: {reference: Data}}], "
	rows{
		"a trigger":         {controller("Deployment", trigger, "", "containers: [{name: app, image: ' '}]"), ""},
		"another's trigger": {controller("Deployment", trigger, "", "containers: [{name: pp, image: App}]"), invalid},
		"an image volume":   {deployment(volume + app("volumeMounts: [{name: v}]")), invalid},
		"that is not used":  {deployment(volume + app("")), ""},
	}.run(t)
}

func TestAProbeOnANamedPort(t *testing.T) {
	const stuck, maybe = "error probe-failing", "warning probe-failing"
	const ready, startup = "readinessProbe: {httpGet: {port: http}}", "startupProbe: {tcpSocket: {port: http}}"
	const port = "ports: [{name: http, containerPort: 80}]"
	elsewhere := deployment("containers: [{name: app, image: app, " + ready + "}, {name: front, image: front, " + port + "}]")
	rows{
		"readiness":               {deployment(app(ready)), stuck},
		"startup":                 {deployment(app(startup)), stuck},
		"liveness":                {deployment(app("livenessProbe: {httpGet: {port: http}}")), maybe},
		"that exists":             {deployment(app(ready + ", " + startup + ", " + port)), ""},
		"a number":                {deployment(app("readinessProbe: {httpGet: {port: 81}}")), ""},
		"of another container":    {elsewhere, stuck},
		"in a Job":                {job(app(ready)), maybe},
		"in a pod that ends":      {doc("v1", "Pod", "test", "spec: {restartPolicy: Never, "+app(ready)+"}"), maybe},
		"in one that does not":    {doc("v1", "Pod", "web", "spec: {"+app(ready)+"}"), stuck},
		"of a Job's sidecar":      {job(inits("{name: s, image: s, restartPolicy: Always, " + startup + "}")), stuck},
		"that a webhook will add": {deployment("containers: [{name: istio-proxy, image: auto, " + ready + "}]"), ""},
	}.run(t)
	assert.Contains(t, run(t, elsewhere, Options{}).Findings[0].Fix, `container "front"`)
}
