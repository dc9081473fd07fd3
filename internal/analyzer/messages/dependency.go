package messages

import (
	"slices"
	"strings"
)

// clusterScopedKinds start the dependencies that mean the same thing in every namespace.
var clusterScopedKinds = []string{
	"image", "registry", "node", "storage driver", "DRA driver", "webhook",
	"ValidatingAdmissionPolicy", "PriorityClass", "RuntimeClass", "DeviceClass", "StorageClass",
}

func clusterScoped(dependency string) bool {
	kind, _, _ := strings.Cut(dependency, ` "`)
	return slices.Contains(clusterScopedKinds, kind)
}

// RegistryDependency returns the registry of an image in the form of Meaning.Dependency,
// such as `registry "docker.io"`. It is empty if the image is.
func RegistryDependency(image string) string {
	dependency, complete := captures{"registry": registryOf(image)}.expand("$registry")
	if !complete {
		return ""
	}
	return dependency
}

func registryOf(image string) string {
	host, _, hasPath := strings.Cut(image, "/")
	switch {
	case hasPath && (strings.ContainsAny(host, ".:") || host == "localhost"):
		return host
	case host != "":
		return "docker.io"
	default:
		return ""
	}
}
