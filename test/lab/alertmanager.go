//go:build e2e

package lab

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Alertmanager is a real one, which tells nobody.
type Alertmanager struct {
	URL string
	t   testing.TB
}

// Alert is one that fires.
type Alert struct {
	Labels, Annotations map[string]string
	EndsAt              time.Time
}

// StartAlertmanager runs one until the test ends.
func StartAlertmanager(t testing.TB) *Alertmanager {
	t.Helper()
	binary, err := exec.LookPath("prometheus-alertmanager")
	if err != nil {
		t.Skip("needs Debian's prometheus-alertmanager on the PATH")
	}
	dir := t.TempDir()
	config := filepath.Join(dir, "alertmanager.yaml")
	require.NoError(t, os.WriteFile(config, []byte("{route: {receiver: nobody}, receivers: [{name: nobody}]}"), 0o600))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := free.Addr().String()
	require.NoError(t, free.Close())

	cmd := exec.Command(binary, "--config.file", config, "--storage.path", dir, "--web.listen-address", address, "--cluster.listen-address=")
	cmd.Stderr = t.Output()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have ended, which the test has then noticed.
		_ = cmd.Wait()
	})
	a := &Alertmanager{URL: "http://" + address, t: t}
	require.Eventually(t, func() bool { _, err := a.firing(); return err == nil }, time.Minute, 100*time.Millisecond, "Alertmanager does not answer")
	return a
}

// Firing lists the alerts that are not resolved.
func (a *Alertmanager) Firing() []Alert {
	a.t.Helper()
	alerts, err := a.firing()
	require.NoError(a.t, err)
	return alerts
}

func (a *Alertmanager) firing() (alerts []Alert, err error) {
	response, err := client.Get(a.URL + "/api/v2/alerts")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&alerts)
	return alerts, err
}
