// Package episodetest makes up episodes for tests.
package episodetest

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
)

// Observed returns an open episode whose remedy the mode alone has held.
func Observed(namespace, workload string, since time.Time) *episode.Episode {
	e := episode.New(&finding.Finding{Namespace: namespace, Workload: workload, Cause: "volume-source-missing", Since: since}, nil)
	due := since.Add(5 * time.Minute)
	e.Status.Observed, e.Status.Labels = due, map[string]string{"team": "data"}
	e.Status.Finding = episode.Finding{
		Since: since, Due: due, Summary: `Secret "db-login" does not exist`, Fix: "create it, or correct its name",
		Evidence: `MountVolume.SetUp failed for volume "login" : secret "db-login" not found`,
		Commands: []string{"kubectl -n " + namespace + " get secrets"},
		Remedy:   episode.Remedy{Action: finding.FailJob, Status: finding.Held, Guard: finding.GuardMode, Reason: "the namespace's mode is observe"},
	}
	e.Status.WouldHave = &episode.Action{Action: finding.FailJob, Target: "Job/load", At: due, Since: since}
	return e
}

// Markup is what a container could say to be obeyed by a terminal, a browser, Markdown or chat.
const Markup = "<!channel> <@U1> @here \x1b[31m ``` [a](https://example.com) <https://example.com|a> | {{js}} " +
	`</script><img src=x onerror="document.title='obeyed'"><!--`

// Hostile returns a wrong kill with Markup wherever a cluster chooses the words.
func Hostile(now time.Time) *episode.Episode {
	e := Observed("shop", "airflow/dag/"+Markup, now.Add(-time.Hour))
	e.Status.Outcome, e.Status.Reason, e.Status.Ended = episode.Healed, episode.Unchanged, now
	found := &e.Status.Finding
	found.Summary, found.Fix, found.Evidence, found.Commands, found.Remedy.Reason = Markup, Markup, Markup, []string{Markup}, Markup
	return e
}

// Many returns two weeks of episodes of every sort, the same each time.
func Many(n int, now time.Time) []*episode.Episode {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	episodes := make([]*episode.Episode, n)
	for i := range episodes {
		team := pick("data", "payments", "search", "ml-platform")
		workload := fmt.Sprintf("%s-%d", pick("cronjob/nightly-export", "job/migrate", "cronjob/reconcile-ledger-with-the-warehouse"), i)
		e := Observed(team+pick("-prod", "-staging", "-batch"), workload, now.Add(-time.Duration(600+random.IntN(14*24*3600))*time.Second))
		e.Spec.Cause = finding.Cause(pick("volume-source-missing", "image-unavailable", "claim-missing", "crash-loop"))
		status := &e.Status
		status.Labels["team"] = team
		status.Ended = status.Observed.Add(time.Duration(random.ExpFloat64()*3*3600) * time.Second)
		switch chance := random.IntN(100); {
		case chance < 1 || status.Ended.After(now):
			status.Ended = time.Time{}
		case chance < 5 && e.Spec.Cause == "volume-source-missing":
			status.Outcome, status.Reason = episode.Healed, episode.Unchanged
		case chance < 50:
			status.Outcome, status.Reason = episode.Healed, episode.Edited
		case chance < 70:
			status.Outcome, status.Reason = episode.Deleted, episode.Gone
		default:
			status.AddAction(*status.WouldHave)
			status.Outcome, status.WouldHave = episode.Remedied, nil
			status.Finding.Remedy = episode.Remedy{Action: finding.FailJob, Status: finding.Applied}
		}
		episodes[i] = e
	}
	return episodes
}
