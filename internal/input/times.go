package input

import (
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/lazy"
)

// timeLayouts are the spellings that leave no doubt about the day or the zone.
var timeLayouts = []string{
	time.RFC3339,
	time.RFC1123Z,
	"2006-01-02T15:04Z07:00",
	"2006-01-02 15:04:05Z07:00",
	"2006-01-0215:04:05Z07:00",
	"2006-01-02T15:04:05Z0700",
	"2006-01-02 15:04:05Z0700",
	"2006-01-02 15:04:05 Z07:00",
	"2006-01-02 15:04:05 Z0700",
	"2006-01-02 15:04:05 -0700 MST",
	"2006-01-02 15:04:05 UTC",
	"Mon, 2 Jan 2006 15:04:05 -0700",
	"Mon, 2 Jan 2006 15:04:05 GMT",
	"Mon, 2 Jan 2006 15:04:05 UTC",
}

// ParseTime reads a time that has its zone.
func ParseTime(text string) (time.Time, bool) {
	text = strings.ToUpper(text)
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at.UTC(), true
		}
	}
	return time.Time{}, false
}

// age is how long ago something happened. kubectl rounds down, so the truth lies
// between least and least+step. The zero age is an unknown one.
type age struct {
	least, step time.Duration
}

const ageExpr = `(?:(?:\d{1,5}[ydhms]){1,3}|<unknown>|<invalid>)`

var (
	agePart  = lazy.Regexp(`(\d{1,5})([ydhms])`)
	ageUnits = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "y": 365 * 24 * time.Hour}
)

// parseAge reads what ageExpr matches.
func parseAge(text string) age {
	if text == "<invalid>" {
		// The time lies ahead of kubectl's clock.
		return justNow
	}
	const implausible = 50 * 365 * 24 * time.Hour
	var a age
	for _, part := range agePart().FindAllStringSubmatch(strings.ToLower(text), 3) {
		count, _ := strconv.Atoi(part[1])
		a.step = ageUnits[part[2]]
		if time.Duration(count) > implausible/a.step {
			// Some versions print the age of a time that was never set.
			return age{}
		}
		a.least += time.Duration(count) * a.step
	}
	return a
}

func (a age) known() bool { return a.step > 0 }

// before returns the latest time that the age can mean, so that no grace is shortened.
func (a age) before(now time.Time) metav1.Time {
	if !a.known() {
		return metav1.Time{}
	}
	return metav1.NewTime(now.Add(-a.least))
}

// justNow stands for an age that is not shown, so that no grace is shortened.
var justNow = age{step: time.Second}
