package messages

import (
	"slices"
	"strings"
)

var (
	listAttachments = []command{inCluster("get volumeattachments")}
	describeClaim   = []command{inNamespace("describe pvc $name")}
)

var mountTable = table{
	fallbackCause: VolumeFailing,
	onNode:        true,
	nameCaptures: []pattern{
		"secret key: {name}", "config key: {name}", "the secret {name} in the namespace",
		"in the namespace {name} with error",
	},
	prefixes: []pattern{
		`^{} failed for volume "{volume}"`,
		`^{} initialization failed for volume "{volume}"`,
		`^{} check failed for volume "{volume}"`,
		`^Multi-Attach error for volume "{volume}"`,
		`^Waiting for detach for volume "{volume}"`,
		`^(UniqueName: "{}") pod "{}" (UID: "{}")`,
		`^(spec.Name: "{volume}") pod "{}" (UID: "{}") with`,
		`^Unable to attach or mount volumes`,
		`^unmounted volumes=[{unmounted...}], unattached volumes=[{...}]`,
		`^failed to process volumes=[{...}]`,
		`^Unable to mount volumes for pod "{}"`,
	},
	derive: deriveVolume,
	// A projected volume reports each of its sources.
	parts: func(msg normalized) []normalized {
		if list, ok := msg.aggregated(); ok {
			return list.split(", ", always)
		}
		return []normalized{msg}
	},
	rows: slices.Concat(
		kubeletVolumeRows, attachRows, cloudDiskRows, secretStoreRows, bucketRows, shareRows, blockRows, volumeFaultRows,
	),
	fallback: row{
		summary:  "$volume cannot be mounted: $excerpt",
		fix:      "read the log of the storage driver on $node",
		commands: describePod, dependency: "$driver",
	},
}

func deriveVolume(msg normalized, known captures) {
	if one := known["unmounted"]; one != "" && !strings.Contains(one, " ") {
		known["volume"] = one
	}
	// The kubelet stages a CSI volume in a directory that is named after the driver.
	if _, rest, ok := strings.Cut(msg.text, "/plugins/kubernetes.io/csi/"); ok {
		if driver, _, _ := strings.Cut(rest, "/"); strings.Contains(driver, ".") && !strings.Contains(driver, " ") {
			known["driver"] = driver
		}
	}
}

var claimNotFoundAtMount = []pattern{
	`^error processing PVC {...}: failed to fetch PVC {...} persistentvolumeclaims "{name}" not found$`,
}

