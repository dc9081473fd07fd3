package notify

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/lazy"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

const (
	alertName        = "WorkloadStuck"
	alertsPerRequest = 200
)

// alert is a postableAlert of Alertmanager's API v2. One whose end has passed is resolved.
type alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	StartsAt    time.Time         `json:"startsAt"`
	EndsAt      time.Time         `json:"endsAt"`
}

// deliverAlerts sends every open episode's alert again, which renews it and restores it to an
// Alertmanager that has restarted. Repeats do no harm, so replicas need not agree on who sends.
func deliverAlerts(ctx context.Context, r *round) error {
	episodes := slices.DeleteFunc(r.episodes, func(e *episode.Episode) bool {
		_, due := r.namespaces[e.Namespace]
		return !due || !e.Status.Delivered.Resolved.IsZero()
	})
	now := r.store.Now()
	url := strings.TrimSuffix(r.notify.Alertmanager.URL, "/") + "/api/v2/alerts"
	for batch := range slices.Chunk(alertsOf(episodes, now, time.Duration(r.notify.Alertmanager.Expiry)), alertsPerRequest) {
		if err := post(ctx, r.client, url, batch); err != nil {
			return err
		}
	}
	var err error
	for _, e := range episodes {
		sent, resolved := alertLabels(e), !e.IsOpen()
		if !resolved && maps.Equal(sent, e.Status.Delivered.Alert) {
			continue
		}
		err = errors.Join(err, r.record(ctx, e, func(delivered *episode.Delivered) {
			if delivered.Alert = sent; resolved {
				delivered.Resolved = now
			}
		}))
	}
	return err
}

func alertsOf(episodes []*episode.Episode, now time.Time, expiry time.Duration) []alert {
	var firing, resolved []alert
	fires := map[string]bool{}
	for _, e := range episodes {
		current := alert{Labels: alertLabels(e), Annotations: alertAnnotations(e), StartsAt: e.Spec.Since, EndsAt: e.Status.Ended}
		if e.IsOpen() {
			current.EndsAt = now.Add(expiry)
			firing, fires[labels.Set(current.Labels).String()] = append(firing, current), true
		} else {
			resolved = append(resolved, current)
		}
		// The labels have changed, as with a new team, and to Alertmanager that is another alert.
		if earlier := e.Status.Delivered.Alert; earlier != nil && !maps.Equal(earlier, current.Labels) {
			resolved = append(resolved, alert{Labels: earlier, Annotations: current.Annotations, StartsAt: e.Spec.Since, EndsAt: now})
		}
	}
	// The next episode of a series has the same labels as the one before.
	resolved = slices.DeleteFunc(resolved, func(a alert) bool { return fires[labels.Set(a.Labels).String()] })
	alerts := slices.Concat(resolved, firing)
	for i := range alerts {
		// Alertmanager refuses an alert that ends before it starts, and a node's clock may be ahead.
		if a := &alerts[i]; a.StartsAt.After(a.EndsAt) {
			a.StartsAt = a.EndsAt
		}
	}
	return alerts
}

func alertLabels(e *episode.Episode) map[string]string {
	set := map[string]string{}
	for key, value := range e.Status.Labels {
		set[policy.AlertLabel(key)] = value
	}
	set["alertname"], set["workload"], set["cause"] = alertName, e.Spec.Workload, string(e.Spec.Cause)
	if namespace := e.WorkloadNamespace(); namespace != "" {
		set["namespace"] = namespace
	}
	return set
}

// slackControls matches the start of a mention or a link, but not a word such as <none>. Chat would obey one
// if a template of Alertmanager passed it on, as those do not escape.
var slackControls = lazy.Regexp(`<([!@#]|[^\s<>]*[:.|])`)

func alertAnnotations(e *episode.Episode) map[string]string {
	status := &e.Status
	annotations := map[string]string{
		"summary": status.Finding.Summary, "fix": status.Finding.Fix, "evidence": status.Finding.Evidence,
		"remedy": status.Response(), "incident": status.Incident, "episode": e.Name, "manual": finding.Manual(e.Spec.Cause),
	}
	if !e.IsOpen() {
		annotations["outcome"] = status.Ending()
	}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	for key, value := range annotations {
		annotations[key] = withoutMentions(slackControls().ReplaceAllString(text.Line(value), "< $1"))
	}
	return annotations
}
