//go:build e2e

package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/recording"
)

// Binary returns the command under test: $UNSTICK_BINARY, or else one built from the checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	require.NoError(t, err)
	return path
}

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("UNSTICK_BINARY"); path != "" {
		return path, nil
	}
	path := Path("unstick")
	if out, err := exec.Command("go", "build", "-C", Path(), "-o", path, "./cmd/unstick").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w: %s", err, out)
	}
	return path, nil
})

// Run runs the command as the administrator, and returns its output and exit status.
func Run(t testing.TB, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd := exec.Command(Binary(t), args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState == nil {
		require.NoError(t, err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// Report runs a command with -o json, which must succeed.
func Report(t testing.TB, args ...string) *finding.Report {
	t.Helper()
	stdout, stderr, status := Run(t, append(args, "-o", "json")...)
	require.Zero(t, status, stderr)
	var report finding.Report
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	return &report
}

// Policy is a policy file.
type Policy struct {
	Path string
	t    testing.TB
}

// NewPolicy writes a policy file.
func NewPolicy(t testing.TB, yaml string) *Policy {
	t.Helper()
	p := &Policy{Path: filepath.Join(t.TempDir(), "policy.yaml"), t: t}
	p.Set(yaml)
	return p
}

// Set replaces the policy in one step, as a kubelet does with a ConfigMap.
func (p *Policy) Set(yaml string) {
	p.t.Helper()
	require.NoError(p.t, os.WriteFile(p.Path+".new", []byte(yaml), 0o600))
	require.NoError(p.t, os.Rename(p.Path+".new", p.Path))
}

// Function is a running "unstick serve".
type Function struct {
	URL     string
	Process *os.Process

	t       testing.TB
	logPath string
	ended   chan struct{}
	status  int
}

// Line is what the tests read of one line of the function's log.
type Line struct {
	Message   string `json:"message"`
	Address   string `json:"address"`
	Namespace string `json:"namespace"`
	Object    string `json:"object"`
	Cause     string `json:"cause"`
	Action    string `json:"action"`
	Target    string `json:"target"`
	Guard     string `json:"guard"`
	Error     string `json:"error"`

	Namespaces []string `json:"namespaces"`
	Unfinished bool     `json:"unfinished"`
	Stuck      int      `json:"stuck"`
}

// Start runs the function on a free port until the test ends. Its log is shown if the test fails.
// With a policy it has the environment of the installed pod, and with none that of a laptop.
func Start(t testing.TB, connection *rest.Config, policy *Policy, args ...string) *Function {
	t.Helper()
	return StartBuild(t, Binary(t), connection, policy, args...)
}

// StartBuild is Start with another build of unstick.
func StartBuild(t testing.TB, binary string, connection *rest.Config, policy *Policy, args ...string) *Function {
	t.Helper()
	f := &Function{t: t, logPath: filepath.Join(t.TempDir(), "log"), ended: make(chan struct{})}
	log, err := os.Create(f.logPath)
	require.NoError(t, err)
	defer log.Close()
	cmd := exec.Command(binary, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+Kubeconfig(t, connection))
	if policy != nil {
		server, err := url.Parse(connection.Host)
		require.NoError(t, err)
		cmd.Env = append(cmd.Env, "UNSTICK_POLICY="+policy.Path,
			"KUBERNETES_SERVICE_HOST="+server.Hostname(), "KUBERNETES_SERVICE_PORT="+server.Port())
	}
	cmd.Stderr = log
	require.NoError(t, cmd.Start())
	f.Process = cmd.Process
	go func() {
		_ = cmd.Wait() // The status tells.
		f.status = cmd.ProcessState.ExitCode()
		close(f.ended)
	}()
	t.Cleanup(func() {
		if f.Kill(); t.Failed() {
			all := f.log()
			t.Logf("the end of the function's log:\n%s", all[max(len(all)-20_000, 0):])
		}
	})
	require.Eventually(t, func() bool { return len(f.Lines("Listening")) > 0 }, 30*time.Second, 5*time.Millisecond, "the function does not listen")
	f.URL = "http://" + f.Lines("Listening")[0].Address
	return f
}

// Kill ends the function with SIGKILL.
func (f *Function) Kill() {
	_ = f.Process.Kill() // It may have ended already.
	<-f.ended
}

// Stop ends the function with SIGTERM, and returns its exit status.
func (f *Function) Stop() int {
	require.NoError(f.t, f.Process.Signal(syscall.SIGTERM))
	<-f.ended
	return f.status
}

func (f *Function) log() string {
	data, _ := os.ReadFile(f.logPath) // It was created before the process.
	return string(data)
}

// Lines returns the lines of the log that have this message.
func (f *Function) Lines(message string) []Line {
	var lines []Line
	for raw := range strings.Lines(f.log()) {
		var line Line
		if json.Unmarshal([]byte(raw), &line) == nil && line.Message == message {
			lines = append(lines, line)
		}
	}
	return lines
}

var client = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// Send posts an event in binary mode, and returns the status of the answer.
// Like Knative, it sends the event again while it is asked to.
func (f *Function) Send(e *event.Event) (int, error) {
	return f.sendWhile(e, func(a answer) bool { return a.status == http.StatusServiceUnavailable })
}

// Attempt is Send for work that may fail. It waits for the work to end, and does not ask for it again.
func (f *Function) Attempt(e *event.Event) (int, error) {
	return f.sendWhile(e, func(a answer) bool { return strings.Contains(a.body, "not done yet") })
}

func (f *Function) sendWhile(e *event.Event, again func(answer) bool) (int, error) {
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		last, err := f.sendOnce(e)
		if !again(last) || time.Now().After(deadline) {
			return last.status, err
		}
	}
}

type answer struct {
	status int
	body   string
}

func (f *Function) sendOnce(e *event.Event) (answer, error) {
	recorded, err := recording.Of(e)
	if err != nil {
		return answer{}, err
	}
	request, err := recorded.To(context.Background(), f.URL)
	if err != nil {
		return answer{}, err
	}
	// With this key, which is not sent, the client sends again if the function has just closed an idle connection.
	request.Header["Idempotency-Key"] = nil
	response, err := client.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, string(body)}, err
}

// Ping asks for a sweep, and waits for it.
func (f *Function) Ping(namespace string) {
	f.t.Helper()
	status, err := f.Send(apiserversource.NewPing(namespace, time.Now()))
	require.NoError(f.t, err)
	require.Equal(f.t, http.StatusNoContent, status)
}

// Source does what an ApiServerSource does until the test ends: it hands on each change to
// the pods, Events and Jobs of a namespace.
func (c *Cluster) Source(namespace string, send func(*event.Event)) {
	c.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	wait, err := events.Watch(ctx, c.API, namespace, c.API.Kinds().Watched(namespace), send)
	c.t.Cleanup(func() {
		if cancel(); wait != nil {
			require.NoError(c.t, wait())
		}
	})
	require.NoError(c.t, err)
}
