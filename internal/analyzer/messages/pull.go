package messages

import (
	"slices"
	"strings"
)

var pullTable = table{
	fallbackCause: ImagePullFailing,
	onNode:        true,
	nameCaptures: []pattern{
		"reading manifest {name} in", "manifest for {name} not found", "access denied for {name},",
		"pull failed for {name} because", "Tag {name} was deleted", "repository {name} not found",
		"project {name} not found", "artifact {name} not found", "image name {name} returns",
		"repository name ({name})", "[manifests {name}]",
		// An invalid name may hold spaces.
		`image tag "{name...}":`, `parse image name "{name...}":`, `parse image reference "{name...}":`,
	},
	prefixes: []pattern{
		`^Failed to pull image "{image}"`,
		`^Back-off pulling image "{image}"`,
		`^Failed to inspect image "{image}"`,
		`^Failed to inspect image ""`,
		`^ErrImagePull`,
		`^image pull failed for {image} because`,
	},
	derive:     deriveImage,
	parts:      pullAttempts,
	rows:       slices.Concat(imageNameRows, pullFaultRows, registryAnswerRows),
	knownLinks: pullLinks,
	fallback: row{
		summary:  "$image cannot be pulled: $excerpt",
		fix:      "try the pull with crictl on $node, and read the container runtime's log",
		commands: describePod, dependency: "$image",
	},
}

// mirrorsFailed is how CRI-O starts its list of what each mirror said.
const mirrorsFailed = "mirrors also failed"

// deriveImage finds the image of a waiting message, which has no prefix, and from it the registry.
func deriveImage(msg normalized, known captures) {
	if strings.Contains(msg.masked, mirrorsFailed) {
		known["mirrors"] = "failed"
	}
	if known["image"] == "" {
		found, _ := findAny([]pattern{
			`unpack image "{image}"`, `resolve reference "{image}"`, "docker://{image}: {}",
			"manifest for {image} not found", "access denied for {image},",
		}, msg)
		known["image"] = found["image"]
	}
	known["registry"] = registryOf(known["image"])
}

// pullAttempts divides the errors of the kubelet, which tries each credential
// in turn, and those of CRI-O, which tries each mirror before the source.
func pullAttempts(msg normalized) []normalized {
	attempts := []normalized{msg}
	if list, ok := msg.aggregated(); ok {
		// A registry's own words hold commas too, so a part must start as a runtime's error does.
		attempts = list.split(", ", func(rest string) bool {
			return slices.ContainsFunc([]string{
				"rpc error", "failed to", "error ", "unable to", "initializing source", "reading manifest",
				"copying system image",
			}, func(start string) bool { return strings.HasPrefix(rest, start) })
		})
	}
	var parts []normalized
	for _, attempt := range attempts {
		if !strings.Contains(attempt.masked, mirrorsFailed) {
			parts = append(parts, attempt)
			continue
		}
		for _, source := range attempt.split("]): ", always) {
			parts = append(parts, source.split("] [", always)...)
		}
	}
	return parts
}

var imageNameRows = []row{
	{
		patterns: []pattern{"^$", "^ImagePullBackOff$", "^ImageInspectError$"},
		summary:  "$image cannot be pulled, and this message does not say why",
		fix:      `look for the pod's Event "Failed to pull image"`, commands: describePod, dependency: "$image",
		generic: true,
	},
	{
		patterns: []pattern{`^Failed to apply default image tag "{image...}": couldn't parse image {} "{...}": {why...}$`},
		cause:    ImageInvalid,
		summary:  "the name of $image is not valid: $why",
		fix:      "correct the image of $container; a variable in it may not have been filled in", dependency: "$image",
		everyNode: true,
	},
	{
		patterns: []pattern{"^InvalidImageName$"}, cause: ImageInvalid,
		summary: "the name of $image is not valid",
		fix:     "correct the image of $container", dependency: "$image", generic: true,
		everyNode: true,
	},
	{
		patterns: []pattern{`^Container image "{image}" is not present with pull policy of Never`}, cause: ImageInvalid,
		summary: "$image is not on $node, and imagePullPolicy is Never",
		fix:     "load the image onto the node, or set imagePullPolicy to IfNotPresent", dependency: "$image",
	},
	{
		patterns: []pattern{"^ErrImageNeverPull$"}, cause: ImageInvalid,
		summary: "$image is not on $node, and imagePullPolicy is Never",
		fix:     "load the image onto the node, or set imagePullPolicy to IfNotPresent", dependency: "$image",
		generic: true,
	},
	{
		patterns: []pattern{
			"short name mode is enforcing, but image name {} returns ambiguous list",
			"short-name resolution enforced but cannot prompt without a TTY",
			`short-name "{}" did not resolve to an alias and no {...}$`,
		},
		cause:   ImageInvalid,
		summary: "$image names no registry, and CRI-O will not guess one",
		fix:     "write the image's full name, starting with its registry", dependency: "$image",
	},
}

