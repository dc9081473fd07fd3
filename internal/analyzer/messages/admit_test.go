package messages

const (
	forbidden = `Error creating: pods "load-x7k2p" is forbidden: `
	denied    = `Error creating: admission webhook "check.example.com" denied the request: `
	vap       = forbidden + `ValidatingAdmissionPolicy 'images' with binding 'images' denied request: `
	namespace = `namespace "batch"`
	webhook   = `webhook "check.example.com"`
)

var admitExamples = []example{
	{forbidden + `exceeded quota: team, requested: limits.cpu=2, used: limits.cpu=7, limited: limits.cpu=8`, PodsDelayed, "waits for room", "", transient},
	{forbidden + `exceeded quota: team, requested: limits.cpu=8, used: limits.cpu=1, limited: limits.cpu=8000m`, PodsDelayed, "waits for room", "", transient},
	{forbidden + `exceeded quota: timeout, requested: limits.cpu=8001m, used: limits.cpu=0, limited: limits.cpu=8`, PodsRefused, `more than all of ResourceQuota "timeout"`, `ResourceQuota "timeout"`, 0},
	{forbidden + `exceeded quota: team, requested: cpu=1,memory=2Gi, used: cpu=4,memory=0, limited: cpu=4,memory=2G`, PodsRefused, "cpu=1,memory=2Gi", `ResourceQuota "team"`, 0},
	{forbidden + `exceeded quota: team, requested: memory=900Mi, used: memory=1Gi, limited: memory=1Gi`, PodsDelayed, "waits for room", "", transient},
	{"(combined from similar events): " + forbidden + `exceeded quota: pods, requested: pods=1, used: pods=0, limited: pods=0`, PodsDelayed, "allows none", "", transient},
	{forbidden + `exceeded quota: team, requested: cpu=1e999999999, used: cpu=0, limited: cpu=1`, PodsDelayed, "waits for room", "", transient},
	{forbidden + `exceeded quota: team, requested: cpu=20, used: cpu=90, limited: cpu=10...`, PodsDelayed, "waits for room", "", transient},
	{forbidden + `failed quota: team: must specify limits.cpu for: app,timeout; limits.memory for: timeout`, PodsRefused, "limits.cpu", `ResourceQuota "team"`, 0},
	{forbidden + `failed quota: team: must specify limits.cpu,limits.memory`, PodsRefused, "limits.memory", `ResourceQuota "team"`, 0},
	{forbidden + `status unknown for quota: team, resources: pods`, PodsDelayed, "caught up", "", transient},
	{`Error creating: Operation cannot be fulfilled on resourcequotas "team": the object has been modified; please apply your changes to the latest version and try again`, PodsDelayed, "caught up", "", transient},
	{`Error creating: insufficient quota to match these scopes: [{PriorityClass In [system-node-critical system-cluster-critical]}]`, PodsRefused, "priority class", namespace, 0},

	{forbidden + `error looking up service account batch/reporter: serviceaccount "reporter" not found`, PodsRefused, `ServiceAccount "reporter"`, `ServiceAccount "reporter"`, 0},
	{forbidden + `error looking up service account batch/default: serviceaccount "default" not found`, PodsDelayed, "not yet", `ServiceAccount "default"`, transient},
	{forbidden + `error looking up service account batch/reporter: etcdserver: request timed out`, PodsDelayed, "etcdserver", "", 0},
	{`Error creating: No API token found for service account "reporter", retry after the token is automatically created`, PodsDelayed, "no token", `ServiceAccount "reporter"`, transient},
	{forbidden + `violates PodSecurity "restricted:latest": unrestricted capabilities (container "timeout" must set securityContext.capabilities.drop=["ALL"])`, PodsRefused, "restricted:latest", namespace, 0},
	{`would violate PodSecurity "restricted:latest": privileged`, PodsDelayed, "would violate", "", 0},
	{forbidden + `unable to validate against any security context constraint: [provider "anyuid": Forbidden: not usable by user or serviceaccount]`, PodsRefused, "no security context constraint or policy", namespace, 0},
	{forbidden + `unable to validate against any security context constraint: []`, PodsDelayed, "no security context constraint", namespace, 0},
	{`create Pod db-0 in StatefulSet db failed error: pods "db-0" is forbidden: error looking up service account batch/db: serviceaccount "db" not found`, PodsRefused, `ServiceAccount "db"`, `ServiceAccount "db"`, 0},
	{`create Claim data-db-0 for Pod db-0 in StatefulSet db failed error: persistentvolumeclaims "data-db-0" is forbidden: exceeded quota: team, requested: requests.storage=2Gi, used: requests.storage=9Gi, limited: requests.storage=10Gi`, PodsDelayed, "requests.storage=2Gi", "", transient},
	{`create Pod db-0 in StatefulSet db failed error: Pod "db-0" is invalid: metadata.labels: Invalid value: "db-7b9c": must be no more than 63 bytes`, PodsRefused, "63 characters", "", 0},
	{forbidden + `pods with system-node-critical priorityClass is not permitted in batch namespace`, PodsRefused, "system-node-critical", namespace, 0},
	{forbidden + `maximum cpu usage per Container is 1, but limit is 2`, PodsRefused, "but limit is 2", namespace, 0},
	{forbidden + `[minimum memory usage per Pod is 6Mi, but request is 1Mi, maximum cpu usage per Container is 1, but limit is 2]`, PodsRefused, "LimitRange", namespace, 0},
	{forbidden + `no PriorityClass with name unavailable was found`, PodsRefused, "PriorityClass", `PriorityClass "unavailable"`, 0},
	{forbidden + `pod rejected: RuntimeClass "gvisor" not found`, PodsRefused, "RuntimeClass", `RuntimeClass "gvisor"`, 0},
	{forbidden + `pod node label selector conflicts with its namespace node label selector`, PodsRefused, "node selector", namespace, 0},
	{`Error creating: Pod "load-x7k2p" is invalid: spec.containers[0].resources.requests: Invalid value: "2": must be less than or equal to cpu limit of 1`, PodsRefused, "cpu limit of 1", "", 0},
	{forbidden + `unable to create new content in namespace batch because it is being terminated`, PodsDelayed, "being deleted", "", 0},
	{`Error creating: the server has received too many requests and has asked us to try again later (post pods)`, PodsDelayed, "too busy", "", transient},

	{denied + `[required-labels] you must provide labels: {"team"}`, PodsRefused, "you must provide labels", webhook, 0},
	{denied + "\n\nresource Pod/batch/quota-report was blocked due to the following policies\n\nrequire-limits:\n  check: 'validation error: CPU and memory limits are required. rule check failed at path /spec/containers/0/'", PodsRefused, "was blocked", webhook, 0},
	{`Error creating: admission webhook "quota" denied the request without explanation`, PodsDelayed, "without explanation", `webhook "quota"`, 0},
	{denied + `team GPU quota would be passed`, PodsDelayed, "for now", webhook, transient},
	{denied + `8 of 8 GPUs are in use`, PodsDelayed, "for now", webhook, transient},
	{denied + `please retry in a minute`, PodsDelayed, "for now", webhook, transient},
	{denied + `Internal error occurred: nil map`, PodsDelayed, "fault of its own", webhook, 0},
	{denied + `failed to verify image reg.example.com/app:1: Get "https://reg.example.com/v2/": context deadline exceeded`, PodsDelayed, "fault of its own", webhook, 0},
	{denied + `Get "https://policy.example.com": connection refused`, PodsDelayed, "fault of its own", webhook, 0},
	{`Error creating: Internal error occurred: failed calling webhook "check.example.com": failed to call webhook: Post "https://check.policy.svc:443/validate?timeout=10s": no endpoints available for service "check"`, PodsDelayed, "does not answer: no endpoints", webhook, 0},
	{vap + `images must come from reg.example.com`, PodsRefused, "must come from", `ValidatingAdmissionPolicy "images"`, 0},
	{vap + `failed to configure binding: no params found for policy binding`, PodsDelayed, "no params", `ValidatingAdmissionPolicy "images"`, 0},
}
