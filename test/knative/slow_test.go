//go:build e2e

package knative

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/test/lab"
)

// slowAPIServer relays TCP to the API server, and delays every answer. TLS passes through, so a pod keeps its own account.
func slowAPIServer(t *testing.T, c *lab.Cluster, delay time.Duration) (host, port string) {
	host = os.Getenv("UNSTICK_E2E_HOST")
	if host == "" {
		t.Skip("needs UNSTICK_E2E_HOST: an address of this machine that pods can reach and the API server's certificate names")
	}
	upstream, err := url.Parse(c.Config.Host)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, upstream.Host, delay)
		}
	}()
	_, port, err = net.SplitHostPort(listener.Addr().String())
	require.NoError(t, err)
	return host, port
}

// relay drops the connection at any error, which is how its client learns of it.
func relay(client net.Conn, address string, delay time.Duration) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	line := make(delayLine, 1024)
	go func() {
		defer close(line)
		_, _ = io.Copy(line, server)
	}()
	for next := range line {
		time.Sleep(time.Until(next.arrived.Add(delay)))
		_, _ = client.Write(next.data)
	}
}

type delayLine chan chunk

type chunk struct {
	arrived time.Time
	data    []byte
}

func (l delayLine) Write(data []byte) (int, error) {
	l <- chunk{time.Now(), bytes.Clone(data)}
	return len(data), nil
}
