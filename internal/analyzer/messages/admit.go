package messages

import "slices"

var (
	exceededQuota = []pattern{"^exceeded quota: {name}, requested: {requested}, used: {used}, limited: {limited}$"}
	describeQuota = []command{inNamespace("describe resourcequota $name")}
	webhookDenial = []pattern{
		`^admission webhook "{name}" denied the request: {why...}$`,
		`^admission webhook "{name}" denied the request {why...}$`,
	}
	policyDenial = []pattern{"^ValidatingAdmissionPolicy '{name}' {...}denied request: {why...}$"}

	accountNotFound = []pattern{
		`^error looking up service account {}: serviceaccount "{name}" not found$`,
		"^service account {}/{name} was not found, retry after the service account is created$",
	}
)

var admitTable = table{
	fallbackCause: PodsDelayed,
	nameCaptures:  []pattern{"quota: {name}", "for: {name};", "for: {name}$", "PriorityClass with name {name} was"},
	prefixes: []pattern{
		"^create Pod {} in StatefulSet {} failed error", "^create Claim {} for Pod {} in StatefulSet {} failed error",
		"^failed to create PVC {}", `^{} "{}" is forbidden`, `^pods is forbidden`,
	},
	rows: []row{
		{
			patterns: exceededQuota, when: neverFits, cause: PodsRefused,
			summary: `one pod asks for $requested, more than all of ResourceQuota "$name" ($limited)`,
			fix:     "lower the pod's resources, or raise the quota", commands: describeQuota,
			dependency: `ResourceQuota "$name"`,
		},
		{
			patterns: exceededQuota, when: allowsNone,
			summary:  `ResourceQuota "$name" allows none of what the pod asks for ($limited)`,
			fix:      "raise the quota, unless it is set to zero to pause the namespace",
			commands: describeQuota, transient: true,
		},
		{
			patterns: exceededQuota,
			summary:  `the pod waits for room in ResourceQuota "$name": it asks for $requested, with $used in use of $limited`,
			fix:      "wait for other pods to end, or raise the quota", commands: describeQuota, transient: true,
		},
		{
			patterns: []pattern{"^failed quota: {name}: must specify {what...}$"}, cause: PodsRefused,
			summary:    `ResourceQuota "$name" requires the pod to set $what`,
			fix:        "set those resources on each container, or give $namespace a LimitRange with defaults",
			commands:   describeQuota,
			dependency: `ResourceQuota "$name"`,
		},
		{
			patterns: []pattern{
				"^status unknown for quota", "^Operation cannot be fulfilled on resourcequotas",
				"resource quota evaluation timed out",
			},
			summary:  "the API server has not caught up with the use of a ResourceQuota",
			fix:      "wait; if it lasts, check the controller manager",
			commands: []command{inNamespace("get resourcequotas")}, transient: true,
		},
		{
			patterns: []pattern{"^insufficient quota to match these scopes"}, cause: PodsRefused,
			summary:    "the pod's priority class may only be used in a namespace that has a ResourceQuota for it",
			fix:        "use another priorityClassName, or create such a quota in $namespace",
			dependency: "$namespace",
		},
		{
			patterns: accountNotFound, when: named("default"),
			summary: `ServiceAccount "default" has not yet been created in $namespace`,
			fix:     "wait; if it lasts, check the controller manager", dependency: `ServiceAccount "$name"`,
			transient: true,
		},
		{
			patterns: accountNotFound, cause: PodsRefused,
			summary:  `the pod needs ServiceAccount "$name", which does not exist`,
			fix:      `create ServiceAccount "$name" in $namespace, or correct the name`,
			commands: []command{inNamespace("create serviceaccount $name")}, dependency: `ServiceAccount "$name"`,
			missing: "ServiceAccount",
		},
		{
			patterns: []pattern{`No API token found for service account "{name}"`},
			summary:  `ServiceAccount "$name" has no token yet`,
			fix:      "wait; if it lasts, check the controller manager", dependency: `ServiceAccount "$name"`,
			transient: true,
		},
		{
			patterns: []pattern{`^violates PodSecurity "{level}": {why...}$`}, cause: PodsRefused,
			summary:    `the pod breaks the Pod Security level "$level": $why`,
			fix:        "correct the pod's securityContext, or the pod-security labels of $namespace",
			commands:   []command{inCluster("get namespace $namespace --show-labels")},
			dependency: "$namespace",
		},
		{
			// The list is empty until the API server has learnt of a new namespace, ServiceAccount or binding.
			patterns: []pattern{
				"^unable to validate against any {...}: []$", "^PodSecurityPolicy: unable to admit pod: []$",
			},
			summary:    "the pod's ServiceAccount may use no security context constraint or pod security policy at all",
			fix:        "grant it the use of one, such as restricted-v2 on OpenShift; a new grant takes a moment",
			dependency: "$namespace",
		},
		{
			patterns: []pattern{
				"^unable to validate against any security context constraint",
				"^unable to validate against any pod security policy",
				"^PodSecurityPolicy: unable to admit pod",
			},
			cause:      PodsRefused,
			summary:    "no security context constraint or policy that the pod's ServiceAccount may use admits the pod",
			fix:        "correct the pod's securityContext, or let its ServiceAccount use a policy that fits",
			dependency: "$namespace",
		},
		{
			patterns: []pattern{
				"^maximum {} usage per {} is {...}$", "^minimum {} usage per {} is {...}$",
				"^[{} {} usage per {} is {...}]$", "^{} max limit to request ratio per {} is {...}$",
			},
			cause:      PodsRefused,
			summary:    "the pod's resources are outside a LimitRange: $matched",
			fix:        "change the pod's requests and limits, or the LimitRange",
			commands:   []command{inNamespace("describe limitranges")},
			dependency: "$namespace",
		},
		{
			patterns: []pattern{"^no PriorityClass with name {name} was found"}, cause: PodsRefused,
			summary:  `the pod needs PriorityClass "$name", which does not exist`,
			fix:      `create PriorityClass "$name", or correct the name`,
			commands: []command{inCluster("get priorityclasses")}, dependency: `PriorityClass "$name"`,
		},
		{
			patterns: []pattern{`^pod rejected: RuntimeClass "{name}" not found`}, cause: PodsRefused,
			summary:  `the pod needs RuntimeClass "$name", which does not exist`,
			fix:      `create RuntimeClass "$name", or correct the name`,
			commands: []command{inCluster("get runtimeclasses")}, dependency: `RuntimeClass "$name"`,
		},
		{
			patterns: []pattern{
				"^pod node label selector conflicts with", "^pod node label selector labels conflict with",
				"^pod tolerations {...} conflict with",
			},
			cause:      PodsRefused,
			summary:    "the pod's node selector or tolerations are not allowed in $namespace",
			fix:        "correct them, or the namespace's annotations",
			commands:   []command{inCluster("describe namespace $namespace")},
			dependency: "$namespace",
		},
		{
			patterns: []pattern{`^{} "{}" is invalid: {...}labels: Invalid value: "{value}": must be no more than 63 {}`},
			cause:    PodsRefused,
			summary:  `the label value "$value" has more than 63 characters`,
			fix: "give the workload a shorter name, or shorten the label; " +
				"a StatefulSet or a CronJob may use 52 characters",
		},
		{
			patterns: []pattern{"^pods with {name} priorityClass is not permitted in {} namespace$"},
			cause:    PodsRefused,
			summary:  `PriorityClass "$name" may not be used in $namespace`,
			fix:      "use another priorityClassName, or run the workload in kube-system", dependency: "$namespace",
		},
		{
			patterns: []pattern{`^Pod "{}" is invalid: {why...}$`}, cause: PodsRefused,
			summary: "the pod is not valid: $why",
			fix:     "correct the template; a LimitRange or a webhook may have added the field",
		},
		{
			patterns: []pattern{"because it is being terminated"},
			summary:  "$namespace is being deleted",
			fix:      "run the workload in another namespace",
			commands: []command{inCluster("describe namespace $namespace")},
		},
		{
			patterns: []pattern{
				`failed calling webhook "{name}": failed to call webhook: {} "{}": {why...}$`,
				`failed calling webhook "{name}": {why...}$`, `failed calling admission webhook "{name}": {why...}$`,
			},
			summary: `webhook "$name" must admit the pod but does not answer: $why`,
			fix:     "bring the webhook's service back, or remove its configuration", commands: listWebhooks,
			dependency: `webhook "$name"`,
		},
		{
			patterns: webhookDenial, when: mentions(waitingWords),
			summary: `webhook "$name" turns the pod away for now: $why`,
			fix:     "wait, or raise the limit that the webhook keeps", dependency: `webhook "$name"`, transient: true,
		},
		{
			patterns: webhookDenial, when: isViolation, cause: PodsRefused,
			summary:    `webhook "$name" refuses the pod: $why`,
			fix:        "change the pod as the webhook asks, or get an exception from its policy",
			dependency: `webhook "$name"`,
		},
		{
			patterns: webhookDenial,
			summary:  `webhook "$name" turns the pod away, perhaps through a fault of its own: $why`,
			fix:      "do as the webhook says, or read its log", commands: listWebhooks, dependency: `webhook "$name"`,
		},
		{
			patterns: policyDenial, when: isViolation, cause: PodsRefused,
			summary:  `ValidatingAdmissionPolicy "$name" refuses the pod: $why`,
			fix:      "change the pod as the policy asks, or get an exception from it",
			commands: describePolicy, dependency: `ValidatingAdmissionPolicy "$name"`,
		},
		{
			patterns: policyDenial,
			summary:  `ValidatingAdmissionPolicy "$name" turns the pod away, perhaps only for now: $why`,
			fix:      "check the policy's expressions and parameters",
			commands: describePolicy, dependency: `ValidatingAdmissionPolicy "$name"`,
		},
		{
			patterns: slices.Concat(rateLimits, []pattern{"not yet ready to handle request"}),
			summary:  "the API server is too busy to create the pod",
			fix:      "wait; if it lasts, check the API server's load", transient: true,
		},
	},
	fallback: row{
		summary: "the pod cannot be created: $excerpt",
		fix:     "see the workload's Events, and check the API server and its admission rules",
	},
}

var (
	listWebhooks   = []command{inCluster("get validatingwebhookconfigurations,mutatingwebhookconfigurations")}
	describePolicy = []command{inCluster("describe validatingadmissionpolicy $name")}
)
