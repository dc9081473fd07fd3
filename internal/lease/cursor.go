package lease

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"
)

// Cursor is how far the sweeps of a namespace have come whose pods cannot be listed in one.
// Its zero value is the start. Each is complete in itself, so it does not matter which of two replicas writes last.
type Cursor struct {
	// Began is when the first of these sweeps began.
	Began time.Time `json:"began"`
	// Resumed is when the latest of them began, if that is not the first.
	Resumed time.Time `json:"resumed,omitzero"`
	// Continue is the token of the next page. It is empty once all have been read.
	Continue string `json:"continue,omitempty"`
	// Pods counts those that have been listed.
	Pods int `json:"pods"`
	// Troubled names those of them that were in trouble and running. Overflow means that there may be more.
	Troubled []string `json:"troubled,omitempty"`
	Overflow bool     `json:"overflow,omitempty"`
}

// Expired reports whether a cursor is too old to go on from, as one is that was left when its namespace shrank.
func (c Cursor) Expired(now time.Time) bool { return now.Sub(c.Began) > 24*time.Hour }

// Idle reports whether no sweep has gone on from a cursor for a long time, as while its namespace had only one page.
func (c Cursor) Idle(now time.Time) bool {
	return !c.Began.IsZero() && now.Sub(cmp.Or(c.Resumed, c.Began)) > 2*time.Hour
}

// cursorsSize leaves most of the 256 KiB of a Lease's annotations to the budget and the outages.
const cursorsSize = 96 << 10

// Cursor returns a namespace's cursor.
func (l *Lease) Cursor(namespace string) Cursor { return cursorsIn(l.entries.cursors)[namespace] }

// SetCursor stores a namespace's cursor, or removes it if it is the start.
func (l *Lease) SetCursor(ctx context.Context, namespace string, cursor Cursor) error {
	return l.update(ctx, func(e *entries) (bool, error) {
		all, before := cursorsIn(e.cursors), e.cursors
		all[namespace] = cursor
		maps.DeleteFunc(all, func(_ string, c Cursor) bool { return c.Expired(l.reader.Now()) })
		stored, err := json.Marshal(all)
		switch {
		case err != nil:
			return false, err
		case len(stored) > cursorsSize:
			return false, fmt.Errorf("Lease %q has no room for another cursor", l.name)
		case len(all) == 0:
			stored = nil
		}
		e.cursors = string(stored)
		return e.cursors != before, nil
	})
}

// cursorsIn takes damaged cursors for the start, so that they keep nothing else on the Lease from working.
func cursorsIn(stored string) map[string]Cursor {
	var all map[string]Cursor
	if json.Unmarshal([]byte(stored), &all) != nil || all == nil {
		return map[string]Cursor{}
	}
	return all
}
