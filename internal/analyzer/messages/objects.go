package messages

import "slices"

// What volumes and environment variables have in common: both read Secrets and ConfigMaps.

var (
	secretNotFound    = []pattern{`^secret "{name}" not found$`, `^secrets "{name}" not found$`}
	configMapNotFound = []pattern{`^configmap "{name}" not found$`, `^configmaps "{name}" not found$`}
)

var staleCacheRow = row{
	patterns: staleCaches,
	summary:  "the kubelet of $node has not yet loaded a Secret or ConfigMap of the pod, which may well exist",
	fix:      "wait; if it lasts, check the kubelet's connection to the API server",
	commands: describeNode, dependency: "$node", transient: true,
}

var nodeAuthorizerRow = row{
	patterns: []pattern{"no relationship found between node", "no path found to object"},
	summary:  "the API server does not yet let $node read the pod's objects",
	fix:      "wait; if it lasts, check the API server's load and the node's identity",
	commands: describeNode, dependency: "$node", transient: true,
}

// named accepts a row only for objects of these names.
func named(names ...string) func(captures) bool {
	return func(f captures) bool { return slices.Contains(names, f["name"]) }
}
