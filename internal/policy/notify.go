package policy

import (
	"regexp"
	"time"
)

// History says how long episodes are kept once they have ended.
type History struct {
	Keep     Duration `yaml:"keep" doc:"How long an episode stays after it has ended."`
	Episodes int      `yaml:"episodes" doc:"The most ended episodes that stay in one namespace."`
}

// Notify says who is told of episodes.
type Notify struct {
	Labels       []string     `yaml:"labels" doc:"Labels to copy to episodes and alerts, from the workload, its owners, or else its Namespace."`
	Alertmanager Alertmanager `yaml:"alertmanager" doc:"Gets an alert for each open episode."`
	Slack        Slack        `yaml:"slack" doc:"A Slack-style incoming webhook."`
}

// Alertmanager is a receiver that speaks Alertmanager's API v2.
type Alertmanager struct {
	URL    string   `yaml:"url,omitempty" doc:"Alertmanager's base URL."`
	Expiry Duration `yaml:"expiry" doc:"How long an alert fires without a sweep to renew it. Keep it well above the time between sweeps."`
}

// Slack is a receiver of chat messages.
type Slack struct {
	URLFile string `yaml:"urlFile,omitempty" doc:"A file that holds the URL of a Slack-style incoming webhook."`
}

// OwnAlertLabels are those that every alert has.
var OwnAlertLabels = []string{"alertname", "namespace", "workload", "cause"}

var notInAlertLabel = regexp.MustCompile(`^[0-9]|[^A-Za-z0-9_]`)

// AlertLabel spells a Kubernetes label's key as Prometheus would: example.com/team becomes example_com_team.
func AlertLabel(key string) string { return notInAlertLabel.ReplaceAllString(key, "_") }

func defaultHistory() History { return History{Keep: Duration(14 * 24 * time.Hour), Episodes: 1000} }

func defaultNotify() Notify {
	return Notify{Labels: []string{"team"}, Alertmanager: Alertmanager{Expiry: Duration(time.Hour)}}
}
