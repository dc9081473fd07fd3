// Package airflowtest is a stand-in for the REST API of Airflow 2 or 3. It keeps the traps of
// the real ones: Airflow 2 does a dry run unless told otherwise, and Airflow 3 fails every
// instance of a mapped task unless given an index.
package airflowtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/policy"
)

// The login that a new Airflow accepts. Token is always good as a bearer token.
const (
	Username = "unstick"
	Password = "s3cret:pass word"
	Token    = "static-t0ken"
)

// Write is a change to one task instance. In both versions a state and the note
// that goes with it are one Write.
type Write struct {
	airflow.TaskID
	State, Note string
}

// Airflow serves a list of tasks. It is safe for concurrent use.
type Airflow struct {
	version int
	conn    policy.Airflow
	routes  *http.ServeMux

	mu        sync.Mutex
	release   string
	tasks     []airflow.Task
	writes    []Write
	requests  []string
	password  string
	tokens    []string
	logins    int
	pageLimit int
	intercept func(http.ResponseWriter, *http.Request) bool
}

// New starts an Airflow of major version 2 or 3, which ends with the test.
func New(t testing.TB, version int, tasks ...airflow.Task) *Airflow {
	t.Helper()
	require.Contains(t, []int{2, 3}, version)
	a := &Airflow{version: version, password: Password, pageLimit: 100}
	a.release = map[int]string{2: "2.8.4", 3: "3.1.8"}[version]
	a.Put(tasks...)
	a.route()
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)

	a.conn = policy.Airflow{URL: server.URL, CredentialsFile: filepath.Join(t.TempDir(), "credentials")}
	require.NoError(t, os.WriteFile(a.conn.CredentialsFile, []byte(Username+":"+Password+"\n"), 0o600))
	return a
}

// Conn has the URL and the credentials file filled in, and nothing else.
func (a *Airflow) Conn() policy.Airflow { return a.conn }

// Put adds tasks, or replaces those of the same id. It is not recorded as a write.
func (a *Airflow) Put(tasks ...airflow.Task) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, task := range tasks {
		if known := a.find(task.TaskID); known != nil {
			*known = task
		} else {
			a.tasks = append(a.tasks, task)
		}
	}
}

// Writes lists every change that was made through the API.
func (a *Airflow) Writes() []Write {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.writes)
}

// Requests lists the method and URI of every request, refused and intercepted ones too.
func (a *Airflow) Requests() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.requests)
}

// SetPassword changes the password and expires every token that a login gave.
func (a *Airflow) SetPassword(password string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.password, a.tokens = password, nil
}

// SetRelease changes the version that the server reports. With 3.1.0 or 3.1.1 a PATCH ignores its index.
func (a *Airflow) SetRelease(release string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.release = release
}

// SetPageLimit caps the size of a page, as Airflow's maximum_page_limit does.
func (a *Airflow) SetPageLimit(limit int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pageLimit = limit
}

// Intercept shows each request to f first, which returns true if it has answered.
// It may call the Airflow's other methods. Nil removes it.
func (a *Airflow) Intercept(f func(http.ResponseWriter, *http.Request) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.intercept = f
}

// ServeHTTP lets a test serve the same Airflow behind TLS or a path prefix.
func (a *Airflow) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	a.requests = append(a.requests, fmt.Sprintf("%s %s", r.Method, r.URL.RequestURI()))
	intercept := a.intercept
	a.mu.Unlock()
	if intercept != nil && intercept(w, r) {
		return
	}
	// Both real servers decode a path before they pick a route.
	r = r.Clone(r.Context())
	r.URL.RawPath = ""
	a.mu.Lock()
	defer a.mu.Unlock()
	a.routes.ServeHTTP(w, r)
}

func (a *Airflow) find(id airflow.TaskID) *airflow.Task {
	if i := slices.IndexFunc(a.tasks, func(t airflow.Task) bool { return t.TaskID == id }); i >= 0 {
		return &a.tasks[i]
	}
	return nil
}
