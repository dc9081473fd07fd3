package notify

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/episode/episodetest"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/remediate"
	"github.com/unstick/unstick/internal/wellknown"
)

const webhook = "https://s3cret.example.com/services/s3cret"

// world is a cluster and both receivers, in memory and on synctest's clock.
type world struct {
	*ct.Fake
	t      *testing.T
	store  *episode.Store
	policy *policy.Policy
	log    *zap.SugaredLogger
	logged *observer.ObservedLogs

	mu sync.Mutex
	// answer, if set, has the first say on each message in chat. A status of 0 accepts it.
	answer func(*http.Request) (int, error)
	chat   []string
	alerts [][]alert
}

func inWorld(t *testing.T, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		core, logged := observer.New(zap.DebugLevel)
		w := &world{Fake: ct.New(), t: t, policy: policy.Defaults(), log: zap.New(core).Sugar(), logged: logged}
		w.policy.Notify.Alertmanager.URL, w.policy.Notify.Slack.URLFile = "http://alertmanager/", filepath.Join(t.TempDir(), "url")
		require.NoError(t, os.WriteFile(w.policy.Notify.Slack.URLFile, []byte(webhook+"\n"), 0o600))
		w.store = episode.NewStore(w.Fake, remediate.New(w.Fake, nil))
		test(t, w)
		assert.NotContains(t, fmt.Sprint(logged.All()), "s3cret")
	})
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	toChat := r.URL.String() == webhook
	if toChat && w.answer != nil {
		if status, err := w.answer(r); err != nil {
			return nil, err
		} else if status != 0 {
			return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {"90"}}, Body: io.NopCloser(strings.NewReader(webhook))}, nil
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if toChat {
		var m message
		assert.NoError(w.t, json.NewDecoder(r.Body).Decode(&m))
		w.chat = append(w.chat, m.Text)
	} else {
		var alerts []alert
		assert.Equal(w.t, "http://alertmanager/api/v2/alerts", r.URL.String())
		assert.NoError(w.t, json.NewDecoder(r.Body).Decode(&alerts))
		w.alerts = append(w.alerts, alerts)
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func (w *world) replica() *Notifier {
	n := New(w.store, func() *policy.Policy { return w.policy }, w.log)
	n.client.Transport = w
	return n
}

// sweep has a new replica deliver, and stop a minute later.
func (w *world) sweep(namespaces ...string) {
	n := w.replica()
	for _, namespace := range namespaces {
		n.Deliver(namespace, w.Now())
	}
	time.Sleep(time.Minute)
	n.Close(w.t.Context())
}

func (w *world) open(namespace, workload, incident string) *episode.Episode {
	e := episodetest.Observed(namespace, workload, ct.Start.Add(-time.Hour))
	e.Status.Incident = incident
	require.NoError(w.t, w.store.Save(w.t.Context(), e))
	return e
}

func (w *world) change(e *episode.Episode, edit func(*episode.Status)) *episode.Episode {
	e, _, err := w.store.Update(w.t.Context(), e, func(e *episode.Episode) bool { edit(&e.Status); return true })
	require.NoError(w.t, err)
	return e
}

func heal(s *episode.Status) {
	s.Outcome, s.Reason, s.Ended, s.Observed = episode.Healed, episode.Unchanged, ct.Start, ct.Start
}

func remedy(s *episode.Status) {
	s.AddAction(*s.WouldHave)
	s.Outcome, s.Ended = episode.Remedied, ct.Start
}

func (w *world) leads() (leads []string) {
	for _, message := range w.chat {
		lead, _, _ := strings.Cut(message, ":")
		leads = append(leads, lead)
	}
	return leads
}

func TestAWorkloadThatASweepHasNotCountedIsNotAnnouncedBesideItsOutage(t *testing.T) {
	for incident, want := range map[string][]string{`Secret "shared"`: {"Outage"}, "": {"Outage", "Stuck"}} {
		inWorld(t, func(t *testing.T, w *world) {
			w.open("shop", "job/first", `Secret "shared"`)
			// Its grace ends, and a reconcile opens its episode, between a sweep and that sweep's messages.
			late := w.change(w.open("shop", "job/late", ""), func(s *episode.Status) { s.Observed = w.Now().Add(time.Second) })
			w.sweep("shop")
			require.Equal(t, []string{"Outage"}, w.leads())

			w.Advance(time.Second)
			w.change(late, func(s *episode.Status) { s.Incident = incident })
			w.sweep("shop")
			assert.Equal(t, want, w.leads())
		})
	}
}

func TestChatHearsEachThingOnceAndTheAlertIsRenewed(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		e := w.open("shop", "job/load", "")
		w.open("unswept", "job/load", "")
		w.sweep("shop")
		w.Forget()
		w.Advance(5 * time.Minute)
		w.sweep("shop")
		assert.Empty(t, w.Writes())
		assert.Equal(t, []string{"Stuck: `job/load` in `shop` (`team=data`), on `volume-source-missing`\n```\n" +
			"Secret \"db-login\" does not exist\nFix: create it, or correct its name\n" +
			"unstick: fail-job is held: the namespace's mode is observe\nManual: docs/causes.md#volume-source-missing\n```"}, w.chat)
		require.Len(t, w.alerts, 2)
		require.Len(t, w.alerts[1], 1)
		assert.Equal(t, w.Now().Add(time.Hour), w.alerts[1][0].EndsAt)
		assert.Equal(t, map[string]string{
			"alertname": "WorkloadStuck", "namespace": "shop", "workload": "job/load", "cause": "volume-source-missing", "team": "data",
		}, w.alerts[1][0].Labels)
		assert.Equal(t, "docs/causes.md#volume-source-missing", w.alerts[1][0].Annotations["manual"])

		w.change(e, remedy)
		w.sweep("shop")
		w.sweep("shop")
		assert.Equal(t, []string{"Stuck", "Remedy applied", "Ended"}, w.leads())
		require.Len(t, w.alerts, 3)
		assert.Equal(t, ct.Start, w.alerts[2][0].EndsAt)
		assert.NotContains(t, w.change(e, func(*episode.Status) {}).Labels, wellknown.Active)
	})
}

