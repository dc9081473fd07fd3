package messages

import (
	"slices"
	"strings"
)

var createTable = table{
	fallbackCause: NotStarting,
	onNode:        true,
	nameCaptures: []pattern{
		"find key {name} in", "container: {name})", "non-numeric user ({name})", "find user {name}",
		"find group {name}", "^missing value for {name}",
	},
	rows:       slices.Concat(createFaultRows, containerConfigRows, containerAmbiguousRows),
	knownLinks: createLinks,
	fallback: row{
		summary:  "$container cannot be created: $excerpt",
		fix:      "read the logs of the kubelet and the container runtime on $node",
		commands: describePod,
	},
}

// Faults of the node or the moment, whatever the pod's spec says.
var createFaultRows = []row{
	{
		patterns: []pattern{"^CreateContainerConfigError$", "^CreateContainerError$"},
		summary:  "$container cannot be created, and this message does not say why",
		fix:      "read the container's waiting message", commands: describePod, generic: true,
	},
	staleCacheRow,
	nodeAuthorizerRow,
	{
		patterns: []pattern{"services have not yet been read at least once", "host IP unknown"},
		summary:  "the kubelet of $node has only just started, and cannot fill in the environment yet",
		fix:      "wait; if it lasts, check the kubelet's connection to the API server", commands: describeNode,
		dependency: "$node", transient: true,
	},
	nameReservedRow,
	runtimeDownRow,
	nodeFullRow,
	nodeExhaustedRow,
	corruptImageStoreRow,
	{
		patterns: timeouts,
		summary:  "the container runtime of $node did not create $container in time",
		fix:      "wait; if it lasts, check the load of $node, and whether a large volume is being relabelled",
		commands: describeNode, dependency: "$node",
	},
	{
		// A DaemonSet often loads profiles, some time after its node has joined.
		patterns: []pattern{
			"apparmor profile not found", "apparmor is not supported", "apparmor_parser", "get apparmor_parser version",
			"cannot load seccomp profile", "unable to load local profile", "seccomp is not supported",
		},
		summary: "$node cannot apply the AppArmor or seccomp profile of $container: $excerpt",
		fix:     "install the profile on $node, or correct its name in the securityContext", commands: describePod,
		dependency: "$node",
	},
	deviceInjectionRow,
}

