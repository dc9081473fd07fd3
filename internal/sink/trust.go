package sink

import (
	"crypto/x509"
	"errors"
	"io/fs"
	"net/http"
	"strings"

	"github.com/unstick/unstick/internal/httpclient"
)

// trustBundles is where a SinkBinding mounts Knative's trust bundles, a file for each key of their ConfigMaps.
const trustBundles = "/knative-custom-certs"

// newClient trusts the bundles, and with them the given certificates or else the system's.
func newClient(caCerts string, bundles fs.FS) (*http.Client, error) {
	var roots *x509.CertPool
	if strings.TrimSpace(caCerts) != "" {
		roots = x509.NewCertPool()
		if !roots.AppendCertsFromPEM([]byte(caCerts)) {
			return nil, errors.New("K_CA_CERTS holds no PEM certificate")
		}
	}
	// Most pods have no such directory. In one that does, the kubelet keeps directories of its own,
	// and trust-manager may add formats other than PEM: neither is a reason not to start.
	files, _ := fs.Glob(bundles, "*")
	for _, name := range files {
		data, err := fs.ReadFile(bundles, name)
		if err != nil {
			continue
		}
		if roots == nil {
			if roots, err = x509.SystemCertPool(); err != nil {
				return nil, err
			}
		}
		roots.AppendCertsFromPEM(data)
	}
	return httpclient.New(attemptTimeout, roots), nil
}