// The kubelet's own volume plugins. Their errors are matched whole,
// as a driver may use the same words about an object elsewhere.
var kubeletVolumeRows = []row{
	staleCacheRow,
	nodeAuthorizerRow,
	{
		patterns: configMapNotFound, when: named("kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert"),
		summary:  `$volume needs ConfigMap "$name", which the control plane has not yet published in $namespace`,
		fix:      "wait; if it lasts, check the controller that copies it to every namespace",
		commands: []command{inNamespace("get configmap $name")}, dependency: `ConfigMap "$name"`, transient: true,
	},
	missingObject("Secret", "$volume", VolumeSourceMissing, secretNotFound),
	missingObject("ConfigMap", "$volume", VolumeSourceMissing, configMapNotFound),
	{
		patterns: []pattern{"^references non-existent secret key: {key}$"}, cause: VolumeSourceMissing,
		summary: `$volume needs key "$key", which its Secret does not have`,
		fix:     `add key "$key" to the Secret, or correct the volume's items`, commands: describePod,
		everyNode: true,
	},
	{
		patterns: []pattern{
			"^configmap references non-existent config key: {key}$", "^references non-existent config key: {key}$",
		},
		cause:   VolumeSourceMissing,
		summary: `$volume needs key "$key", which its ConfigMap does not have`,
		fix:     `add key "$key" to the ConfigMap, or correct the volume's items`, commands: describePod,
		everyNode: true,
	},
	{
		patterns: []pattern{"^references non-existent secret key$", "^references non-existent config key$"},
		cause:    VolumeSourceMissing,
		summary:  "$volume needs a key that its Secret or ConfigMap does not have",
		fix:      "add the key, or correct the volume's items", commands: describePod,
		everyNode: true,
	},
	{
		// A PersistentVolume's Secret may be in any namespace, so it is not given as missing from the pod's.
		patterns: []pattern{
			`failed to find the secret {name} in the namespace {namespace} with error: secrets "{}" not found$`,
		},
		cause:    VolumeSourceMissing,
		summary:  `the driver of $volume needs Secret "$name" in $namespace, which does not exist`,
		fix:      `create Secret "$name" in $namespace, or correct the volume's reference to it`,
		commands: []command{inNamespace("get secrets")}, dependency: `Secret "$name"`,
		everyNode: true,
	},
	{
		patterns: []pattern{`failed to fetch token: {...}serviceaccounts "{name}" not found`},
		summary:  `$volume needs a token of ServiceAccount "$name", which has gone since the pod was created`,
		fix:      `create ServiceAccount "$name" in $namespace`,
		commands: []command{inNamespace("get serviceaccounts")}, dependency: `ServiceAccount "$name"`,
		missing:   "ServiceAccount",
		everyNode: true,
	},
	{
		patterns: []pattern{"failed to fetch token: {why...}$"},
		summary:  "the kubelet cannot get a ServiceAccount token for $volume: $why",
		fix:      "check the connection from $node to the API server, and the token's audience", commands: describePod,
		dependency: "$node",
	},
	{
		patterns: []pattern{"ClusterTrustBundle", "ClusterTrustBundles", "credential bundle is not issued yet"},
		summary:  "$volume waits for a certificate or a trust bundle: $excerpt",
		fix:      "check the signer that the projected volume names", commands: describePod,
	},
	{
		// The claim of an ephemeral volume is named after its pod, and a controller creates it.
		patterns: claimNotFoundAtMount,
		when:     func(c captures) bool { return c["pod"] != "" && strings.HasPrefix(c["name"], c["pod"]+"-") },
		summary:  `PersistentVolumeClaim "$name" does not exist, but may be that of an ephemeral volume`,
		fix:      "wait for the ephemeral volume controller, or else create the claim",
		commands: describePod, transient: true,
	},
	claimMissingRow(claimNotFoundAtMount...),
	claimDeletedRow("error processing PVC {}/{name}: PVC is being deleted"),
	{
		patterns: []pattern{"error processing PVC {}/{name}: PVC is not bound", "PVC {}/{name} has non-bound phase"},
		summary:  `PersistentVolumeClaim "$name" is not bound to a volume`,
		fix:      "see the claim's Events for what its provisioner waits for", commands: describeClaim,
		dependency: `PersistentVolumeClaim "$name"`, transient: true,
	},
	{
		patterns:  []pattern{"^volume {name} has volumeMode {mode}, but is specified in {field}$"},
		cause:     VolumeRefused,
		summary:   `volume "$name" has volumeMode $mode, but the pod lists it under $field`,
		fix:       "list a Block volume under volumeDevices and a Filesystem volume under volumeMounts",
		commands:  describePod,
		everyNode: true,
	},
	{
		// A DaemonSet makes sockets and device files, some time after its node has joined.
		patterns: []pattern{
			"^hostPath type check failed: {path...} is not a {kind} file$",
			"^hostPath type check failed: {path...} is not a {kind} device$",
		},
		summary: `$volume needs the $kind file "$path", which $node does not have yet`,
		fix:     "check the agent or driver that creates it on $node", commands: podsOfNode, dependency: "$node",
		transient: true,
	},
	{
		patterns: []pattern{"^hostPath type check failed: {path...} is not a {kind}$"},
		when:     func(c captures) bool { return c["kind"] == "directory" || c["kind"] == "file" },
		cause:    VolumeRefused,
		summary:  `$volume needs the $kind "$path", which $node does not have`,
		fix:      `create the $kind "$path" on $node, or correct the hostPath's path or type`,
		commands: describePod, dependency: "$node",
	},
	{
		patterns: []pattern{`^path "{path}" does not exist`},
		summary:  `local $volume needs the path "$path", which $node does not have`,
		fix:      "mount the disk at that path on $node, or correct the PersistentVolume", commands: describeNode,
		dependency: "$node",
	},
	{
		patterns: []pattern{"no matching NodeSelectorTerms"},
		summary:  "$volume cannot be used from $node",
		fix:      "leave the choice of node to the scheduler, or correct the PersistentVolume's nodeAffinity",
		commands: describeNode,
	},
	{
		patterns: []pattern{"^mkdir {path}: {why...}$"},
		summary:  `the kubelet cannot create "$path" for $volume: $why`,
		fix:      "use a writable path, or check the file system of $node", commands: describeNode, dependency: "$node",
	},
	{
		patterns: []pattern{"no volume plugin matched", "failed to get Plugin from volumeSpec"},
		summary:  "the kubelet of $node has no plugin for the type of $volume",
		fix:      "move the volume to a CSI driver, or turn on the feature that it needs", commands: describePod,
	},
	{
		patterns: []pattern{"conflicting SELinux labels", "SELinux label conflict"},
		summary:  "$volume is mounted on $node with another pod's SELinux label",
		fix:      "give the pods that share it one label, or set seLinuxChangePolicy to Recursive",
		commands: podsOfNode,
	},
}