// Faults on the way to an answer. Many of them come with "denied" or "not found".
var pullFaultRows = []row{
	{
		patterns: []pattern{"pull QPS exceeded"},
		summary:  "the kubelet of $node is limiting how fast it pulls images",
		fix:      "wait; if it is frequent, raise the kubelet's registryPullQPS", dependency: "$node", transient: true,
	},
	nodeFullRow,
	{
		patterns: rateLimits,
		summary:  "$registry is limiting pulls, so $image must wait",
		fix:      "wait; if it is frequent, pull with an account or through a mirror", dependency: "$registry",
		transient: true,
	},
	{
		patterns: expiredTokens,
		summary:  "the token for $registry has expired",
		fix:      "check whatever renews the pull Secret; ECR's tokens last 12 hours", commands: listPullSecrets,
		dependency: "$registry",
	},
	{
		patterns: []pattern{
			"error getting credentials", "docker-credential-{}", "credential helper", "credential provider",
			"failed to get credentials",
		},
		summary: "$node cannot get its credentials for $registry: $excerpt",
		fix:     "check the credential helper or provider on $node", commands: describeNode, dependency: "$node",
	},
	runtimeDownRow,
	{
		patterns:   []pattern{"x509: {why...}$", "tls: {why...}$"},
		summary:    "$node cannot make a secure connection to $registry: $why",
		fix:        "renew the registry's certificate, or add its authority to the container runtime",
		dependency: "$registry",
	},
	{
		patterns:   []pattern{"server gave HTTP response to HTTPS client"},
		summary:    "$registry speaks plain HTTP, and $node expects HTTPS",
		fix:        "turn on TLS at the registry, or list it as insecure in the container runtime",
		dependency: "$registry",
	},
	{
		patterns: []pattern{"lookup {host} on {}: no such host", "lookup {host}: no such host"}, when: isRegistry,
		summary: "$registry cannot be found in DNS: no such host",
		fix:     "check the registry's name in $image, and the resolver of $node", dependency: "$registry",
		notFound: true,
	},
	{
		patterns: dnsErrors,
		summary:  "$registry cannot be found in DNS: $matched",
		fix:      "check the registry's name in $image, and the resolver of $node", dependency: "$registry",
	},
	{
		patterns:   networkErrors,
		summary:    "$registry cannot be reached: $matched",
		fix:        "check that the registry is up, and the route, firewall and proxy from $node",
		dependency: "$registry",
	},
	{
		patterns: slices.Concat(serverErrors, []pattern{"the registry is unavailable", "RegistryUnavailable"}),
		summary:  "$registry is failing: $excerpt",
		fix:      "wait for the registry to recover, or pull through a mirror", dependency: "$registry",
	},
	{
		patterns:   slices.Concat(timeouts, []pattern{"because of no progress"}),
		summary:    "the pull of $image did not finish in time",
		fix:        "check the way from $node to $registry, or allow the runtime more time for a large image",
		dependency: "$registry",
	},
	nodeExhaustedRow,
	corruptImageStoreRow,
	{
		// Go reports a proxy's refusal of CONNECT by the bare text of its status.
		patterns:   []pattern{`"{}": Forbidden`, "Proxy Authentication Required"},
		summary:    "a proxy refuses the way from $node to $registry",
		fix:        "allow the registry at the proxy, or correct the container runtime's proxy settings",
		dependency: "$registry",
	},
	{
		// containerd adds ?ns= when it asks a mirror, and reports that error over the source's.
		patterns: []pattern{"{}?ns={} 40#", "{}?ns={}]: 40#"},
		summary:  "a mirror of $registry refuses $image, which hides the registry's own answer",
		fix:      "check the mirror and its credentials in the container runtime of $node", dependency: "$registry",
	},
	{
		patterns: []pattern{"signature validation failed", "SignatureValidationFailed", "Source image rejected"},
		summary:  "the signature policy of $node rejects $image",
		fix:      "sign the image with a trusted key, or correct the policy", commands: describePod,
		dependency: "$image",
	},
	{
		patterns: []pattern{
			"412 Precondition Failed", "cannot be pulled due to configured policy", "blocked by Xray", "is quarantined",
		},
		summary:    "a policy of $registry holds $image back",
		fix:        "see the image's scan and signature in the registry; a scan may still be running",
		dependency: "$image",
	},
	{
		// The manifest was served, so the image exists and the credentials are good.
		patterns: []pattern{
			"httpReadSeeker", "could not fetch content", "error pulling image configuration", "reading blob",
			"fetching blob", "blob unknown", "unknown blob",
		},
		summary: "$registry lists $image but does not deliver all of it: $excerpt",
		fix:     "check that $node may reach the registry's storage, or push the image again", dependency: "$image",
	},
	{
		patterns: []pattern{
			"failed to extract layer", "failed to register layer", "unexpected commit digest", "failed size validation",
			"filesystem layer verification failed", "invalid tar header", "digest did not match",
		},
		summary: "a layer of $image cannot be unpacked on $node: $excerpt",
		fix:     "try another node; if all fail, build and push the image again", dependency: "$image",
	},
}

