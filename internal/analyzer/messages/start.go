package messages

import "strings"

var startTable = table{
	fallbackCause: NotStarting,
	onNode:        true,
	derive:        deriveSubPath,
	rows: []row{
		{
			patterns: []pattern{
				`exec: {program}: executable file not found`, `exec: "{program}": executable file not found`,
				`exec: \"{program}\": executable file not found`,
				`exec: {...}: stat {program}: no such file or directory`,
			},
			summary: `$container is to run "$program", which $image does not have`,
			fix:     "correct the container's command, or add the program to the image", dependency: "$image",
		},
		{
			patterns:   []pattern{`exec: "{program}": permission denied`, `exec: \"{program}\": permission denied`},
			summary:    `$container may not run "$program"`,
			fix:        "make the file executable for the container's user, in the image or by the volume's defaultMode",
			dependency: "$image",
		},
		{
			patterns: []pattern{"exec format error"},
			summary:  "the program of $container is not built for the platform of $node, or is a script with no #! line",
			fix:      "build $image for that platform, or select nodes by kubernetes.io/arch", dependency: "$image",
		},
		{
			patterns: []pattern{"not a directory"}, when: aboutSubPath,
			summary: "the subPath of $volume and the mountPath in $container are not both files or both directories",
			fix:     "check that the subPath names a key or a file of the volume; one that does not is made a directory",
		},
		{
			patterns: []pattern{"no such file or directory"}, when: aboutSubPath,
			summary: "the file behind the subPath of $volume has gone, as it does when a ConfigMap or Secret is edited",
			fix:     "delete the pod so that it is mounted afresh; a mount without subPath survives such edits",
		},
		{
			patterns: []pattern{"container init was OOM-killed", "set memory limit {} too low"},
			summary:  "the memory limit of $container is too low to start anything",
			fix:      "raise the limit, and check its unit: 512m is half a byte, and 512Mi was probably meant",
		},
		deviceInjectionRow,
		runtimeDownRow,
		nodeFullRow,
		nodeExhaustedRow,
	},
	fallback: row{
		summary:  "the container runtime cannot start $container: $excerpt",
		fix:      "the program has not run, so it has no log: check its command, its mounts, and the runtime on $node",
		commands: describePod,
	},
}

// deriveSubPath finds the volume in the path at which the kubelet prepares a subPath mount.
func deriveSubPath(msg normalized, known captures) {
	if _, rest, ok := strings.Cut(msg.text, "/volume-subpaths/"); ok {
		known["volume"], _, _ = strings.Cut(rest, "/")
	}
}

func aboutSubPath(c captures) bool { return c["volume"] != "" }

var devicesTable = table{
	fallbackCause: NotStarting,
	onNode:        true,
	prefixes:      []pattern{"^Failed to prepare dynamic resources"},
	rows: []row{
		{
			patterns: []pattern{
				"DRA driver {name} is not registered",
				"plugin name {name} not found in the list of registered DRA plugins",
			},
			summary:  `the pod's ResourceClaim needs DRA driver "$name", which is not running on $node`,
			fix:      "wait if the node is new; else check that the driver's kubelet plugin has a ready pod there",
			commands: podsOfNode, dependency: `DRA driver "$name"`, transient: true,
		},
	},
	fallback: row{
		summary:  "the devices of the pod's ResourceClaim cannot be prepared on $node: $excerpt",
		fix:      "read the log of the device driver's pod on $node",
		commands: podsOfNode, dependency: "$node",
	},
}