var attachRows = []row{
	{
		patterns: []pattern{
			"driver name {driver} not found in the list of registered CSI drivers", "does not contain driver {driver}",
		},
		summary:  "$volume needs $driver, which is not running on $node",
		fix:      "wait if the node is new; else check that the driver's DaemonSet has a ready pod there",
		commands: []command{inCluster("get csinode $node -o yaml")}, dependency: "$driver", transient: true,
	},
	{
		patterns:   []pattern{`volume mode "{mode}" not supported by driver {driver} (only supports [{...}])$`},
		cause:      VolumeRefused,
		summary:    "$driver does not support the $mode use of $volume",
		fix:        "use the driver in a way that its volumeLifecycleModes list",
		commands:   []command{inCluster("get csidriver $driver -o yaml")},
		everyNode:  true,
		dependency: "$driver",
	},
	{
		patterns: []pattern{"volume attachment is being deleted"},
		summary:  "an earlier VolumeAttachment of $volume is still being deleted",
		fix:      "see its detachError and its finalizer, and read the log of the driver's attacher",
		commands: listAttachments, transient: true,
	},
	{
		// The object is absent while the driver is being installed or upgraded.
		patterns: []pattern{"not supported by driver {driver} (no CSIDriver object)"},
		summary:  "$volume needs $driver, which has no CSIDriver object",
		fix:      "install the driver, or wait for its installation to end",
		commands: []command{inCluster("get csidrivers")}, dependency: "$driver",
	},
	{
		patterns: []pattern{"already used by pod(s) {holder...}$", "already used by {holder...}$"},
		summary:  "$volume is attached to another node, in use by $holder",
		fix:      "wait for that pod to end, run both on one node, or use a ReadWriteMany volume",
		commands: listAttachments, transient: true,
	},
	{
		patterns: []pattern{
			"already exclusively attached to one node", "VolumeInUse", "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE",
			"is already being used by",
			"already attached to", "is still being used", "is currently attached to different node",
		},
		summary: "$volume is still attached to another node",
		fix:     "wait; the detach from a lost node can take six minutes", commands: listAttachments, transient: true,
	},
	{
		patterns: []pattern{
			"operation with the given {...} already exists", "operation for {...} is already in progress",
			"operation already exists", "is already in progress", "due to backoff condition",
		},
		summary: "$driver is still busy with an earlier attempt on $volume",
		fix:     "wait; if it lasts, restart the driver's pod on $node", commands: podsOfNode, dependency: "$driver",
		transient: true,
	},
	{
		patterns: []pattern{
			"AttachmentLimitExceeded", "maximum number of data disks", "maximum_persistent_disks",
			"attachment limit exceeded",
		},
		summary: "$node has no free slot for $volume",
		fix:     "move pods with volumes off $node, or lower the limit that the driver reports", commands: describeNode,
		dependency: "$node",
	},
	{
		patterns: []pattern{"timed out waiting for external-attacher of {driver} CSI driver"},
		summary:  "the controller of $driver has not attached $volume",
		fix:      "check that the driver's controller runs, and read its attacher's log", commands: listAttachments,
		dependency: "$driver",
	},
}

// What is left once no driver has said anything in particular.
var volumeFaultRows = []row{
	{
		patterns: []pattern{
			"^timed out waiting for the condition$", "^timeout expired waiting for volumes to",
			"^context deadline exceeded$", "^context canceled$",
		},
		summary: "the kubelet has waited in vain for $volume",
		fix:     "look for another Event about the volume", commands: describePod, generic: true,
	},
	{
		patterns: []pattern{"dial unix"},
		summary:  "$driver does not answer on $node",
		fix:      "check the driver's pod on $node", commands: podsOfNode, dependency: "$node",
	},
	{
		patterns: rateLimits,
		summary:  "the storage API is limiting requests for $volume",
		fix:      "wait; if it lasts, raise the account's API quota", dependency: "$driver", transient: true,
	},
	{
		patterns: networkErrors,
		summary:  "the storage behind $volume cannot be reached from $node: $matched",
		fix:      "check the storage server, its DNS name and the firewall between the two", commands: describePod,
		dependency: "$driver",
	},
	{
		patterns: timeouts,
		summary:  "$driver did not mount or attach $volume in time",
		fix:      "read the driver's log on $node, and check the firewall before the storage", commands: podsOfNode,
		dependency: "$driver",
	},
	nodeFullRow,
}

func claimMissingRow(patterns ...pattern) row {
	return row{
		patterns: patterns, cause: ClaimMissing,
		summary:  `the pod needs PersistentVolumeClaim "$name", which does not exist`,
		fix:      `create PersistentVolumeClaim "$name" in $namespace, or correct the name`,
		commands: []command{inNamespace("get pvc")}, dependency: `PersistentVolumeClaim "$name"`,
		missing:   "PersistentVolumeClaim",
		everyNode: true,
	}
}

func claimDeletedRow(patterns ...pattern) row {
	return row{
		patterns: patterns,
		summary:  `PersistentVolumeClaim "$name" is being deleted`,
		fix:      "end the pods that still use the claim, so that it can go and be created again",
		commands: describeClaim, dependency: `PersistentVolumeClaim "$name"`,
	}
}