func TestAReceiverThatFailsLosesNothing(t *testing.T) {
	status := func(code int) func(*http.Request) (int, error) {
		return func(*http.Request) (int, error) { return code, nil }
	}
	for name, answer := range map[string]func(*http.Request) (int, error){
		"429": status(429), "500": status(500), "404": status(404), "400": status(400), "a redirect": status(302),
		"down": func(r *http.Request) (int, error) { return 0, fmt.Errorf("dial %s", r.URL) },
		"slow": func(r *http.Request) (int, error) { <-r.Context().Done(); return 0, r.Context().Err() },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				e := w.open("shop", "job/load", "")
				w.answer = answer
				w.sweep("shop")
				w.change(e, remedy)
				w.sweep("shop")
				assert.Empty(t, w.chat)
				assert.Len(t, w.alerts, 2, "the other receiver is not held up")
				assert.NotZero(t, w.logged.Len())

				w.answer = nil
				w.sweep("shop")
				assert.Equal(t, []string{"Stuck", "Remedy applied", "Ended"}, w.leads())
			})
		})
	}
}

func TestRetryAfterIsKept(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.open("shop", "job/load", "")
		var asked []time.Time
		w.answer = func(*http.Request) (int, error) {
			asked = append(asked, time.Now())
			return map[bool]int{true: 429}[len(asked) == 1], nil
		}
		n := w.replica()
		n.Deliver("shop", w.Now())
		time.Sleep(3 * time.Minute)
		n.Close(t.Context())
		require.Len(t, asked, 2)
		assert.Equal(t, 90*time.Second+batchDelay, asked[1].Sub(asked[0]))
		assert.Len(t, w.chat, 1)
	})
}

