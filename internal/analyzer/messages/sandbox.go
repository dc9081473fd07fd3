package messages

// No failure to make a sandbox is held against the workload.
var sandboxTable = table{
	fallbackCause: SandboxFailing,
	onNode:        true,
	prefixes:      []pattern{"^Failed to create pod sandbox", "^Failed create pod sandbox"},
	rows: []row{
		{
			patterns: []pattern{
				"network is not ready", "NetworkPluginNotReady", "cni plugin not initialized",
				"cni config uninitialized", "no CNI configuration file", "still waiting for readinessindicatorfile",
			},
			summary: "the network plugin of $node is not ready",
			fix:     "wait if the node is new; else check the network plugin's pod there", commands: podsOfNode,
			dependency: "$node", transient: true,
		},
		{
			patterns: []pattern{
				"failed to assign an IP address to container", "InsufficientFreeAddressesInSubnet", // AWS
				"no IP addresses available in range set", "range is full", // host-local
				"no IPs available", "all CIDR ranges are exhausted", // Cilium
				"no more free affine blocks", "IPAM allocated only", // Calico
				"no available addresses", "not enough IPs available", // Azure
				"could not allocate IP in range", // Whereabouts
			},
			summary: "$node has no free IP address for the pod",
			fix:     "wait for other pods to end, or add addresses to the subnet or pool", commands: describeNode,
			dependency: "$node", transient: true,
		},
		{
			patterns: []pattern{`failed to find plugin "{name}" in path`},
			summary:  `the CNI plugin "$name" is not installed on $node`,
			fix:      "check the pod that installs it, and the container runtime's CNI directory", commands: podsOfNode,
			dependency: "$node",
		},
		{
			patterns: []pattern{
				"cannot find a network-attachment-definition ({name})",
				`network-attachment-definitions.k8s.cni.cncf.io "{name}" not found`,
			},
			summary:    `the pod asks for the network "$name", which has no NetworkAttachmentDefinition`,
			fix:        "create it, or correct the annotation k8s.v1.cni.cncf.io/networks",
			commands:   []command{inNamespace("get network-attachment-definitions")},
			dependency: `NetworkAttachmentDefinition "$name"`,
		},
		{
			patterns: []pattern{"putEndpointIdTooManyRequests", "too many requests"},
			summary:  "the network plugin of $node is limiting how fast pods start",
			fix:      "wait; if it is frequent, start fewer pods at once", dependency: "$node", transient: true,
		},
		{
			patterns: []pattern{"no ztunnel connection"},
			summary:  "Istio's CNI agent on $node has no connection to ztunnel",
			fix:      "check the ztunnel pod on $node, and that its version fits that of istio-cni",
			commands: podsOfNode, dependency: "$node",
		},
		{
			patterns: []pattern{"container operating system does not match the host operating system"},
			summary:  "the sandbox image of $node, or the pod's own, is built for another version of Windows",
			fix:      "use images built for the node's version, and select nodes by node.kubernetes.io/windows-build",
			commands: describeNode, dependency: "$node",
		},
		{
			patterns: []pattern{"connection is unauthorized", "Unauthorized$"},
			summary:  "the API server refuses the token of the network plugin on $node",
			fix: "restart the network plugin's pod on $node, which renews the token; if it is that pod which cannot start, " +
				"take the plugin out of the node's CNI configuration, or reboot the node", commands: podsOfNode,
			dependency: "$node",
		},
		{
			patterns: []pattern{
				"unable to connect to Cilium daemon", "unable to connect to Cilium agent", "{}/calico/nodename",
				"{}/flannel/subnet.env", "dial tcp 127.0.0.1:50051", "failed to send CNI request",
			},
			summary: "the network plugin's agent is not running on $node",
			fix:     "wait if the node is new; else check the agent's pod there", commands: podsOfNode,
			dependency: "$node",
		},
		{
			patterns: []pattern{"already has an IP address different from"},
			summary:  "the bridge of $node has an address from an earlier pod network",
			fix:      "delete the bridge on $node, or restart the node", commands: describeNode, dependency: "$node",
		},
		{
			patterns: []pattern{"failed to get pod annotation", "timed out waiting for OVS port binding"},
			summary:  "OVN has not yet wired the pod on $node",
			fix:      "check the ovnkube pods of $node and of the control plane", commands: podsOfNode,
			dependency: "$node",
		},
		{
			patterns: []pattern{
				`no runtime for "{name}" is configured`, "failed to find runtime handler {name}",
				`RuntimeHandler "{name}" not supported`,
			},
			summary: `the container runtime of $node has no handler "$name"`,
			fix:     "install that runtime on $node, or give the RuntimeClass a nodeSelector", commands: describeNode,
			dependency: "$node",
		},
		{
			patterns: []pattern{`failed to get sandbox image "{name}"`, `failed pulling image "{name}"`},
			summary:  `$node cannot pull its sandbox image "$name"`,
			fix:      "check the container runtime's sandbox image, and the node's access to its registry",
			commands: describeNode, dependency: "$node",
		},
		{
			patterns: []pattern{"FQDN {} is too long", "sethostname: invalid argument"},
			summary:  "the pod's host name is longer than 64 characters",
			fix:      "shorten the name or subdomain, or drop setHostnameAsFQDN",
		},
		{
			patterns: []pattern{"container init was OOM-killed", "set memory limit {} too low"},
			summary:  "the pod's memory limit is too low to start its sandbox",
			fix:      "raise the limit, and check its unit: 512m is half a byte, and 512Mi was probably meant",
		},
		{
			patterns: []pattern{"write sysctl", "open /proc/sys/{}", "write /proc/sys/{}"},
			summary:  "a sysctl cannot be set for the pod on $node: $excerpt",
			fix:      "correct the sysctls in the pod's securityContext", commands: describePod,
		},
		{
			patterns: []pattern{"{}/resolv.conf: no such file or directory"},
			summary:  "the kubelet of $node cannot read its resolv.conf",
			fix:      "correct the kubelet's resolvConf, or start the resolver on $node", commands: describeNode,
			dependency: "$node",
		},
		nameReservedRow,
		nodeFullRow,
		nodeExhaustedRow,
		{
			patterns: []pattern{
				"failed (add): {why...}$", "failed to setup network for sandbox {...}: {why...}$",
				"failed to set up pod {...} network: {why...}$",
			},
			summary: "the network plugin of $node cannot connect the pod: $why",
			fix:     "read the log of the network plugin's pod on $node", commands: podsOfNode, dependency: "$node",
		},
		runtimeDownRow,
		{
			patterns: timeouts,
			summary:  "the container runtime of $node did not create the pod's sandbox in time",
			fix:      "check the load of $node, and its network plugin", commands: describeNode, dependency: "$node",
		},
	},
	fallback: row{
		summary:  "the pod's sandbox cannot be created on $node: $excerpt",
		fix:      "read the logs of the container runtime and the network plugin on $node",
		commands: podsOfNode, dependency: "$node",
	},
}
