//go:build e2e

package lab

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	mediaTypePrefix = "application/vnd.oci.image."
	manifestType    = mediaTypePrefix + "manifest.v1+json"
	onlyTag         = "1"
)

// Registry serves copies of the lab's busybox late, slowly or never, and records each attempt to pull one.
type Registry struct {
	host    string
	busybox []byte
	t       testing.TB

	mu     sync.Mutex
	images map[string]*Image
}

// Image is one repository of a Registry. It is refused until it is published.
type Image struct {
	// Reference is what a container names.
	Reference string

	refusal          int
	manifest, config []byte
	// layer is this image's own, so that a node never has it from another pull.
	layer []byte

	mu        sync.Mutex
	published bool
	download  time.Duration
	pulls     []Pull
}

// Pull is one attempt of the container runtime.
type Pull struct {
	At      time.Time
	Refused bool
}

// StartRegistry runs a registry on a free port of the loopback until the test ends.
func StartRegistry(t testing.TB) *Registry {
	t.Helper()
	dir := os.Getenv("LAB_DIR")
	if dir == "" {
		t.Skip("the node must reach this test's loopback: run it with test/lab/cluster exec")
	}
	busybox, err := os.ReadFile(filepath.Join(dir, "image", "layer.tar"))
	require.NoError(t, err)
	r := &Registry{busybox: busybox, t: t, images: map[string]*Image{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v2/{name}/manifests/{reference}", r.route(r.serveManifest))
	mux.HandleFunc("GET /v2/{name}/blobs/{digest}", r.route(r.serveBlob))
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.host = server.Listener.Addr().String()
	return r
}

// Add makes an image that is refused with an HTTP status: 404 if it is missing, or 403 if it is not allowed.
func (r *Registry) Add(name string, refusal int) *Image {
	r.t.Helper()
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	require.NoError(r.t, archive.AddFS(fstest.MapFS{"id": {Data: []byte(rand.Text())}}))
	require.NoError(r.t, archive.Close())

	image := &Image{Reference: r.host + "/" + name + ":" + onlyTag, refusal: refusal, layer: layer.Bytes()}
	image.config = fmt.Appendf(nil,
		`{"architecture":%q,"os":"linux","config":{"Env":["PATH=/bin"]},"rootfs":{"type":"layers","diff_ids":[%q,%q]}}`,
		runtime.GOARCH, digest(r.busybox), digest(image.layer))
	var err error
	image.manifest, err = json.Marshal(manifest{
		SchemaVersion: 2, MediaType: manifestType,
		Config: describe("config.v1+json", image.config),
		Layers: []descriptor{describe("layer.v1.tar", r.busybox), describe("layer.v1.tar", image.layer)},
	})
	require.NoError(r.t, err)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.images[name] = image
	return image
}

// Publish ends the refusals. From now on a pull works, and takes as long as download.
func (i *Image) Publish(download time.Duration) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.published, i.download = true, download
}

// Pulls returns the attempts so far, the oldest first.
func (i *Image) Pulls() []Pull {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.pulls)
}

func (r *Registry) route(serve func(http.ResponseWriter, *http.Request, *Image)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		image := r.images[request.PathValue("name")]
		r.mu.Unlock()
		if image == nil {
			http.NotFound(w, request)
			return
		}
		serve(w, request, image)
	}
}

func (r *Registry) serveManifest(w http.ResponseWriter, request *http.Request, image *Image) {
	image.mu.Lock()
	published := image.published
	// Each pull begins by resolving the tag, and asks for the rest by digest.
	if request.Method == http.MethodHead && request.PathValue("reference") == onlyTag {
		image.pulls = append(image.pulls, Pull{At: time.Now(), Refused: !published})
	}
	image.mu.Unlock()
	if !published {
		w.WriteHeader(image.refusal)
		return
	}
	w.Header().Set("Content-Type", manifestType)
	w.Header().Set("Docker-Content-Digest", digest(image.manifest))
	send(w, request, image.manifest, 0)
}

func (r *Registry) serveBlob(w http.ResponseWriter, request *http.Request, image *Image) {
	image.mu.Lock()
	download := image.download
	image.mu.Unlock()
	switch request.PathValue("digest") {
	case digest(image.config):
		send(w, request, image.config, 0)
	case digest(image.layer):
		send(w, request, image.layer, download)
	case digest(r.busybox):
		send(w, request, r.busybox, 0)
	default:
		http.NotFound(w, request)
	}
}

// send spreads a body over some time, since containerd gives up a download that makes no progress.
func send(w http.ResponseWriter, request *http.Request, body []byte, over time.Duration) {
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	const parts = 32
	for part := range slices.Chunk(body, len(body)/parts+1) {
		select {
		case <-request.Context().Done():
			return
		case <-time.After(over / parts):
		}
		_, _ = w.Write(part) // A client that has gone ends the context.
		_ = http.NewResponseController(w).Flush()
	}
}

type manifest struct {
	SchemaVersion int          `json:"schemaVersion"`
	MediaType     string       `json:"mediaType"`
	Config        descriptor   `json:"config"`
	Layers        []descriptor `json:"layers"`
}

type descriptor struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int    `json:"size"`
}

func describe(mediaType string, blob []byte) descriptor {
	return descriptor{MediaType: mediaTypePrefix + mediaType, Digest: digest(blob), Size: len(blob)}
}

func digest(blob []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(blob)) }
