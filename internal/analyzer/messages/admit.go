package messages

import "slices"

var (
	exceededQuota = []phrase{"^exceeded quota: {name}, requested: {requested}, used: {used}, limited: {limited}$"}
	describeQuota = []command{inNamespace("describe resourcequota $name")}
	webhookDenial = []phrase{
		`^admission webhook "{name}" denied the request: {why...}$`, `^admission webhook "{name}" denied the request without explanation$`,
	}
	policyDenial = []phrase{"^ValidatingAdmissionPolicy '{name}' {...}denied request: {why...}$"}

	accountNotFound = []phrase{
		`^error looking up service account {}: serviceaccount "{name}" not found$`,
		"^service account {}/{name} was not found, retry after the service account is created$",
	}
)

var admitTable = table{
	explain: PodsDelayed,
	slots:   []phrase{"quota: {name}", "for: {name};", "for: {name}$", "PriorityClass with name {name} was"},
	frames:  []phrase{`^pods "{}" is forbidden`, `^pods is forbidden`},
	rows: []row{
		{
			says: exceededQuota, only: neverFits, cause: PodsRefused,
			summary: `one pod asks for $requested, more than all of ResourceQuota "$name" ($limited)`,
			fix:     "lower the pod's resources, or raise the quota", commands: describeQuota,
		},
		{
			says:    exceededQuota,
			summary: `the pod waits for room in ResourceQuota "$name": it asks for $requested, with $used in use of $limited`,
			fix:     "wait for other pods to end, or raise the quota", commands: describeQuota, patient: true,
		},
		{
			says: []phrase{"^failed quota: {name}: must specify {what...}$"}, cause: PodsRefused,
			summary: `ResourceQuota "$name" requires the pod to set $what`,
			fix:     "set those resources on each container, or give $namespace a LimitRange with defaults", commands: describeQuota,
		},
		{
			says:    []phrase{"^status unknown for quota", "^Operation cannot be fulfilled on resourcequotas", "resource quota evaluation timed out"},
			summary: "the API server has not caught up with the use of a ResourceQuota",
			fix:     "wait; if it lasts, check the controller manager", commands: []command{inNamespace("get resourcequotas")}, patient: true,
		},
		{
			says: []phrase{"^insufficient quota to match these scopes"}, cause: PodsRefused,
			summary: "the pod's priority class may only be used in a namespace that has a ResourceQuota for it",
			fix:     "use another priorityClassName, or create such a quota in $namespace",
		},
		{
			says: accountNotFound, only: named("default"),
			summary: `ServiceAccount "default" has not yet been created in $namespace`,
			fix:     "wait; if it lasts, check the controller manager", shared: `ServiceAccount "$name"`, patient: true,
		},
		{
			says: accountNotFound, cause: PodsRefused,
			summary:  `the pod needs ServiceAccount "$name", which does not exist`,
			fix:      `create ServiceAccount "$name" in $namespace, or correct the name`,
			commands: []command{inNamespace("create serviceaccount $name")}, shared: `ServiceAccount "$name"`, missing: "ServiceAccount",
		},
		{
			says:    []phrase{`No API token found for service account "{name}"`},
			summary: `ServiceAccount "$name" has no token yet`,
			fix:     "wait; if it lasts, check the controller manager", shared: `ServiceAccount "$name"`, patient: true,
		},
		{
			says: []phrase{`^violates PodSecurity "{level}": {why...}$`}, cause: PodsRefused,
			summary: `the pod breaks the Pod Security level "$level": $why`,
			fix:     "correct the pod's securityContext, or the pod-security labels of $namespace", commands: []command{inCluster("get namespace $namespace --show-labels")},
		},
		{
			says: []phrase{
				"^unable to validate against any security context constraint", "^unable to validate against any pod security policy",
				"^PodSecurityPolicy: unable to admit pod",
			},
			cause:   PodsRefused,
			summary: "no security policy that the pod's ServiceAccount may use admits the pod",
			fix:     "correct the pod's securityContext, or let its ServiceAccount use a policy that fits",
		},
		{
			says: []phrase{
				"^maximum {} usage per {} is {...}$", "^minimum {} usage per {} is {...}$",
				"^[{} {} usage per {} is {...}]$", "^{} max limit to request ratio per {} is {...}$",
			},
			cause:   PodsRefused,
			summary: "the pod's resources are outside a LimitRange: $said",
			fix:     "change the pod's requests and limits, or the LimitRange", commands: []command{inNamespace("describe limitranges")},
		},
		{
			says: []phrase{"^no PriorityClass with name {name} was found"}, cause: PodsRefused,
			summary: `the pod needs PriorityClass "$name", which does not exist`,
			fix:     `create PriorityClass "$name", or correct the name`, commands: []command{inCluster("get priorityclasses")}, shared: `PriorityClass "$name"`,
		},
		{
			says: []phrase{`^pod rejected: RuntimeClass "{name}" not found`}, cause: PodsRefused,
			summary: `the pod needs RuntimeClass "$name", which does not exist`,
			fix:     `create RuntimeClass "$name", or correct the name`, commands: []command{inCluster("get runtimeclasses")}, shared: `RuntimeClass "$name"`,
		},
		{
			says: []phrase{
				"^pod node label selector conflicts with", "^pod node label selector labels conflict with", "^pod tolerations {...} conflict with",
			},
			cause:   PodsRefused,
			summary: "the pod's node selector or tolerations are not allowed in $namespace",
			fix:     "correct them, or the namespace's annotations", commands: []command{inCluster("describe namespace $namespace")},
		},
		{
			says: []phrase{`^Pod "{}" is invalid: {why...}$`}, cause: PodsRefused,
			summary: "the pod is not valid: $why",
			fix:     "correct the template; a LimitRange or a webhook may have added the field",
		},
		{
			says:    []phrase{"because it is being terminated"},
			summary: "$namespace is being deleted",
			fix:     "run the workload in another namespace", commands: []command{inCluster("describe namespace $namespace")},
		},
		{
			says:    []phrase{`failed calling webhook "{name}": failed to call webhook: {} "{}": {why...}$`, `failed calling webhook "{name}": {why...}$`, `failed calling admission webhook "{name}": {why...}$`},
			summary: `webhook "$name" must admit the pod but does not answer: $why`,
			fix:     "bring the webhook's service back, or remove its configuration", commands: listWebhooks, shared: `webhook "$name"`,
		},
		{
			says: webhookDenial, only: speaksOf(waitingWords),
			summary: `webhook "$name" turns the pod away for now: $why`,
			fix:     "wait, or raise the limit that the webhook keeps", shared: `webhook "$name"`, patient: true,
		},
		{
			says: webhookDenial, only: isVerdict, cause: PodsRefused,
			summary: `webhook "$name" refuses the pod: $why`,
			fix:     "change the pod as the webhook asks, or get an exception from its policy", shared: `webhook "$name"`,
		},
		{
			says:    webhookDenial,
			summary: `webhook "$name" turns the pod away, perhaps through a fault of its own: $why`,
			fix:     "read the webhook's log", commands: listWebhooks, shared: `webhook "$name"`,
		},
		{
			says: policyDenial, only: isVerdict, cause: PodsRefused,
			summary:  `ValidatingAdmissionPolicy "$name" refuses the pod: $why`,
			fix:      "change the pod as the policy asks, or get an exception from it",
			commands: describePolicy, shared: `ValidatingAdmissionPolicy "$name"`,
		},
		{
			says:     policyDenial,
			summary:  `ValidatingAdmissionPolicy "$name" turns the pod away, perhaps only for now: $why`,
			fix:      "check the policy's expressions and parameters",
			commands: describePolicy, shared: `ValidatingAdmissionPolicy "$name"`,
		},
		{
			says:    slices.Concat(rateLimits, []phrase{"not yet ready to handle request"}),
			summary: "the API server is too busy to create the pod",
			fix:     "wait; if it lasts, check the API server's load", patient: true,
		},
	},
	otherwise: row{
		summary: "the pod cannot be created: $gist",
		fix:     "see the Job's Events, and check the API server and its admission rules",
	},
}

var (
	listWebhooks   = []command{inCluster("get validatingwebhookconfigurations,mutatingwebhookconfigurations")}
	describePolicy = []command{inCluster("describe validatingadmissionpolicy $name")}
)

// A denial is free text. These words show one that is no verdict on the pod.
var (
	waitingWords = []phrase{
		"quota", "quotas", "resourcequota", "budget", "capacity", "in use", "usage", "insufficient", "not enough", "exhausted",
		"limit reached", "limit exceeded", "limit has been {}", "reached", "too many", "concurrent", "concurrency", "already running",
		"queue", "queued", "retry", "retrying", "retried", "try again", "later", "wait", "waiting", "not yet", "not ready",
		"currently", "right now", "freeze", "frozen", "rate limit", "throttled",
	}
	faultWords = []phrase{
		"failed to", "unable to", "could not", "couldn't", "internal", "unexpected", "panic", "resulted in error", "error occurred",
		"not found", "cache", "synced", "initializing",
	}
)

func speaksOf(words []phrase) func(facts) bool {
	return func(f facts) bool {
		_, found := findAny(words, newPassage(f["why"], nil))
		return found
	}
}

func isVerdict(f facts) bool { return !speaksOf(waitingWords)(f) && !speaksOf(faultWords)(f) }
