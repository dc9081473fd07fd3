package messages

var scheduleTable = table{
	fallbackCause: Unschedulable,
	prefixes: []pattern{
		"^0/{nodes} nodes are available", "^0/{nodes} nodes are unavailable", "^all nodes are unavailable",
		`^running {} plugin "{}"`, `^running "{}" filter plugin for pod "{}"`,
	},
	parts: func(msg normalized) []normalized { return []normalized{withoutPreemption(msg)} },
	rows: []row{
		{
			patterns: []pattern{`waiting for ephemeral volume controller to create the persistentvolumeclaim "{name}"`},
			summary:  `PersistentVolumeClaim "$name" of an ephemeral volume has not been created yet`,
			fix:      "wait; if it lasts, see the pod's Events, as a quota may refuse the claim", commands: describePod,
			transient: true,
		},
		claimDeletedRow(`persistentvolumeclaim "{name}" is being deleted`),
		// Some versions put a count of nodes before it, and some a second "not found" after it.
		claimMissingRow(`^persistentvolumeclaim "{name}" not found`, `^{} persistentvolumeclaim "{name}" not found`),
		{
			patterns: []pattern{`persistentvolumeclaim "{name}" bound to non-existent persistentvolume`},
			summary:  `PersistentVolumeClaim "$name" has lost its volume`,
			fix:      "restore the PersistentVolume, or create the claim afresh",
			commands: describeClaim, dependency: `PersistentVolumeClaim "$name"`,
		},
		{
			patterns: []pattern{
				"pod has unbound immediate PersistentVolumeClaims", "pod has unbound PersistentVolumeClaims",
				"PersistentVolumeClaim is not bound",
			},
			summary:  "a PersistentVolumeClaim of the pod is not bound to a volume",
			fix:      "see the claim's Events, and check that its StorageClass exists",
			commands: []command{inNamespace("describe pvc")}, transient: true,
		},
		{
			patterns: []pattern{"binding volumes: {why...}$"},
			summary:  "a volume of the pod has not been provisioned: $why",
			fix:      "see the claim's Events, and the provisioner's log",
			commands: []command{inNamespace("describe pvc")}, transient: true,
		},
		{
			patterns: []pattern{"no nodes available to schedule pods", "^0 nodes are available"},
			summary:  "the cluster has no nodes",
			fix:      "wait for the autoscaler, or add a node", commands: listNodes, transient: true,
		},
		{
			patterns: []pattern{"non-empty scheduling gates", "waiting for scheduling gates"},
			summary:  "the pod is held by a scheduling gate",
			fix:      "wait for the controller that set the gate", commands: describePod, transient: true,
		},
		{
			patterns: []pattern{
				"queue resource quota insufficient", "queue {} is overused", "queue {} capability", // Volcano
				"is queued and waiting for allocation", "does not have enough quota", "exceeded its quota", // YuniKorn
				"ElasticQuota", "Insufficient quotas", // scheduler-plugins, Koordinator
			},
			summary: "the pod waits in its scheduler's queue",
			fix:     "wait for other work to end, or raise the queue's share", commands: describePod, transient: true,
		},
		{
			patterns: []pattern{
				"tasks in gang unschedulable", "pod group is not ready", "can possibly be assigned to",
				"can possibly be assgined to", // Older Volcano spells it so.
				"cannot find enough sibling pods", "PodGroup", "rejection in Unreserve", "waiting at permit",
				`rejected due to timeout after waiting {} at plugin`,
				"gang member", "gang scheduling", "Gang {} is not ready",
			},
			summary: "the pod waits until its whole group can be placed",
			fix:     "wait for room, and check that the group has its minimum of members", commands: describePod,
			transient: true,
		},
		{
			patterns:   []pattern{"device class {name} does not exist"},
			summary:    `the pod's ResourceClaim needs DeviceClass "$name", which does not exist`,
			fix:        "install the device's driver, or correct deviceClassName",
			commands:   []command{inCluster("get deviceclasses")},
			dependency: `DeviceClass "$name"`,
		},
		{
			patterns: []pattern{
				"ResourceClaim not created yet", "waiting for dynamic resource controller",
				"waiting for resource driver",
				"could not find ResourceClaim", `resourceclaim "{}"`, `resourceclaim.resource.k8s.io "{}"`,
			},
			summary:  "the pod waits for a ResourceClaim: $excerpt",
			fix:      "check that the claim or its template exists, and that the device's driver runs",
			commands: listResourceClaims, transient: true,
		},
	},
	fallback: row{
		summary:   "the pod cannot be scheduled: $excerpt",
		fix:       "compare the pod's requests and constraints with the nodes",
		commands:  describePod,
		ambiguous: true,
	},
	refine: summariseNodes,
}

var (
	listNodes          = []command{inCluster("get nodes --show-labels")}
	listResourceClaims = []command{inNamespace("get resourceclaims")}
)

// withoutPreemption drops what the scheduler tried after no node had fitted.
func withoutPreemption(msg normalized) normalized {
	return msg.before(" no new claims to deallocate", " still not schedulable", " preemption:")
}

