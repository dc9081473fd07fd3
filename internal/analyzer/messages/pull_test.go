package messages

const (
	failed    = `Failed to pull image "reg.example.com/shop/app:1.2": `
	backOff   = `Back-off pulling image "reg.example.com/shop/app:1.2"`
	unpack    = `failed to pull and unpack image "reg.example.com/shop/app:1.2": `
	resolve   = unpack + `failed to resolve reference "reg.example.com/shop/app:1.2": `
	absent    = resolve + `reg.example.com/shop/app:1.2: not found`
	head      = `unexpected status from HEAD request to https://reg.example.com/v2/shop/app/manifests/1.2`
	request   = `failed to do request: Head "https://reg.example.com/v2/shop/app/manifests/1.2": `
	anonymous = resolve + `failed to authorize: failed to fetch anonymous token: unexpected status from GET request to https://reg.example.com/token?scope=repository%3Ashop: 401 Unauthorized`
	daemon    = failed + `rpc error: code = Unknown desc = Error response from daemon: `
	source    = `initializing source docker://reg.example.com/shop/app:1.2: `
	manifest  = `reading manifest 1.2 in reg.example.com/shop/app: `
	mirror    = `[mirror.example.com/shop/app:1.2: reading manifest 1.2 in mirror.example.com/shop/app: `
	origin    = `]): reg.example.com/shop/app:1.2: ` + manifest

	image    = `image "reg.example.com/shop/app:1.2"`
	registry = `registry "reg.example.com"`
)

