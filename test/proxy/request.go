//go:build e2e

package proxy

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Request is what a client asked.
type Request struct {
	Method  string
	Path    string
	Query   url.Values
	Body    []byte
	Arrived time.Time

	// HTTP is what gets forwarded, with Body. An interceptor may change its URL and headers.
	HTTP *http.Request
}

// IsWrite reports whether the request would change something.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet && r.Method != http.MethodHead }

// IsEpisode reports whether the request is about episodes, which are no part of any remedy.
func (r Request) IsEpisode() bool { return strings.HasPrefix(r.Path, "/apis/unstick.dev/") }

// IsWatch reports whether the request opens a watch.
func (r Request) IsWatch() bool { return r.Query.Get("watch") == "true" || r.Query.Get("watch") == "1" }

// Record is a request and what became of it.
type Record struct {
	Request
	// Status is what the client was told, or 0 if nothing (yet).
	Status int
	// Upstream is what the API server answered, or 0 if it was not asked.
	Upstream int
}

func (r Record) String() string { return fmt.Sprintf("%s %s %d", r.Method, r.Path, r.Status) }

func read(r *http.Request) (*Request, error) {
	request := &Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(), Arrived: time.Now(), HTTP: r}
	if r.Body == nil {
		return request, nil
	}
	defer r.Body.Close()
	var err error
	request.Body, err = io.ReadAll(r.Body)
	return request, err
}

// outgoing lets a write run to its end even if the client goes away, so that its record is true.
func (r Request) outgoing() *http.Request {
	ctx := r.HTTP.Context()
	if r.IsWrite() {
		ctx = context.WithoutCancel(ctx)
	}
	out := r.HTTP.Clone(ctx)
	out.Body, out.ContentLength = nil, int64(len(r.Body))
	if len(r.Body) > 0 {
		out.Body = io.NopCloser(bytes.NewReader(r.Body))
	}
	return out
}
