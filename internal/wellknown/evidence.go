package wellknown

import (
	"encoding/json"
	"time"

	"github.com/unstick/unstick/internal/finding"
)

// LastRemedy is the part of a CronJob's annotation Evidence that tells of the last run that unstick ended.
type LastRemedy struct {
	At      time.Time      `json:"at"`
	Job     string         `json:"job"`
	Action  finding.Action `json:"action"`
	Cause   finding.Cause  `json:"cause"`
	Summary string         `json:"summary"`
}

// ReadLastRemedy reads the annotation's value. It returns zero if there is none, or if someone has spoiled it.
func ReadLastRemedy(evidence string) LastRemedy {
	var saved struct {
		LastRemedy LastRemedy `json:"lastRemedy"`
	}
	if err := json.Unmarshal([]byte(evidence), &saved); err != nil {
		return LastRemedy{}
	}
	return saved.LastRemedy
}
