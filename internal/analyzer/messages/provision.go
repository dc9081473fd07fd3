package messages

var listStorageClasses = []command{inCluster("get storageclasses")}

var provisionTable = table{
	fallbackCause: Unschedulable,
	prefixes:      []pattern{`^failed to provision volume with StorageClass "{class}"`},
	rows: []row{
		{
			patterns: []pattern{`storageclass.storage.k8s.io "{class}" not found`},
			summary:  `the claim needs StorageClass "$class", which does not exist`,
			fix:      `create StorageClass "$class", or create the claim again with another storageClassName`,
			commands: listStorageClasses, dependency: `StorageClass "$class"`, notFound: true,
		},
		{
			patterns: []pattern{"no persistent volumes available for this claim and no storage class is set"},
			summary:  "the claim names no StorageClass, and no PersistentVolume fits it",
			fix:      "set storageClassName, mark a StorageClass as the default, or create a PersistentVolume",
			commands: listStorageClasses, notFound: true,
		},
		{
			patterns: []pattern{`external provisioner "{driver}"`, "external provisioner '{driver}'"},
			summary:  "$driver has not provisioned the claim's volume",
			fix:      "check that a provisioner of exactly this name is running, and read its log",
			commands: listStorageClasses, dependency: "$driver", generic: true,
		},
		{
			patterns: []pattern{"waiting for first consumer", "waiting for pod {} to be scheduled"},
			summary:  "the claim waits for a pod that uses it to be scheduled",
			fix:      "see why that pod has no node", transient: true, generic: true,
		},
		{
			patterns: []pattern{
				"code = ResourceExhausted", "not enough space", "insufficient capacity", "no space left on device",
				"quota exceeded",
			},
			summary: "the storage has no room for the claim's volume: $excerpt",
			fix:     "add capacity or quota to the storage, or ask for less", dependency: `StorageClass "$class"`,
		},
		{
			patterns: []pattern{
				"Volume capabilities {...}not supported", "invalid AccessModes", "access mode {...}not supported",
				"Only support ReadWriteOnce",
			},
			summary: "the storage does not offer what the claim asks for: $excerpt",
			fix:     "change the claim's accessModes or volumeMode, or use another StorageClass",
		},
	},
	fallback: row{
		summary:    "the claim's volume cannot be provisioned or bound: $excerpt",
		fix:        "read the provisioner's log, and check the parameters of the StorageClass",
		dependency: `StorageClass "$class"`,
	},
}

var scaleUpTable = table{
	fallbackCause: Unschedulable,
	rows: []row{
		{
			patterns: []pattern{`label "{label}" does not have known values`},
			summary:  `Karpenter adds no node, as a NodePool does not offer the label "$label"`,
			fix:      "add the label to the requirements or the template of a NodePool, or drop it from the pod's selector",
			commands: listNodePools,
		},
		{
			patterns: []pattern{"exceed limits for nodepool", "exceed limits for provisioner"},
			summary:  "Karpenter adds no node, as a NodePool has reached its limits",
			fix:      "raise the limits of the NodePool", commands: listNodePools,
		},
		{
			patterns: []pattern{"^Failed to schedule pod, {why...}$", "^Could not schedule pod, {why...}$"},
			summary:  "Karpenter adds no node: $excerpt",
			fix:      "compare the pod's requests, selector and tolerations with each NodePool",
			commands: listNodePools,
		},
		{
			patterns: []pattern{
				"max node group size reached", "max cluster {...} limit reached", "max total nodes in cluster reached",
			},
			summary: "the autoscaler adds no node, as it has reached a maximum: $excerpt",
			fix:     "raise the maximum of the node group or the cluster",
		},
		{
			patterns: []pattern{"in backoff after failed scale-up", "scale up {...}failed", "scale-up {...}failed"},
			summary:  "the autoscaler's scale-up has failed: $excerpt",
			fix:      "check the cloud's quota and capacity for the node group, and read the autoscaler's log",
		},
	},
	fallback: row{
		summary: "the autoscaler adds no node: $excerpt",
		fix:     "compare the pod's requests, selector and tolerations with each node group",
	},
}

var listNodePools = []command{inCluster("get nodepools")}