var pullExamples = []example{
	{backOff, ImagePullFailing, "does not say why", image, generic},
	{`Error: ErrImagePull`, ImagePullFailing, "does not say why", image, generic},
	{`Error: ImagePullBackOff`, ImagePullFailing, "does not say why", image, generic},
	{`Error: InvalidImageName`, ImageInvalid, "not valid", image, generic},
	{`Error: ErrImageNeverPull`, ImageInvalid, "Never", image, generic},
	{`Container image "localhost/absent:1" is not present with pull policy of Never`, ImageInvalid, "Never", `image "localhost/absent:1"`, 0},
	{`Failed to apply default image tag "localhost/ETL:$(TAG)": couldn't parse image name "localhost/ETL:$(TAG)": invalid reference format: repository name (ETL) must be lowercase`, ImageInvalid, "must be lowercase", `image "localhost/ETL:$(TAG)"`, 0},
	{`Failed to apply default image tag "app timeout 1": couldn't parse image reference "app timeout 1": invalid reference format`, ImageInvalid, "invalid reference format", `image "app timeout 1"`, 0},
	{`Failed to inspect image "nginx": rpc error: code = Unknown desc = short name mode is enforcing, but image name nginx returns ambiguous list`, ImageInvalid, "names no registry", `image "nginx"`, 0},
	{`Failed to inspect image "": rpc error: code = Unavailable desc = connection error: desc = "transport: Error while dialing: dial unix /run/containerd/containerd.sock: connect: connection refused"`, ImagePullFailing, "runtime", node, 0},

	// No such image.
	{failed + `rpc error: code = NotFound desc = ` + absent, ImageUnavailable, image + " does not exist", image, 0},
	{backOff + `: ErrImagePull: rpc error: code = NotFound desc = ` + absent, ImageUnavailable, "does not exist", image, 0},
	{failed + unpack + `failed to resolve image: reg.example.com/shop/app:1.2: not found`, ImageUnavailable, "does not exist", image, 0},
	{daemon + `manifest for reg.example.com/shop/app:1.2 not found: manifest unknown: Requested image not found`, ImageUnavailable, "does not exist", image, 0},
	{daemon + `unknown: artifact shop/app:1.2 not found`, ImageUnavailable, "does not exist", image, 0},
	{failed + source + manifest + `manifest unknown`, ImageUnavailable, "does not exist", image, 0},
	{failed + source + manifest + `name unknown: Repository "shop" not found`, ImageUnavailable, "does not exist", image, 0},
	{failed + source + manifest + `unknown: Tag 1.2 was deleted or has expired. To pull, revive via time machine`, ImageUnavailable, "does not exist", image, 0},
	{failed + `unable to pull image or OCI artifact: pull image err: ` + source + manifest + `manifest unknown; artifact err: get manifest: build image source: ` + manifest + `manifest unknown`, ImageUnavailable, "does not exist", image, 0},
	{failed + `rpc error: code = NotFound desc = ` + unpack + `no match for platform in manifest: not found`, ImageUnavailable, "platform", image, 0},
	{failed + unpack + `not implemented: media type "application/vnd.docker.distribution.manifest.v1+prettyjws" is no longer supported since containerd v2.0, please rebuild the image`, ImageUnavailable, "too old", image, 0},
	{failed + unpack + `failed to copy: httpReadSeeker: failed open: could not fetch content descriptor sha256:732c (application/vnd.oci.image.layer.v1.tar+gzip) from remote: not found`, ImagePullFailing, "does not deliver", image, 0},
	{failed + unpack + `failed to get reader from content store: content digest sha256:732c: not found`, ImagePullFailing, "image store", node, 0},
	{failed + unpack + `failed to prepare extraction snapshot "extract-1 sha256:732c": parent snapshot sha256:11aa does not exist: not found`, ImagePullFailing, "image store", node, 0},
	{failed + resolve + `no resolve hosts: not found`, ImagePullFailing, "cannot be pulled: no resolve hosts", image, 0},
	{daemon + `error getting credentials - err: exec: "docker-credential-gcr": executable file not found in $PATH`, ImagePullFailing, "credentials", node, 0},

	// Not allowed.
	{failed + resolve + `pull access denied, repository does not exist or may require authorization: authorization failed: no basic auth credentials`, ImageUnavailable, "or needs credentials", registry, 0},
	{failed + resolve + `failed to authorize: failed to fetch oauth token: unexpected status: 403 Forbidden`, ImageUnavailable, "does not allow", registry, 0},
	{failed + unpack + `failed to resolve image: ` + head + `: 401 Unauthorized`, ImageUnavailable, "does not allow", registry, 0},
	{failed + resolve + `unexpected status code https://reg.example.com/v2/shop/app/manifests/1.2: 403 Forbidden`, ImageUnavailable, "does not allow", registry, 0},
	{failed + source + `Requesting bearer token: invalid status code from registry 403 (Forbidden)`, ImageUnavailable, "does not allow", registry, 0},
	{failed + source + manifest + `unauthorized: access to the requested resource is not authorized`, ImageUnavailable, "does not allow", registry, 0},
	{daemon + `unauthorized: unauthorized to access repository: shop/app, action: pull: unauthorized to access repository: shop/app, action: pull`, ImageUnavailable, "does not allow", registry, 0},
	{daemon + `Head "https://reg.example.com/v2/shop/app/manifests/1.2": unauthorized: authentication required, visit https://example.com/help for more information.`, ImageUnavailable, "does not allow", registry, 0},
	{failed + anonymous, ImageUnavailable, "does not allow", registry, 0},
	{failed + resolve + head + `: 403 Forbidden`, ImageUnavailable, "does not allow", registry, 0},
	{failed + resolve + `pulling from host reg.example.com failed with status code [manifests timeout]: 401 Unauthorized`, ImageUnavailable, "does not allow", registry, 0},
	{failed + resolve + `pull access denied, repository does not exist or may require authorization: server message: insufficient_scope: authorization failed`, ImageUnavailable, "or needs credentials", registry, 0},
	{`Failed to pull image "timeout": Error response from daemon: pull access denied for timeout, repository does not exist or may require 'docker login': denied: requested access to the resource is denied`, ImageUnavailable, "or needs credentials", `registry "docker.io"`, 0},
	{daemon + `Head "https://reg.example.com/v2/shop/app/manifests/1.2": unauthorized`, ImageUnavailable, "does not allow", registry, 0},
	{daemon + `Head "https://reg.example.com/v2/shop/app/manifests/1.2": denied: access forbidden`, ImageUnavailable, "does not allow", registry, 0},
	{daemon + `Get https://reg.example.com/v2/shop/app/manifests/1.2: no basic auth credentials`, ImageUnavailable, "does not allow", registry, 0},
	{failed + source + manifest + `denied: Permission "artifactregistry.repositories.downloadArtifacts" denied on resource "projects/p" (or it may not exist)`, ImageUnavailable, "does not allow", registry, 0},
	{failed + source + `unable to retrieve auth token: invalid username/password: unauthorized: Please login`, ImageUnavailable, "does not allow", registry, 0},
	{daemon + `pull access denied for shop/app, repository does not exist or may require 'docker login': denied: Your authorization token has expired. Reauthenticate and try again.`, ImagePullFailing, "has expired", registry, 0},
	{daemon + `denied: You have reached your pull rate limit.`, ImagePullFailing, "limiting pulls", registry, transient},
	{daemon + `toomanyrequests: too many failed login attempts for username or IP address`, ImagePullFailing, "limiting pulls", registry, transient},
	{failed + source + manifest + `denied: Quota has been exceeded on namespace`, ImagePullFailing, "limiting pulls", registry, transient},
	{failed + resolve + head + `: 429 Too Many Requests`, ImagePullFailing, "limiting pulls", registry, transient},
	{failed + resolve + request + `Forbidden`, ImagePullFailing, "proxy", registry, 0},
	{daemon + `error pulling image configuration: download failed after attempts=1: denied: Request has expired`, ImagePullFailing, "does not deliver", image, 0},
	{failed + unpack + `mkdir /var/lib/containerd/tmp: permission denied`, ImagePullFailing, "permission denied", image, 0},
	{failed + resolve + head + `: 412 Precondition Failed`, ImagePullFailing, "holds", image, 0},
	{`image pull failed for reg.example.com/shop/app:1.2 because the signature validation failed: Source image rejected: A signature was required, but no signature exists`, ImagePullFailing, "signature", image, 0},

	// Several credentials, and mirrors.
	{failed + `[` + anonymous + `, rpc error: code = NotFound desc = ` + absent + `]`, ImageUnavailable, "does not exist", image, 0},
	{failed + `[` + resolve + head + `: 503 Service Unavailable, ` + anonymous + `]`, ImagePullFailing, "is failing", registry, 0},
	{failed + `[` + unpack + `a new complaint, ` + anonymous + `]`, ImagePullFailing, "a new complaint", image, 0},
	{failed + source + `(Mirrors also failed: ` + mirror + `manifest unknown` + origin + `manifest unknown`, ImageUnavailable, "does not exist", image, 0},
	{failed + source + `(Mirrors also failed: ` + mirror + `unauthorized: authentication required` + origin + `manifest unknown`, ImagePullFailing, "mirrors", registry, 0},
	{failed + source + `(Mirrors also failed: ` + mirror + "manifest unknown]\n" + mirror + `a new complaint` + origin + `manifest unknown`, ImagePullFailing, "a new complaint", registry, 0},
	{failed + source + `(Mirrors also failed: ` + mirror + `received unexpected HTTP status: 502 Bad Gateway` + origin + `manifest unknown`, ImagePullFailing, "502", registry, 0},
	{failed + resolve + head + `?ns=docker.io: 403 Forbidden`, ImagePullFailing, "a mirror", registry, 0},

	// The way there.
	{failed + `pull QPS exceeded`, ImagePullFailing, "kubelet", node, transient},
	{failed + resolve + request + `dial tcp 192.0.2.10:443: connect: connection refused`, ImagePullFailing, registry + " cannot be reached: connection refused", registry, 0},
	{failed + resolve + request + `net/http: TLS handshake timeout`, ImagePullFailing, "TLS handshake timeout", registry, 0},
	{failed + resolve + `failed to authorize: failed to fetch anonymous token: Get "https://reg.example.com/token": dial tcp 192.0.2.10:443: i/o timeout`, ImagePullFailing, "i/o timeout", registry, 0},
	{failed + resolve + request + `dial tcp: lookup reg.example.com on 10.0.0.2:53: no such host`, ImagePullFailing, "DNS: no such host", registry, 0},
	{failed + resolve + request + `dial tcp: lookup reg.example.com on 10.0.0.2:53: server misbehaving`, ImagePullFailing, "DNS: server misbehaving", registry, 0},
	{failed + resolve + request + `tls: failed to verify certificate: x509: certificate signed by unknown authority`, ImagePullFailing, "unknown authority", registry, 0},
	{failed + resolve + request + `http: server gave HTTP response to HTTPS client`, ImagePullFailing, "plain HTTP", registry, 0},
	{failed + resolve + head + `: 522 Origin Down`, ImagePullFailing, "is failing", registry, 0},
	{`image pull failed for reg.example.com/shop/app:1.2 because the registry is unavailable.`, ImagePullFailing, "is failing", registry, 0},
	{failed + `rpc error: code = Canceled desc = context canceled`, ImagePullFailing, "in time", registry, 0},
	{failed + unpack + `failed to extract layer sha256:732c: write /var/lib/containerd/x: no space left on device`, ImagePullFailing, "out of space", node, 0},
	{failed + unpack + `open /var/lib/containerd/x: too many open files`, ImagePullFailing, "overloaded", node, 0},
	{failed + unpack + `failed to extract layer sha256:732c: archive/tar: invalid tar header`, ImagePullFailing, "cannot be unpacked", image, 0},
}
