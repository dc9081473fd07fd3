package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/httpclient"
)

const (
	// claimTTL outlasts one request. A replica that dies while it sends holds the message up for that long.
	claimTTL = 2 * requestTimeout
	// outageWindow is how long further workloads are taken to be part of an outage that chat has been told of.
	outageWindow = time.Hour
	// stragglerWait is how long the end of an outage waits for the workloads that are still stuck.
	stragglerWait = 15 * time.Minute
)

// topic is one of the three messages that chat gets about an episode.
type topic struct {
	due   func(*episode.Episode) bool
	sent  func(*episode.Delivered) *time.Time
	words func(e *episode.Episode) string
	// outage returns the one message for all the episodes of an outage. Some others of it may still be open.
	outage func(episodes []*episode.Episode, open int) string
}

var (
	stuckTopic = &topic{
		due:   func(*episode.Episode) bool { return true },
		sent:  func(d *episode.Delivered) *time.Time { return &d.Stuck },
		words: stuckMessage, outage: outageMessage,
	}
	actionTopic = &topic{
		due:   func(e *episode.Episode) bool { return !e.Status.Delivered.Stuck.IsZero() && len(e.Status.Actions) > 0 },
		sent:  func(d *episode.Delivered) *time.Time { return &d.Action },
		words: actionMessage, outage: outageActionMessage,
	}
	endTopic = &topic{
		due: func(e *episode.Episode) bool {
			return !e.IsOpen() && !e.Status.Delivered.Stuck.IsZero() && !actionTopic.pending(e)
		},
		sent:  func(d *episode.Delivered) *time.Time { return &d.End },
		words: endMessage, outage: outageEndMessage,
	}
)

func (t *topic) pending(e *episode.Episode) bool {
	return t.due(e) && t.sent(&e.Status.Delivered).IsZero()
}

// message is the body of a Slack-style incoming webhook.
type message struct {
	Text        string `json:"text"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

func deliverChat(ctx context.Context, r *round) error {
	url, err := readURL(r.notify.Slack.URLFile)
	if err != nil {
		return err
	}
	slices.SortFunc(r.episodes, func(a, b *episode.Episode) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	var refused error
	for _, t := range []*topic{stuckTopic, actionTopic, endTopic} {
		for _, batch := range r.batches(t) {
			err := r.send(ctx, url, t, batch)
			// One message that is not accepted must not hold up all that follow.
			if refusal, ok := errors.AsType[*refusal](err); ok && refusal.status == http.StatusBadRequest {
				refused = err
			} else if err != nil {
				return err
			}
		}
	}
	return refused
}

// readURL reads the file for each round, so that a rotated Secret needs no restart.
func readURL(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("notify.slack.urlFile: %w", err)
	}
	url := strings.TrimSpace(string(content))
	if _, ok := httpclient.ParseURL(url); !ok {
		return "", fmt.Errorf("notify.slack.urlFile: %s does not hold one http or https URL", path)
	}
	return url, nil
}

// batches returns the episodes of each message that is due: one alone, or those of one outage.
func (r *round) batches(t *topic) [][]*episode.Episode {
	var batches [][]*episode.Episode
	outages := map[string]int{}
	for _, e := range r.episodes {
		if !t.pending(e) {
			continue
		}
		if i, known := outages[e.Status.Incident]; known {
			batches[i] = append(batches[i], e)
			continue
		}
		if e.Status.Incident != "" {
			outages[e.Status.Incident] = len(batches)
		}
		batches = append(batches, []*episode.Episode{e})
	}
	return slices.DeleteFunc(batches, func(batch []*episode.Episode) bool { return !slices.ContainsFunc(batch, r.ready) })
}

// ready holds an episode back until a sweep, as only that can tell an outage from one stuck workload.
// An episode with an action need not wait: the guards have ruled an outage out.
func (r *round) ready(e *episode.Episode) bool {
	swept, due := r.namespaces[e.Namespace]
	if swept.IsZero() {
		return due && len(e.Status.Actions) > 0
	}
	// A reconcile may have opened it after that sweep had counted.
	uncounted := e.Status.Observed.After(swept) && e.Status.Incident == "" && e.Status.Delivered.Stuck.IsZero()
	return !uncounted || !e.IsOpen() || len(e.Status.Actions) > 0
}

func (r *round) send(ctx context.Context, url string, t *topic, batch []*episode.Episode) error {
	now, first := r.store.Now(), batch[0]
	claimed := func(e *episode.Episode) bool { return e.Status.Delivered.ClaimedUntil.After(now) }
	announced, open := r.outageOf(first.Status.Incident, now)
	waitsForOthers := func(e *episode.Episode) bool { return now.Sub(e.Status.Observed) < stragglerWait }
	switch {
	case slices.ContainsFunc(batch, claimed):
		return nil
	case t == stuckTopic && !announced.IsZero():
		return r.markSent(ctx, t, batch, announced)
	case t == endTopic && open > 0 && first.Status.Applied == 0 && all(batch, waitsForOthers):
		return nil
	}
	first, won, err := r.store.Update(ctx, first, func(current *episode.Episode) bool {
		free := t.pending(current) && !claimed(current)
		current.Status.Delivered.ClaimedUntil = now.Add(claimTTL)
		return free
	})
	if !won {
		return err
	}
	words := t.words(first)
	if len(batch) > 1 || t == stuckTopic && first.Status.Incident != "" {
		words = t.outage(batch, open)
	}
	if err := post(ctx, r.client, url, message{Text: words}); err != nil {
		return errors.Join(err, r.record(ctx, first, func(d *episode.Delivered) { d.ClaimedUntil = time.Time{} }))
	}
	return r.markSent(ctx, t, batch, now)
}

// outageOf returns when chat was lately told of an outage, and how many of its episodes are open.
func (r *round) outageOf(incident string, now time.Time) (announced time.Time, open int) {
	for _, e := range r.episodes {
		if incident == "" || e.Status.Incident != incident {
			continue
		}
		if delivered := e.Status.Delivered; delivered.Outage && now.Sub(delivered.Stuck) < outageWindow {
			announced = delivered.Stuck
		}
		if e.IsOpen() {
			open++
		}
	}
	return announced, open
}

// markSent marks the first episode last, as that one holds the claim.
func (r *round) markSent(ctx context.Context, t *topic, batch []*episode.Episode, at time.Time) error {
	var err error
	for _, e := range slices.Backward(batch) {
		inOutage := t == stuckTopic && e.Status.Incident != ""
		err = errors.Join(err, r.record(ctx, e, func(d *episode.Delivered) {
			*t.sent(d), d.Outage, d.ClaimedUntil = at, d.Outage || inOutage, time.Time{}
		}))
	}
	return err
}

func all(episodes []*episode.Episode, holds func(*episode.Episode) bool) bool {
	return !slices.ContainsFunc(episodes, func(e *episode.Episode) bool { return !holds(e) })
}
