// Package httpclient checks the URLs that users configure, and makes the clients that call them.
package httpclient

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"time"
)

// ParseURL accepts an http or https URL with a host. It has no error to quote the URL, which may hold a secret.
func ParseURL(raw string) (*url.URL, bool) {
	u, err := url.Parse(raw)
	return u, err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// New returns a client that trusts these roots, or the system's if they are nil. It follows no
// redirect: Go drops the Authorization header for another host, but would send the body there.
func New(timeout time.Duration, roots *x509.CertPool) *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}
	if roots != nil {
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &http.Client{
		Transport: transport, Timeout: timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