// nodeReasons are the scheduler's reasons against single nodes. Each summary is followed by "on 3 nodes".
var nodeReasons = []row{
	{
		patterns: []pattern{"Insufficient pods", "Too many pods", "node(s) pod number exceeded"},
		summary:  "no room for more pods", fix: "wait for room, or add nodes", transient: true,
	},
	{
		patterns: []pattern{"Insufficient {resource}"},
		summary:  "too little free $resource", fix: "wait for room, add nodes, or lower the pod's requests",
		commands: []command{inCluster("describe nodes")}, transient: true,
	},
	{
		patterns: []pattern{"taint {node.kubernetes.io/disk-pressure: }", "had disk pressure"},
		summary:  "too little disk space (ephemeral-storage)",
		fix:      "free disk space on those nodes, or enlarge their disks",
		commands: []command{inCluster("describe nodes")}, transient: true,
	},
	{
		patterns: taints, when: transientTaint,
		summary: "the temporary taint $taint", fix: "wait for the nodes to become ready", commands: listNodes,
		transient: true, nodeMayCome: true,
	},
	{
		patterns: taints,
		summary:  "the untolerated taint $taint", fix: "add a toleration if the pod belongs on the tainted nodes",
	},
	{
		// Newer schedulers name no taint, so a node that is not ready looks like one that is reserved.
		patterns:  []pattern{"untolerated taint", "taints that the pod didn't tolerate", "PodToleratesNodeTaints"},
		summary:   "an untolerated taint",
		fix:       "see the nodes' taints: wait if they are not ready, or add a toleration if the pod belongs there",
		commands:  []command{inCluster("get nodes -o custom-columns=NAME:.metadata.name,TAINTS:.spec.taints")},
		ambiguous: true, unnamedTaints: true,
	},
	{
		patterns: []pattern{"were unschedulable", "were not ready", "had memory pressure"},
		summary:  "a cordon or a fault", fix: "wait for the nodes to return, or uncordon them", commands: listNodes,
		transient: true, nodeMayCome: true,
	},
	{
		patterns: []pattern{
			"volume node affinity conflict", "didn't match PersistentVolume's node affinity",
			"no available volume zone",
		},
		summary: "no access to the pod's volume", fix: "add a node in the zone of the pod's volume",
		commands: []command{inNamespace("get pvc")},
	},
	{
		patterns: []pattern{
			"didn't match Pod's node affinity/selector", "didn't match Pod's node affinity",
			"didn't match node selector", "MatchNodeSelector",
		},
		summary:  "no match for the pod's node selector or affinity",
		fix:      "correct the nodeSelector or affinity, or add a node with those labels",
		commands: listNodes,
	},
	{
		patterns: []pattern{"didn't satisfy plugin(s) [{plugins...}]"},
		summary:  "a refusal by $plugins", fix: "check the node that the pod or its volume is tied to",
	},
	{
		patterns: []pattern{"anti-affinity rules", "pod affinity/anti-affinity"},
		summary:  "a clash with pod anti-affinity", fix: "add nodes, or make the anti-affinity preferred",
		transient: true,
	},
	{
		patterns: []pattern{"didn't match pod affinity rules"},
		summary:  "none of the pods that it must run beside", fix: "start those pods, or correct the podAffinity",
	},
	{
		patterns: []pattern{"topology spread constraints (missing required label)"},
		summary:  "no label for the pod's topology spread", fix: "label the nodes, or correct the topologyKey",
		commands: listNodes,
	},
	{
		patterns: []pattern{"topology spread constraints"},
		summary:  "a breach of the pod's topology spread",
		fix:      "add nodes where there are fewest, or use ScheduleAnyway", transient: true,
	},
	{
		patterns: []pattern{"didn't have free ports", "PodFitsHostPorts"},
		summary:  "the pod's host port in use", fix: "drop the hostPort, or add nodes", transient: true,
	},
	{
		patterns: []pattern{"didn't find available persistent volumes to bind", "did not have enough free storage"},
		summary:  "no storage for the pod's claim", fix: "add a PersistentVolume or storage that fits the claim",
		commands: []command{inNamespace("get pvc")},
	},
	{
		patterns: []pattern{"exceed max volume count"},
		summary:  "no free slot for a volume", fix: "wait for room, or add nodes", transient: true,
	},
	{
		patterns: []pattern{"ReadWriteOncePod", "had no available disk"},
		summary:  "the pod's volume in use by another pod", fix: "wait for the pod that holds the volume",
		transient: true,
	},
	{
		patterns: []pattern{"bound to non-existent pv(s)"},
		summary:  "a claim that has lost its volume", fix: "restore the PersistentVolume, or create the claim afresh",
		commands: []command{inNamespace("get pvc")},
	},
	{
		patterns: []pattern{
			"cannot allocate all claims", "resourceclaim not available on the node", "resourceclaim in use",
		},
		summary: "no free device for the pod's ResourceClaim",
		fix:     "wait for a device, or check the claim's selectors", commands: listResourceClaims, transient: true,
	},
}
