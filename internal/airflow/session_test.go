package airflow_test

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/airflow/airflowtest"
	"github.com/unstick/unstick/internal/policy"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func read(t *testing.T, client *airflow.Client) error {
	_, err := client.Task(t.Context(), extract.TaskID)
	return err
}

func requests(server *airflowtest.Airflow, part string) int {
	return len(slices.DeleteFunc(server.Requests(), func(r string) bool { return !strings.Contains(r, part) }))
}

func TestTheVersionIsAskedOnceAndOnlyIfNotSet(t *testing.T) {
	eachVersion(t, func(t *testing.T, version int) {
		server := airflowtest.New(t, version, extract)
		conn := server.Conn()
		conn.Version = version
		require.NoError(t, read(t, airflow.New(conn)))
		assert.Zero(t, requests(server, "/version"))

		client := airflow.New(server.Conn())
		require.NoError(t, read(t, client))
		require.NoError(t, read(t, client))
		assert.Equal(t, 1, requests(server, "/api/v2/version"))
	})
}

func TestAWrongVersionIsNotAMissingTask(t *testing.T) {
	eachVersion(t, func(t *testing.T, version int) {
		conn := airflowtest.New(t, version, extract).Conn()
		conn.Version = 5 - version
		err := read(t, airflow.New(conn))
		assert.ErrorContains(t, err, "check the url and the version")
		assert.NotErrorIs(t, err, airflow.ErrNotFound)
	})
}

func TestAnUpgradeIsNoticed(t *testing.T) {
	before, after := airflowtest.New(t, 2, extract), airflowtest.New(t, 3, extract)
	client := airflow.New(before.Conn())
	require.NoError(t, read(t, client))
	before.Intercept(func(w http.ResponseWriter, r *http.Request) bool { after.ServeHTTP(w, r); return true })
	assert.NoError(t, read(t, client))
}

func TestAServerThatIsNotAirflowGetsNoPassword(t *testing.T) {
	server := airflowtest.New(t, 3)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		assert.Empty(t, r.Header.Get("Authorization"))
		_, _ = io.WriteString(w, `{"version":"1.0"}`)
		return true
	})
	assert.ErrorContains(t, read(t, airflow.New(server.Conn())), "names no version 3")
	assert.Equal(t, []string{"GET /api/v2/version", "GET /api/v1/version"}, server.Requests())
}

func TestConcurrentCallersShareOneLoginAndOneRenewal(t *testing.T) {
	server := airflowtest.New(t, 3, extract)
	client := airflow.New(server.Conn())
	for logins := 1; logins <= 2; logins++ {
		var callers sync.WaitGroup
		for range 16 {
			callers.Go(func() { assert.NoError(t, read(t, client)) })
		}
		callers.Wait()
		assert.Equal(t, logins, requests(server, "/auth/token"))
		server.SetPassword(airflowtest.Password)
	}
}

func TestARotatedSecretIsReadAgain(t *testing.T) {
	eachVersion(t, func(t *testing.T, version int) {
		server := airflowtest.New(t, version, extract)
		client := airflow.New(server.Conn())
		require.NoError(t, read(t, client))

		server.SetPassword("second")
		write(t, server.Conn().CredentialsFile, "unstick:second")
		assert.NoError(t, client.Fail(t.Context(), extract.TaskID, ""))
		assert.Len(t, server.Writes(), 1)

		server.SetPassword("third")
		assert.ErrorContains(t, read(t, client), "401")
		write(t, server.Conn().CredentialsFile, "unstick:third")
		assert.NoError(t, read(t, client))
	})
}

func TestAMissingPermissionIsTriedOnlyOnceMore(t *testing.T) {
	server := airflowtest.New(t, 3, extract)
	client := airflow.New(server.Conn())
	require.NoError(t, read(t, client))
	server.Intercept(answering(http.MethodPatch, http.StatusForbidden, `{"detail":"Forbidden"}`))
	assert.ErrorContains(t, client.Fail(t.Context(), extract.TaskID, ""), "403")
	assert.Equal(t, 2, requests(server, "PATCH"))
}

func TestCredentialsFiles(t *testing.T) {
	pair := airflowtest.Username + ":" + airflowtest.Password
	eachVersion(t, func(t *testing.T, version int) {
		conn := airflowtest.New(t, version, extract).Conn()
		for content, want := range map[string]string{
			pair:                          "",
			"\ufeff" + pair + "\r\n":      "",
			airflowtest.Token + "\n":      "",
			"Bearer " + airflowtest.Token: "",
			"wrong-t0ken":                 "401",
			"\n":                          "neither",
			"unstick:":                    "neither",
			":s3cret":                     "neither",
			"unstick s3cret":              "neither",
			"unstick\ns3cret":             "not one line",
			"\xff\xfeu\x00:\x00p\x00":     "UTF-8",
		} {
			write(t, conn.CredentialsFile, content)
			err := read(t, airflow.New(conn))
			if want == "" {
				assert.NoError(t, err, "%q", content)
			} else if assert.ErrorContains(t, err, want, "%q", content) {
				assert.NotRegexp(t, "s3cret|t0ken", err.Error())
			}
		}
	})
}

