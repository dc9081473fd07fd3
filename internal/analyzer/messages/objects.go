package messages

import "slices"

// What volumes and environment variables have in common: both read Secrets and ConfigMaps.

var (
	secretNotFound    = []phrase{`^secret "{name}" not found$`, `^secrets "{name}" not found$`}
	configMapNotFound = []phrase{`^configmap "{name}" not found$`, `^configmaps "{name}" not found$`}
)

var staleCacheRow = row{
	says:     staleCaches,
	summary:  "the kubelet of $node has not yet loaded a Secret or ConfigMap of the pod, which may well exist",
	fix:      "wait; if it lasts, check the kubelet's connection to the API server",
	commands: describeNode, shared: "$node", patient: true,
}

var nodeAuthorizerRow = row{
	says:     []phrase{"no relationship found between node", "no path found to object"},
	summary:  "the API server does not yet let $node read the pod's objects",
	fix:      "wait; if it lasts, check the API server's load and the node's identity",
	commands: describeNode, shared: "$node", patient: true,
}

// named accepts a row only for objects of these names.
func named(names ...string) func(facts) bool {
	return func(f facts) bool { return slices.Contains(names, f["name"]) }
}
