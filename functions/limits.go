package functions

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"sync"
)

// Together these bound the memory of requests, however many arrive.
const (
	maxBody     = 4 << 20
	maxRequests = 128
	// A body above smallBody is rare, and only maxLarge of them are held at one time.
	smallBody = 128 << 10
	maxLarge  = 2
)

var (
	errTooLarge = errors.New("the body is larger than 4 MiB")
	errBusy     = errors.New("the function is busy")
)

// slots is a semaphore.
type slots chan struct{}

// take takes a slot if one is free now.
func (s slots) take() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) free() { <-s }

// bodies lends out the buffers of small bodies. Nothing keeps one: sdk-go copies what it reads.
var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

type limits struct{ requests, large slots }

func newLimits() *limits {
	return &limits{requests: make(slots, maxRequests), large: make(slots, maxLarge)}
}

// admit reads a request's body into memory, if there is room. Unless it fails,
// the caller must call done.
func (l *limits) admit(r *http.Request) (done func(), err error) {
	if r.ContentLength > maxBody {
		return nil, errTooLarge
	}
	if !l.requests.take() {
		return nil, errBusy
	}
	body := bodies.Get().(*bytes.Buffer)
	body.Grow(int(min(max(r.ContentLength, 0), smallBody)) + bytes.MinRead)
	done = func() { body.Reset(); bodies.Put(body); l.requests.free() }
	_, err = body.ReadFrom(io.LimitReader(r.Body, smallBody+1))
	if err == nil && body.Len() > smallBody {
		if !l.large.take() {
			done()
			return nil, errBusy
		}
		done = func() { l.large.free(); l.requests.free() }
		if _, err = body.ReadFrom(io.LimitReader(r.Body, maxBody-smallBody)); body.Len() > maxBody {
			err = errTooLarge
		}
	}
	if err != nil {
		done()
		return nil, err
	}
	r.Body = io.NopCloser(body)
	return done, nil
}