func TestBadSettingsAreNamedAndSendNothing(t *testing.T) {
	server := airflowtest.New(t, 3, extract)
	for want, spoil := range map[string]func(*policy.Airflow){
		"not an http or https URL": func(c *policy.Airflow) { c.URL = "me:s3cret@airflow:8080" },
		"the url holds credential": func(c *policy.Airflow) { c.URL = strings.Replace(c.URL, "//", "//me:s3cret@", 1) },
		"has a query":              func(c *policy.Airflow) { c.URL += "?key=s3cret" },
		"must be 2 or 3":           func(c *policy.Airflow) { c.Version = 1 },
		"no credentialsFile":       func(c *policy.Airflow) { c.CredentialsFile = "" },
		"read the credentialsFile": func(c *policy.Airflow) { c.CredentialsFile += ".gone" },
		"read the caFile":          func(c *policy.Airflow) { c.CAFile = c.CredentialsFile + ".gone" },
		"no PEM certificate":       func(c *policy.Airflow) { c.CAFile = c.CredentialsFile },
	} {
		conn := server.Conn()
		spoil(&conn)
		err := read(t, airflow.New(conn))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
	assert.Empty(t, server.Requests())
}

func TestEchoedCredentialsStayOutOfErrors(t *testing.T) {
	basic := base64.StdEncoding.EncodeToString([]byte(airflowtest.Username + ":" + airflowtest.Password))
	eachVersion(t, func(t *testing.T, version int) {
		server := airflowtest.New(t, version, extract)
		for code, shape := range map[int]string{500: `{"detail":"ECHO"}`, 200: row(`"queued"`, `"ECHO"`)} {
			server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				echo := r.Header.Get("Authorization") + " " + airflowtest.Password
				return answering(http.MethodGet, code, strings.Replace(shape, "ECHO", echo, 1))(w, r)
			})
			err := read(t, airflow.New(server.Conn()))
			require.ErrorContains(t, err, "[hidden] [hidden]")
			assert.NotRegexp(t, "s3cret|t0ken|"+basic[:12], fmt.Sprintf("%+v", err))
		}
	})
}

func TestNothingFollowsARedirect(t *testing.T) {
	for _, c := range []struct {
		version int
		from    string
	}{{3, "/auth/token"}, {3, "/taskInstances"}, {2, "/taskInstances"}, {2, "/version"}} {
		server, elsewhere := airflowtest.New(t, c.version, extract), airflowtest.New(t, c.version, extract)
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.Contains(r.URL.Path, c.from) {
				return false
			}
			http.Redirect(w, r, elsewhere.Conn().URL+r.URL.RequestURI(), http.StatusTemporaryRedirect)
			return true
		})
		assert.ErrorContains(t, read(t, airflow.New(server.Conn())), "redirects are not followed")
		assert.Empty(t, elsewhere.Requests())
	}
}

func TestACustomCAAndAPathPrefix(t *testing.T) {
	eachVersion(t, func(t *testing.T, version int) {
		server := airflowtest.New(t, version, extract)
		front := httptest.NewUnstartedServer(http.StripPrefix("/team/airflow", server))
		front.Config.ErrorLog = log.New(io.Discard, "", 0)
		front.StartTLS()
		t.Cleanup(front.Close)
		conn := server.Conn()
		conn.URL = front.URL + "/team/airflow/"
		assert.ErrorContains(t, read(t, airflow.New(conn)), "certificate")

		conn.CAFile = filepath.Join(t.TempDir(), "ca.crt")
		write(t, conn.CAFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
		assert.NoError(t, read(t, airflow.New(conn)))
	})
}

func TestASilentAirflowTimesOut(t *testing.T) {
	server := airflowtest.New(t, 3)
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true })
	conn := server.Conn()
	conn.Timeout = policy.Duration(time.Millisecond)
	assert.ErrorIs(t, read(t, airflow.New(conn)), context.DeadlineExceeded)
}

func TestACallerStopsWaitingForAnothersLogin(t *testing.T) {
	server := airflowtest.New(t, 3, extract)
	entered, release := make(chan struct{}), make(chan struct{})
	server.Intercept(func(http.ResponseWriter, *http.Request) bool {
		server.Intercept(nil)
		close(entered)
		<-release
		return false
	})
	client := airflow.New(server.Conn())
	var first sync.WaitGroup
	first.Go(func() { assert.NoError(t, read(t, client)) })
	<-entered

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := client.Queued(ctx)
	assert.ErrorIs(t, err, context.Canceled)
	close(release)
	first.Wait()
}
