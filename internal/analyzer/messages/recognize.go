package messages

import (
	"slices"
	"strings"
)

// unrecognized returns the first link of a chain of errors that is neither within the row's match
// nor one of the table's known links. A runtime or a registry can put any fault before or after
// familiar words, as in "denied: the billing service is down", and no list of faults is complete.
func (t *table) unrecognized(m rowMatch) string {
	if t.knownLinks == nil {
		return ""
	}
	start := strings.Index(m.part.text, m.captures["matched"])
	end := start + len(m.captures["matched"])
	// What a pattern captures as {chain...} at its start is only there to find the beginning of a link.
	start += len(m.captures["chain"])
	for _, link := range slices.Concat(m.part.slice(0, start).links(), m.part.from(end).links()) {
		if status, ok := grpcStatus.find(link); ok {
			link = link.from(len(status["matched"]))
		}
		if _, known := findAny(t.knownLinks, link); !known {
			return link.text
		}
	}
	return ""
}

func (msg normalized) links() []normalized {
	var links []normalized
	for _, chain := range msg.split("; ", always) {
		links = append(links, chain.split(": ", always)...)
	}
	return links
}

const grpcStatus pattern = "^code = {} desc ="

// anchored makes patterns match only a whole message.
func anchored(patterns ...pattern) []pattern {
	all := make([]pattern, len(patterns))
	for i, p := range patterns {
		all[i] = "^" + p + "$"
	}
	return all
}

// pullLinks are what runtimes and registries say around a missing or refused image.
var pullLinks = anchored(
	"", "rpc error", "Error", "Error response from daemon", "unknown", "not found",
	// containerd
	`failed to pull and unpack image "{}"`, `failed to resolve reference "{}"`, "failed to resolve image",
	`failed to resolve image "{}"`, "failed to unpack image on snapshotter {}", "failed to authorize",
	"failed to fetch anonymous token", "failed to fetch oauth token", "unexpected status",
	"unexpected status from {} request to {}", "unexpected status code {}", "unexpected status code [manifests {}]",
	"pulling from host {} failed with status code [manifests {}]", "pulling from host {} failed with status code {}",
	"server message", "authorization failed", "not implemented", "failed to get converter for {}",
	// Docker
	"Head {}", "Get {}", `Head "{}"`, `Get "{}"`,
	// CRI-O
	"initializing source {}", "reading manifest {} in {}", "Error reading manifest {} in {}",
	"unable to pull image or OCI artifact", "pull image err", "artifact err", "get manifest", "build image source",
	"unable to retrieve auth token", "Requesting bearer token", "invalid status code from registry",
	"received unexpected HTTP status", "choosing image instance", "choosing an image from manifest list {}",
	"copying system image from manifest list", "(Mirrors also failed", "{}/{}",
	// The registries' own words.
	"manifest unknown", "name unknown", "denied", "unauthorized", "authentication required", "insufficient_scope",
	"requested access to the resource is denied", "access to the requested resource is not authorized",
	"access forbidden", "no basic auth credentials", "invalid username/password", "incorrect username or password",
	"Please login", "401 Unauthorized", "403 Forbidden",
	"Requested image not found", `Repository "{}" not found`, "repository name not known to registry",
	`Failed to fetch "{}"`, `manifest tagged by "{}" is not found`, "HTTP Basic", "Access denied",
	`Permission "{}" denied on resource "{}" (or it may not exist)`, "The repository with name '{}'",
	"unauthorized to access repository", "{}, action", "pull",
)

// createLinks are what runtimes say around a fault in a container's configuration.
var createLinks = anchored(
	"", "rpc error", "Error response from daemon", "unknown", "No such file or directory",
	"failed to create containerd container", `failed to generate container "{}" spec`, "failed to generate spec",
	"failed to generate spec opts", "unable to find user {}", "unable to find group {}", "grpc", "error while marshaling",
	"container create failed", `time="{}" level=error msg="runc create failed`, "runc create failed",
	"OCI runtime create failed", "container_linux.go:{}", `time="{}" level=error msg="container_linux.go:{}`,
	// The kubelet ends what it says of runAsNonRoot with (pod: "p", container: c).
	"(pod", `"{}", container`, "{})",
)
