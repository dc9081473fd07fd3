package messages

import corev1 "k8s.io/api/core/v1"

// ReadRejection tells why the kubelet has rejected or evicted a pod, from the message in its status.
func ReadRejection(pod *corev1.Pod) Meaning {
	return Read(Reject, pod.Status.Message, Context{Namespace: pod.Namespace, Pod: pod.Name, Node: pod.Spec.NodeName}, nil)
}

var rejectTable = table{
	fallbackCause: NotStarting,
	onNode:        true,
	prefixes:      []pattern{"^Pod was rejected"},
	rows: []row{
		{
			patterns: []pattern{
				"cannot allocate unhealthy devices {resource},", "cannot allocate unregistered device {resource},",
				"devices unavailable for {resource}. Requested",
			},
			summary:  "the kubelet of $node rejects the pod, as it has no working device for $resource",
			fix:      "check the device's driver, and its device plugin's pod on $node",
			commands: podsOfNode, dependency: "$node",
		},
		{
			patterns: []pattern{"Allocate failed due to {why...}, which is unexpected"},
			summary:  "the kubelet of $node rejects the pod, as it cannot allocate its resources: $why",
			fix:      "check the device plugin's pod on $node, and the kubelet's CPU and memory managers",
			commands: podsOfNode, dependency: "$node",
		},
		{
			patterns: []pattern{
				`forbidden sysctl: "{name}" not allowlisted`, `forbidden sysctl: "{name}" not whitelisted`,
			},
			summary: `the kubelet of $node rejects the pod for the sysctl "$name"`,
			fix:     "drop it from the securityContext, or add it to the kubelet's allowedUnsafeSysctls",
		},
		{
			patterns: []pattern{"Node didn't have enough resource: {resource}, requested"},
			summary:  "the kubelet of $node rejects the pod, as it has too little free $resource",
			fix:      "leave the choice of node to the scheduler by dropping nodeName, or lower the pod's requests",
			commands: describeNode, dependency: "$node",
		},
		{
			patterns: []pattern{"Predicate {predicate} failed"},
			summary:  "the kubelet of $node rejects the pod, as its check $predicate fails",
			fix:      "compare the pod's nodeName, selector, affinity and host ports with the node",
			commands: describeNode, dependency: "$node",
		},
		{
			patterns: []pattern{"The node was low on resource: {resource}"},
			summary:  "the pod was evicted, as $node ran low on $resource",
			fix:      "free $resource on $node or give it more, and set the pod's requests to what it uses",
			commands: describeNode, dependency: "$node",
		},
		{
			patterns: []pattern{"The node had condition: [{condition...}]"},
			summary:  "the kubelet of $node rejects the pod, as the node has $condition",
			fix:      "relieve $node, or replace it", commands: describeNode, dependency: "$node",
		},
		{
			patterns: []pattern{
				"exceeds the total limit of containers", "exceeded its local ephemeral storage limit",
				`Usage of EmptyDir volume "{}" exceeds the limit`,
			},
			summary: "the pod was evicted for writing more than its limit: $excerpt",
			fix:     "raise the ephemeral-storage limit or the volume's sizeLimit, or write to a claim",
		},
	},
	fallback: row{
		summary:  "the kubelet of $node has turned the pod away: $excerpt",
		fix:      "see the node's conditions, and read its kubelet's log",
		commands: describeNode, dependency: "$node",
	},
}

var killTable = table{
	fallbackCause: NotStarting,
	onNode:        true,
	prefixes:      []pattern{"^error killing pod"},
	rows: []row{
		{
			patterns: []pattern{
				"failed (delete): {why...}$", "failed to destroy network for sandbox {...}: {why...}$",
				"failed to teardown pod {...} network: {why...}$",
			},
			summary: "the network plugin of $node cannot disconnect the pod: $why",
			fix:     "read the log of the network plugin's pod on $node", commands: podsOfNode, dependency: "$node",
		},
	},
	fallback: row{
		summary:  "the container runtime of $node cannot stop the pod: $excerpt",
		fix:      "read the container runtime's log on $node; restart the runtime, or the node if a process cannot be killed",
		commands: describeNode, dependency: "$node",
	},
}