// isRegistry tells the image's own registry from a proxy, a mirror or a storage host, which the image does not name.
func isRegistry(c captures) bool {
	host, _, _ := strings.Cut(c["registry"], ":")
	return host == c["host"]
}

var listPullSecrets = []command{inNamespace("get secrets --field-selector type=kubernetes.io/dockerconfigjson")}

// The registry's answers. If one credential is refused and another is told
// that there is no such image, the second knows more, so it stands higher.
var registryAnswerRows = []row{
	{
		patterns: []pattern{
			"no match for platform in manifest {}: not found", "no match for platform in manifest",
			"no matching manifest for {...} in the manifest list entries",
			"no image found in {...} for architecture {...}, variant {...}, OS {...}$",
			`image operating system "{}" cannot be used on this platform`,
		},
		cause:    ImageUnavailable,
		summary:  "$image is not built for the platform of $node",
		fix:      "build the image for that platform, or select nodes by kubernetes.io/arch and kubernetes.io/os",
		commands: describeNode, dependency: "$image",
	},
	{
		patterns: []pattern{
			`media type "{}" is no longer supported since containerd {}, please rebuild the image as {...}$`,
			`media type "{}" is no longer supported since containerd {}, please rebuild the image`,
			"Pulling Schema 1 images have been deprecated {...}$",
			"schema 1 support is disabled",
		},
		cause:   ImageUnavailable,
		summary: "$image is in a format too old for the container runtime",
		fix:     "build the image again, or copy it to the OCI format", dependency: "$image",
	},
	{
		patterns: []pattern{
			`failed to resolve reference "{}": {}: not found`, "failed to resolve image: {}: not found", // containerd
			`failed to resolve image "{}": no available registry endpoint: {} not found`,
			"manifest for {} not found", "repository {} not found", "image {}:{} not found", // Docker
			"manifest unknown", "MANIFEST_UNKNOWN", "name unknown", "NAME_UNKNOWN", // any registry, through CRI-O or Docker
			"Requested image not found", "does not exist in the registry with id '{}'", // ECR
			`Repository "{}" not found`,                     // Artifact Registry
			"artifact {} not found", "project {} not found", // Harbor
			"Tag {} was deleted or has expired. To pull, revive via time machine",
			"Tag {} was deleted or has expired", // Quay
		},
		cause:   ImageUnavailable,
		summary: "$image does not exist in its registry",
		fix:     "push the image, or correct its name or tag", dependency: "$image",
		everyNode: true,
	},
	{
		// A mirror that turns us away may hold the image that the source does not.
		patterns: []pattern{"^{...}$"},
		when:     func(c captures) bool { return c["mirrors"] != "" },
		summary:  "$image cannot be pulled from $registry or its mirrors: $excerpt",
		fix:      "check the mirrors and their credentials in registries.conf on $node", dependency: "$registry",
	},
	{
		patterns: []pattern{
			"pull access denied, repository does not exist or may require authorization",
			"pull access denied for {}, repository does not exist or may require 'docker login'",
		},
		cause:    ImageUnavailable,
		summary:  "$registry refuses $image: it does not exist, or needs credentials",
		fix:      "correct the image's name, or give the pod an imagePullSecret that may read it",
		commands: listPullSecrets, dependency: "$registry",
	},
	{
		patterns: []pattern{
			"401 Unauthorized", "401 (Unauthorized)", "403 Forbidden", "403 (Forbidden)",
			"requested access to the resource is denied", "no basic auth credentials", "invalid username/password",
			"insufficient_scope", "authentication required, visit {} for more information.", "authentication required",
			"^unauthorized", "{chain...}: unauthorized", "^denied", "{chain...}: denied",
		},
		cause:    ImageUnavailable,
		summary:  "$registry does not allow the pull of $image",
		fix:      "give the pod an imagePullSecret that may read it, or grant the node's identity access, and check the name",
		commands: listPullSecrets, dependency: "$registry",
	},
}
