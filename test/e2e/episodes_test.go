//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
	sums "github.com/unstick/unstick/internal/history"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

func cronJobWithSecret(name, secret string) string {
	return fmt.Sprintf(`---
apiVersion: batch/v1
kind: CronJob
metadata: {name: %s}
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 1
          containers: [{name: app, image: %q, command: ["true"], envFrom: [{secretRef: {name: %s}}]}]
`, name, busybox, secret)
}

func historyOf(t *testing.T, namespace string) (*sums.History, map[string]episode.Record) {
	stdout, stderr, status := lab.Run(t, "history", "-n", namespace, "--since", "1d", "-o", "json")
	require.Zero(t, status, stderr)
	var h sums.History
	require.NoError(t, json.Unmarshal([]byte(stdout), &h))
	byWorkload := map[string]episode.Record{}
	for _, e := range h.Episodes {
		require.NotContains(t, byWorkload, e.Workload, "one trouble is one episode:\n%s", stdout)
		byWorkload[e.Workload] = e
	}
	return &h, byWorkload
}

// chat is a Slack-style webhook.
type chat struct {
	urlFile string
	down    atomic.Bool

	mu       sync.Mutex
	messages []string
}

func startChat(t *testing.T) *chat {
	c := &chat{urlFile: filepath.Join(t.TempDir(), "url")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct{ Text string }
		if c.down.Load() || !assert.NoError(t, json.NewDecoder(r.Body).Decode(&message)) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.messages = append(c.messages, message.Text)
	}))
	t.Cleanup(server.Close)
	require.NoError(t, os.WriteFile(c.urlFile, []byte(server.URL+"/hook\n"), 0o600))
	return c
}

// heard returns the first two words of each message, sorted.
func (c *chat) heard() (leads []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, message := range c.messages {
		leads = append(leads, strings.Join(strings.Fields(message)[:2], " "))
	}
	return slices.Sorted(slices.Values(leads))
}

const missingSecretsAreStuckSoon = "causes: {container-config: {grace: 5s}}\n"

// apart connects as unstick's account, but for the cluster's Lease. Through that, the missing
// Secrets of tests that run side by side would make one outage.
func apart(t *testing.T, c *lab.Cluster) *rest.Config {
	through := proxy.Start(t, c.Account())
	through.Intercept(func(r *proxy.Request, forward proxy.Forward) (*http.Response, error) {
		if path.Base(r.Path) == lease.ClusterName {
			return &http.Response{StatusCode: http.StatusForbidden, Header: http.Header{}, Body: http.NoBody}, nil
		}
		return forward()
	})
	return through.Config()
}

func TestObservingShowsWhichKillWouldHaveBeenWrong(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	alertmanager, chat := lab.StartAlertmanager(t), startChat(t)
	namespace := c.Namespace("history", policy.Observe)
	c.Kubectl("label", "namespace", namespace, "team=data")
	c.Apply(namespace, cronJobWithSecret("heals", "late-creds")+cronJobWithSecret("never", "never-creds"))
	p := lab.NewPolicy(t, missingSecretsAreStuckSoon+fmt.Sprintf("notify: {alertmanager: {url: %q}, slack: {urlFile: %q}}", alertmanager.URL, chat.urlFile))

	chat.down.Store(true)
	replicas := []*lab.Function{lab.Start(t, apart(t, c), p), lab.Start(t, apart(t, c), p)}
	sweepUntil := func(what string, holds func(map[string]episode.Record) bool) {
		c.Eventually(patience, what, func() bool {
			var sweeping sync.WaitGroup
			for _, f := range replicas {
				sweeping.Go(func() { f.Ping(namespace) })
			}
			sweeping.Wait()
			_, episodes := historyOf(t, namespace)
			return holds(episodes)
		})
	}
	sweepUntil("both remedies to be held by the mode alone", func(episodes map[string]episode.Record) bool {
		return episodes["cronjob/heals"].WouldHave != nil && episodes["cronjob/never"].WouldHave != nil && len(alertmanager.Firing()) == 2
	})

	for _, f := range replicas {
		f.Kill()
	}
	c.Kubectl("create", "secret", "generic", "late-creds", "-n", namespace)
	c.Eventually(patience, "a run to succeed", func() bool {
		return lab.Get[*batchv1.CronJob](c, kube.CronJobs, namespace, "heals").Status.LastSuccessfulTime != nil
	})
	c.Kubectl("delete", "events", "--all", "-n", namespace)
	assert.Len(t, alertmanager.Firing(), 2, "alerts fire on while nothing runs")

	chat.down.Store(false)
	replicas = []*lab.Function{lab.Start(t, apart(t, c), p), lab.Start(t, apart(t, c), p)}
	sweepUntil("the end to be delivered", func(episodes map[string]episode.Record) bool {
		delivered := episodes["cronjob/heals"].Delivered
		return !delivered.Resolved.IsZero() && !delivered.End.IsZero() && !episodes["cronjob/never"].Delivered.Stuck.IsZero()
	})
	h, episodes := historyOf(t, namespace)
	assert.Equal(t, sums.Counts{Episodes: 2, Open: 1, Healed: 1, WouldHaveActed: 2, WrongKills: 1}, h.Totals)
	assert.True(t, episodes["cronjob/heals"].WrongKill)
	assert.Equal(t, episode.Open, episodes["cronjob/never"].Outcome)
	assert.Contains(t, h.SuggestedPolicy, namespace)
	assert.Empty(t, failedJobs(c, namespace))
	assert.Equal(t, []string{"Ended: `cronjob/heals`", "Stuck: `cronjob/heals`", "Stuck: `cronjob/never`"}, chat.heard())
	assert.Regexp(t, `cronjob/never +\S+ +open .*never-creds`, c.Kubectl("get", "stuck", "-n", namespace, "-l", "team=data"))

	firing := alertmanager.Firing()
	require.Len(t, firing, 1)
	assert.Equal(t, map[string]string{
		"alertname": "WorkloadStuck", "namespace": namespace, "workload": "cronjob/never", "cause": string(episodes["cronjob/never"].Cause), "team": "data",
	}, firing[0].Labels)
	assert.Contains(t, firing[0].Annotations["summary"], "never-creds")

	c.Kubectl("delete", "cronjob", "never", "-n", namespace)
	sweepUntil("the last alert to be resolved", func(episodes map[string]episode.Record) bool {
		return episodes["cronjob/never"].Outcome == episode.Deleted && len(alertmanager.Firing()) == 0
	})
}

