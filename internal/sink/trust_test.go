package sink

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASinkIsTrustedThroughABundle(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := &fstest.MapFile{Data: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
	other := &fstest.MapFile{Data: []byte("not PEM")}

	for name, row := range map[string]struct {
		caCerts string
		bundles fstest.MapFS
		trusted bool
	}{
		"no bundle":               {"", nil, false},
		"a bundle without the CA": {"", fstest.MapFS{"bundle.jks": other}, false},
		"a bundle with it":        {"", fstest.MapFS{"..data/ca.crt": ca, "bundle.jks": other, "ca.crt": ca}, true},
		"K_CA_CERTS beside one":   {string(ca.Data), fstest.MapFS{"bundle.jks": other}, true},
	} {
		client, err := newClient(row.caCerts, row.bundles)
		require.NoError(t, err, name)
		response, err := client.Get(server.URL)
		if !row.trusted {
			assert.ErrorContains(t, err, "certificate", name)
		} else if assert.NoError(t, err, name) {
			response.Body.Close()
		}
	}
}
