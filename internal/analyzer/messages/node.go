package messages

// Faults of the node, which show at several stages.

var nodeFullRow = row{
	patterns: nodeFull,
	summary:  "$node has run out of space: $matched",
	fix:      "free disk space or inodes on $node, or replace it",
	commands: describeNode, dependency: "$node",
}

var nodeExhaustedRow = row{
	patterns: nodeExhausted,
	summary:  "$node is overloaded or its disk is failing: $matched",
	fix:      "check the memory, processes, open files and disk of $node",
	commands: describeNode, dependency: "$node",
}

var runtimeDownRow = row{
	patterns: []pattern{
		"dial unix", "cannot connect to the Docker daemon", "ttrpc: closed", "error reading from server: EOF",
	},
	summary:  "the container runtime of $node does not answer",
	fix:      "check the container runtime's service and log on $node",
	commands: describeNode, dependency: "$node",
}

var nameReservedRow = row{
	patterns: []pattern{
		"failed to reserve {} name", "name is reserved", "is reserved for", "is already in use by",
		"kubelet may be retrying requests",
	},
	summary:  "the container runtime of $node is still busy with an earlier attempt",
	fix:      "wait; if it lasts, check the disk load of $node, or restart its container runtime",
	commands: describeNode, dependency: "$node", transient: true,
}

var corruptImageStoreRow = row{
	patterns: []pattern{
		"content digest {}: not found", "snapshot {} does not exist", "snapshot {}: not found",
		`snapshot "{}": already exists`, "failed to prepare extraction snapshot",
		"failed to get reader from content store", "layer not known", "image not known", `lease "{}": not found`,
		"lease does not exist", "no such image", "failed to get image from containerd",
	},
	summary:  "the image store of $node has lost a part of $image",
	fix:      "wait for the next pull; if it lasts, remove the image from $node with crictl rmi",
	commands: describeNode, dependency: "$node",
}

var deviceInjectionRow = row{
	patterns: []pattern{
		"unresolvable CDI devices", "CDI device injection failed", "nvidia-container-cli",
		"endpoint not found in cache for a registered resource",
	},
	summary: "$node cannot give $container its devices: $excerpt",
	fix: "check the device's driver and plugin on $node; " +
		"if they are well, delete the pod so that it is given devices afresh",
	commands: podsOfNode, dependency: "$node",
}