func TestTwoReplicasSendOneMessageAndADeadOneIsTakenOver(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.open("shop", "job/load", "")
		w.answer = func(*http.Request) (int, error) { time.Sleep(time.Second); return 0, nil }
		other := w.replica()
		other.Deliver("shop", w.Now())
		w.sweep("shop")
		other.Close(t.Context())
		assert.Len(t, w.chat, 1)

		w.change(w.open("shop", "job/other", ""), func(s *episode.Status) { s.Delivered.ClaimedUntil = w.Now().Add(claimTTL) })
		w.sweep("shop")
		assert.Len(t, w.chat, 1)
		w.Advance(claimTTL)
		w.sweep("shop")
		assert.Len(t, w.chat, 2)
	})
}

func TestAnOutageIsOneMessageAcrossNamespacesAndSweeps(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var members []*episode.Episode
		var namespaces []string
		for i := range 30 {
			namespaces = append(namespaces, fmt.Sprint("team-", i))
			members = append(members, w.open(namespaces[i], "job/load", `registry "example.com"`))
			if i >= 19 {
				w.sweep(namespaces[i])
			}
		}
		assert.Equal(t, []string{"Outage"}, w.leads())
		assert.Contains(t, w.chat[0], "and 10 more")

		for _, e := range members[:15] {
			w.change(e, heal)
		}
		w.sweep(namespaces...)
		for _, e := range members[15:29] {
			w.change(e, heal)
		}
		w.sweep(namespaces...)
		assert.Len(t, w.chat, 1, "one is still stuck")
		w.Advance(stragglerWait)
		w.sweep(namespaces...)
		assert.Equal(t, []string{"Outage", "Partly ended"}, w.leads())
		assert.Contains(t, w.chat[1], "29 healed, 1 still stuck")

		w.Advance(outageWindow)
		w.open("team-0", "job/later", `registry "example.com"`)
		w.sweep("team-0")
		assert.Equal(t, []string{"Outage", "Partly ended", "Outage"}, w.leads())
	})
}

func TestAnAlertFollowsItsTeamAndItsNextEpisode(t *testing.T) {
	ended, next := episodetest.Observed("shop", "job/load", ct.Start), episodetest.Observed("shop", "job/load", ct.Start)
	heal(&ended.Status)
	next.Status.Delivered.Alert = map[string]string{"team": "former"}
	alerts := alertsOf([]*episode.Episode{next, ended}, ct.Start, time.Hour)
	require.Len(t, alerts, 2)
	assert.Equal(t, []string{"former", "data"}, []string{alerts[0].Labels["team"], alerts[1].Labels["team"]})
	assert.Equal(t, []time.Time{ct.Start, ct.Start.Add(time.Hour)}, []time.Time{alerts[0].EndsAt, alerts[1].EndsAt})
}

func TestTextFromTheClusterPingsNobody(t *testing.T) {
	e := episodetest.Hostile(ct.Start)
	e.Status.Incident = episodetest.Markup
	e.Status.AddAction(episode.Action{Target: episodetest.Markup, ApprovedBy: episodetest.Markup})
	both := []*episode.Episode{e, e}
	for _, about := range []*topic{stuckTopic, actionTopic, endTopic} {
		for _, words := range []string{about.words(e), about.outage(both, 1)} {
			assert.Contains(t, words, "&lt;!channel&gt;")
			assert.NotRegexp(t, "[<>\x1b]|@here", words)
			assert.Contains(t, []int{0, 2}, strings.Count(words, "```"))
		}
	}
	assert.NotRegexp(t, "<!|<@|<http|@here", fmt.Sprint(alertAnnotations(e)))
	e.Status.Finding.Evidence = "<mailto:a@b|click> <slack://open> <example.com|click> <<!here> <none>"
	assert.Equal(t, "< mailto:a@b|click> < slack://open> < example.com|click> << !here> <none>", alertAnnotations(e)["evidence"])
	assert.NotContains(t, plain("@@channel"), "@channel")
	assert.Equal(t, "etl@sha256:ab me@example.com", plain("etl@sha256:ab me@example.com"))
}
