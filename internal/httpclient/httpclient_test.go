package httpclient

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAnHTTPURLWithAHostIsAccepted(t *testing.T) {
	for raw, want := range map[string]bool{
		"http://broker": true, "HTTPS://broker:8443/path?q": true,
		"": false, "broker:8080": false, "//broker": false, "ftp://broker": false, "http:///path": false, "http://a b": false,
	} {
		_, ok := ParseURL(raw)
		assert.Equal(t, want, ok, raw)
	}
}
