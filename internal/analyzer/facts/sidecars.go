package facts

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/unstick/unstick/internal/policy"
)

// Sidecars are the containers known to serve other work and never to end by themselves.
// An image is listed only if it is good for nothing else: hashicorp/vault is also a server and a CLI.
var Sidecars = []policy.Sidecar{
	{Name: "istio-proxy", Image: "istio/proxyv2", Role: policy.MeshProxy},
	{Name: "linkerd-proxy", Image: "linkerd/proxy", Role: policy.MeshProxy},
	{Name: "kuma-sidecar", Image: "kumahq/kuma-dp", Role: policy.MeshProxy},
	{Name: "consul-dataplane", Image: "hashicorp/consul-dataplane", Role: policy.MeshProxy},
	{Name: "envoy-sidecar", Role: policy.MeshProxy},
	{Name: "envoy", Image: "aws-appmesh-envoy", Role: policy.MeshProxy},
	{Name: "cloud-sql-proxy", Image: "cloud-sql-connectors/cloud-sql-proxy", Role: policy.DatabaseProxy},
	{Name: "cloudsql-proxy", Image: "cloudsql-docker/gce-proxy", Role: policy.DatabaseProxy},
	{Name: "alloydb-auth-proxy", Image: "alloydb-connectors/alloydb-auth-proxy", Role: policy.DatabaseProxy},
	{Name: "daprd", Image: "daprio/daprd", Role: policy.Helper},
	{Image: "dapr/daprd", Role: policy.Helper},
	{Name: "vault-agent", Role: policy.Helper},
	{Name: "otc-container", Role: policy.Uploader},
	{Name: "jaeger-agent", Role: policy.Uploader},
	{Name: "fluent-bit", Role: policy.Uploader},
	{Name: "git-sync", Role: policy.Uploader},
	{Name: "gke-gcsfuse-sidecar", Role: policy.Uploader},
}

// Ambiguous holds the names in Sidecars that an author may also give to the work, each with the program's
// own name. Such a container is a sidecar only if another is named as the main one,
// or if its image is that program and it has not run to its end, as git-sync --one-time does.
var Ambiguous = map[policy.Glob]string{
	"envoy": "envoy", "vault-agent": "vault", "jaeger-agent": "jaeger", "fluent-bit": "fluent-bit", "git-sync": "git-sync",
}

// sidecarRole returns what a container does as a sidecar, or nothing if it is not surely one.
func sidecarRole(c *Container, extra []policy.Sidecar, notMain bool) policy.Role {
	image := "/" + repository(c.Image)
	for i, sidecar := range slices.Concat(extra, Sidecars) {
		byName := sidecar.Name != "" && sidecar.Name.Matches(c.Name)
		if program, ok := Ambiguous[sidecar.Name]; ok && i >= len(extra) && !notMain {
			byName = byName && isProgram(path.Base(image), c.Name, program) && !c.Succeeded()
		}
		if byName || sidecar.Image != "" && strings.HasSuffix(image, "/"+sidecar.Image) {
			return cmp.Or(sidecar.Role, policy.Helper)
		}
	}
	return ""
}

// isProgram takes aws-for-fluent-bit for the program itself, and vault-backup for something that uses it.
func isProgram(image, container, program string) bool {
	return image == container || image == program || strings.HasSuffix(image, "-"+program)
}

// repository strips an image's tag and digest.
func repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(image, ':'); colon > strings.LastIndexByte(image, '/') {
		return image[:colon]
	}
	return image
}
