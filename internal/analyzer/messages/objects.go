package messages

import (
	"slices"
	"strings"

	"github.com/unstick/unstick/internal/finding"
)

// What volumes and environment variables have in common: both read Secrets and ConfigMaps.

var (
	secretNotFound    = []pattern{`^secret "{name}" not found$`, `^secrets "{name}" not found$`}
	configMapNotFound = []pattern{`^configmap "{name}" not found$`, `^configmaps "{name}" not found$`}
)

// missingObject is the row for a Secret or ConfigMap that a container or a volume needs.
func missingObject(kind, neededBy string, cause finding.Cause, patterns []pattern) row {
	object := kind + ` "$name"`
	return row{
		patterns: patterns, cause: cause,
		summary:  neededBy + " needs " + object + ", which does not exist",
		fix:      "create " + object + " in $namespace, or correct the name",
		commands: []command{inNamespace("get " + strings.ToLower(kind) + "s")}, dependency: object, missing: kind,
		everyNode: true,
	}
}

// missingKey is the row for a key of a Secret or ConfigMap that an environment variable needs.
func missingKey(kind string) row {
	object := kind + ` "$name"`
	return row{
		patterns: []pattern{pattern("^couldn't find key {key} in " + kind + " {namespace}/{name}$")}, cause: ContainerConfig,
		summary:  `$container needs key "$key", which ` + object + " does not have",
		fix:      `add key "$key" to ` + object + " in $namespace, or correct the key",
		commands: []command{inNamespace("describe " + strings.ToLower(kind) + " $name")}, dependency: object, missing: kind,
		everyNode: true,
	}
}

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
	return func(c captures) bool { return slices.Contains(names, c["name"]) }
}
