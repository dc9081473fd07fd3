//go:build e2e

// Package proxy stands between unstick and an API server, to count requests and to spoil them.
package proxy

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

// Forward passes the request on to the API server, and returns its answer.
type Forward func() (*http.Response, error)

// Interceptor answers a request. It may work before and after calling forward, or never call it.
// An error cuts the client off without an answer. Interceptors run concurrently.
type Interceptor func(r *Request, forward Forward) (*http.Response, error)

// Proxy is a TLS reverse proxy on loopback. Like an API server, it speaks HTTP/2.
type Proxy struct {
	server   *httptest.Server
	upstream http.RoundTripper
	token    string

	mu          sync.Mutex
	interceptor Interceptor
	records     []*Record
}

// Start runs a proxy until the test ends. It adds no credentials of its own, so upstream
// must use a bearer token, which Config hands to the client.
func Start(t testing.TB, upstream *rest.Config) *Proxy {
	t.Helper()
	require.NotEmpty(t, upstream.BearerToken, "only a bearer token passes through a proxy")
	target, err := url.Parse(upstream.Host)
	require.NoError(t, err)
	anonymous := rest.AnonymousClientConfig(upstream)
	anonymous.DisableCompression = true // Whether to ask for gzip is the client's choice.
	transport, err := rest.TransportFor(anonymous)
	require.NoError(t, err)

	quiet := log.New(io.Discard, "", 0) // Broken connections are the purpose.
	p := &Proxy{upstream: transport, token: upstream.BearerToken}
	p.server = httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     roundTripper(p.exchange),
		FlushInterval: -1, // Watches stream.
		ErrorLog:      quiet,
		ErrorHandler:  func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	p.server.EnableHTTP2 = true
	p.server.Config.ErrorLog = quiet
	p.server.StartTLS()
	t.Cleanup(func() {
		p.Disconnect()
		p.server.Close()
	})
	return p
}

// Config returns the connection that leads through the proxy.
func (p *Proxy) Config() *rest.Config {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return &rest.Config{Host: p.server.URL, BearerToken: p.token, TLSClientConfig: rest.TLSClientConfig{CAData: authority}}
}

// Intercept sets who answers the requests that arrive from now on. With nil, the API server does.
func (p *Proxy) Intercept(interceptor Interceptor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.interceptor = interceptor
}

// Disconnect breaks every open connection, and with it every watch.
func (p *Proxy) Disconnect() { p.server.CloseClientConnections() }

// Requests returns the requests since the start or the last Reset, in the order of arrival.
func (p *Proxy) Requests() []Record {
	p.mu.Lock()
	defer p.mu.Unlock()
	records := make([]Record, len(p.records))
	for i, record := range p.records {
		records[i] = *record
	}
	return records
}

// Writes returns the requests that changed something, whatever the client was told.
func (p *Proxy) Writes() []Record {
	return slices.DeleteFunc(p.Requests(), func(r Record) bool { return !r.IsWrite() || r.Upstream/100 != 2 })
}

// Reset forgets the requests so far. The interceptor stays.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.records = nil
}

func (p *Proxy) exchange(out *http.Request) (*http.Response, error) {
	request, err := read(out)
	if err != nil {
		return nil, err
	}
	record := &Record{Request: *request}
	p.mu.Lock()
	p.records = append(p.records, record)
	interceptor := p.interceptor
	p.mu.Unlock()

	note := func(status *int, response *http.Response, err error) (*http.Response, error) {
		if err == nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			*status = response.StatusCode
		}
		return response, err
	}
	forward := func() (*http.Response, error) {
		response, err := p.upstream.RoundTrip(request.outgoing())
		return note(&record.Upstream, response, err)
	}
	var response *http.Response
	if interceptor == nil {
		response, err = forward()
	} else {
		response, err = interceptor(request, forward)
	}
	return note(&record.Status, response, err)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