func TestApproveFailsOneJobOfAnOutage(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace, chat := c.Namespace("approve", policy.Enforce), startChat(t)
	for i := range 5 {
		job := jobOf(fmt.Sprint("j", i+1), busybox, "")
		c.Apply(namespace, strings.Replace(job, "command:", "envFrom: [{secretRef: {name: shared}}], command:", 1))
	}
	p := lab.NewPolicy(t, missingSecretsAreStuckSoon+fmt.Sprintf("notify: {slack: {urlFile: %q}}", chat.urlFile))
	c.Eventually(patience, "all five to be stuck", func() bool {
		incidents := lab.Report(t, "scan", "-n", namespace, "--policy", p.Path).Incidents
		return slices.ContainsFunc(incidents, func(i finding.Incident) bool { return strings.Contains(i.Shared, "shared") })
	})
	f := lab.Start(t, apart(t, c), p)
	c.Eventually(patience, "five episodes", func() bool {
		f.Ping(namespace)
		h, _ := historyOf(t, namespace)
		return h.Totals.Open == 5 && len(chat.heard()) > 0
	})

	approve := func(args ...string) (string, int) {
		command := []string{"approve", "job/j3", "-n", namespace, "--policy", p.Path, "--timeout", patience.String()}
		stdout, stderr, status := lab.Run(t, append(command, args...)...)
		return stdout + stderr, status
	}
	output, status := approve()
	assert.Equal(t, 2, status, output)
	assert.Contains(t, output, "fail-job on Job/j3")
	output, status = approve("--yes", "--policy", lab.NewPolicy(t, missingSecretsAreStuckSoon+"maxMode: observe").Path)
	assert.Equal(t, 1, status, output)
	assert.Contains(t, output, "maxMode is observe")

	c.Kubectl("create", "rolebinding", "viewer", "-n", namespace, "--clusterrole", "view", "--user", "viewer")
	output, status = approve("--yes", "--as", "viewer")
	assert.NotZero(t, status, output)
	assert.Nil(t, condition(lab.Get[*batchv1.Job](c, kube.Jobs, namespace, "j3"), batchv1.JobFailureTarget), "it has only the caller's rights")

	output, status = approve("--yes")
	require.Zero(t, status, output)
	c.Eventually(patience, "the episode to end", func() bool {
		f.Ping(namespace)
		_, episodes := historyOf(t, namespace)
		return !episodes["job/j3"].Delivered.End.IsZero() && len(failedJobs(c, namespace)) > 0
	})
	h, episodes := historyOf(t, namespace)
	assert.Equal(t, []string{"j3"}, failedJobs(c, namespace))
	assert.Equal(t, sums.Counts{Episodes: 5, Open: 4, Remedied: 1, Acted: 1}, h.Totals)
	user := c.Kubectl("auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")
	require.Len(t, episodes["job/j3"].Actions, 1)
	assert.Equal(t, user, episodes["job/j3"].Actions[0].ApprovedBy)
	assert.Contains(t, ownEvents(c, namespace, "RemedyApplied")[0].Message, "Approved by "+user)
	assert.Equal(t, []string{"Ended: `job/j3`", "Outage: many", "Remedy applied:"}, chat.heard())
}