var containerConfigRows = []row{
	{
		patterns: configMapNotFound, when: named("kube-root-ca.crt"),
		summary: `$container needs ConfigMap "$name", which the control plane has not yet published in $namespace`,
		fix:     "wait; if it lasts, check the controller manager", dependency: `ConfigMap "$name"`, transient: true,
	},
	missingObject("Secret", "$container", ContainerConfig, secretNotFound),
	missingObject("ConfigMap", "$container", ContainerConfig, configMapNotFound),
	missingKey("Secret"),
	missingKey("ConfigMap"),
	{
		patterns: []pattern{"^container has runAsNonRoot and image will run as root"}, cause: ContainerConfig,
		summary:    "$container must not run as root (runAsNonRoot), but $image does",
		fix:        "set securityContext.runAsUser to a user other than 0, or give the image a numeric USER",
		dependency: "$image",
		everyNode:  true,
	},
	{
		patterns: []pattern{
			"^container has runAsNonRoot and image has non-numeric user ({user}), cannot verify user is non-root",
		},
		cause:      ContainerConfig,
		summary:    `$container has runAsNonRoot, which cannot be checked as $image gives its user by name, "$user"`,
		fix:        "set securityContext.runAsUser to that user's number, or give the image a numeric USER",
		dependency: "$image",
		everyNode:  true,
	},
	{
		patterns: []pattern{
			"^container's runAsUser breaks non-root policy",
			"^container's runAsUserName ({}) which will be regarded as root identity and will break non-root policy",
		},
		cause:     ContainerConfig,
		summary:   "$container has runAsNonRoot, but is also told to run as root",
		fix:       "name another user in the securityContext, or drop runAsNonRoot",
		everyNode: true,
	},
	{
		patterns: []pattern{"no command specified"}, cause: ContainerConfig,
		summary: "neither $container nor $image says what to run",
		fix:     "set the container's command, or give the image an ENTRYPOINT", dependency: "$image",
		everyNode: true,
	},
	{
		patterns: []pattern{
			"mount callback failed on {}: no users found", "mount callback failed on {}: no groups found",
			"no matching entries in passwd file", "no matching entries in group file",
		},
		cause:   ContainerConfig,
		summary: "$image is to run as a user or group that it does not have",
		fix:     "add it to the image, or set a numeric runAsUser and runAsGroup", dependency: "$image",
	},
	{
		// Only the container's own process counts: the runtime says the same of its helpers on the node.
		patterns: []pattern{
			`unable to start container process: exec: "{program}": executable file not found in $PATH`,
			`unable to start container process: exec: \"{program}\": executable file not found in $PATH"`,
			`starting container process caused{...}exec: \"{program}\": executable file not found in $PATH"`,
			"executable file `{program}` not found in $PATH",
		},
		cause:   ContainerConfig,
		summary: `$container is to run "$program", which $image does not have`,
		fix:     "correct the container's command, or add the program to the image", dependency: "$image",
	},
	{
		patterns:  []pattern{"^missing value for {name...}$"},
		when:      func(c captures) bool { return !strings.Contains(c["name"], ":") },
		cause:     ContainerConfig,
		summary:   "a subPathExpr of $container uses $name, which is not set",
		fix:       "give the variable a value in the container's env, or correct the expression",
		everyNode: true,
	},
	{
		patterns: []pattern{"error SubPath `{path}` must not be an absolute path",
			"unable to provision SubPath `{path}`: must not contain '{}'"},
		cause:     ContainerConfig,
		summary:   `$container has the subPath "$path", which leads out of its volume`,
		fix:       "use a relative path that has no .. in it",
		everyNode: true,
	},
	{
		patterns: []pattern{"string field contains invalid UTF-8"}, cause: ContainerConfig,
		summary:   "an environment variable of $container holds bytes that are not text",
		fix:       "mount binary data as a file, or check that the Secret's value is base64-encoded exactly once",
		everyNode: true,
	},
	{
		patterns: []pattern{
			"Minimum memory limit allowed is {}$", "set memory limit {} too low; should be at least {}$",
		},
		cause:   ContainerConfig,
		summary: "the memory limit of $container is too low to start anything",
		fix:     "raise the limit, and check its unit: 512m is half a byte, and 512Mi was probably meant",
	},
}

// The spec may be at fault here, but so may the state of a volume or the node.
var containerAmbiguousRows = []row{
	{
		patterns: []pattern{
			`failed to prepare subPath for volumeMount "{volume}"`,
			`failed to create subPath directory for volumeMount "{volume}"`,
		},
		summary: "the kubelet cannot prepare the subPath of $volume for $container",
		fix: "check that the path exists in the volume or can be created there; " +
			"if the volume has changed under it, delete the pod",
		commands: describePod,
	},
	{
		patterns: []pattern{`cannot find volume "{volume}" to mount into container`},
		summary:  "$container needs $volume, which the kubelet has not mounted",
		fix:      "check that a Block volume is under volumeDevices; else create the pod again", commands: describePod,
	},
	{
		patterns: []pattern{`failed to mkdir "{}": mkdir {}/volume-subpaths/{volume}/{}: {why...}$`},
		summary:  "the container runtime of $node cannot use the subPath of $volume that the kubelet has prepared: $why",
		fix: "run the pod on another node, or mount the volume without subPath; " +
			"check the file system of the kubelet's directory",
		commands: describeNode, dependency: "$node",
	},
	{
		patterns: []pattern{`failed to mkdir "{path}"`},
		summary:  `the host path "$path" of $container cannot be created on $node`,
		fix:      "use a hostPath that exists or is writable on the node", commands: describePod, dependency: "$node",
	},
	{
		patterns: []pattern{`environment variable key "{key}" not found in file`},
		summary:  `$container needs key "$key", which its env file does not have`,
		fix:      "have the init container write the key, or mark the fileKeyRef optional", commands: describePod,
	},
}
