package kube

import (
	"net/http"
	"sync/atomic"
	"time"
)

// serverClock tells the time as the API server has it, from the Date of its answers.
// Graces count from that server's timestamps, and the clock of the node or laptop
// that unstick runs on may be wrong.
type serverClock struct {
	local  func() time.Time
	offset atomic.Int64
}

func (c *serverClock) now() time.Time {
	return c.local().Add(time.Duration(c.offset.Load())).UTC()
}

// observe takes in the Date of an answer to a request sent at the given local time.
func (c *serverClock) observe(sent, date time.Time) {
	received := c.local()
	// Date is cut to the second, and was written at some moment between sending and receiving.
	if date.After(received) || date.Add(time.Second).Before(sent) {
		c.offset.Store(int64(date.Sub(received)))
	} else {
		c.offset.Store(0)
	}
}

func (c *serverClock) watch(next http.RoundTripper) http.RoundTripper {
	return &clockWatcher{clock: c, next: next}
}

type clockWatcher struct {
	clock *serverClock
	next  http.RoundTripper
}

func (w *clockWatcher) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := w.clock.local()
	response, err := w.next.RoundTrip(request)
	if err == nil {
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			w.clock.observe(sent, date)
		}
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport below.
func (w *clockWatcher) WrappedRoundTripper() http.RoundTripper { return w.next }
