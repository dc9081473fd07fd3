package functions

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"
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

type limits struct{ requests, large *semaphore.Weighted }

func newLimits() *limits {
	return &limits{requests: semaphore.NewWeighted(maxRequests), large: semaphore.NewWeighted(maxLarge)}
}

// admit reads a request's body into memory, within the limits. Unless it fails,
// the caller must call done.
func (l *limits) admit(r *http.Request) (done func(), err error) {
	if r.ContentLength > maxBody {
		return nil, errTooLarge
	}
	if !l.requests.TryAcquire(1) {
		return nil, errBusy
	}
	body := new(bytes.Buffer)
	body.Grow(int(min(max(r.ContentLength, 0), smallBody)) + bytes.MinRead)
	done = func() { l.requests.Release(1) }
	_, err = body.ReadFrom(io.LimitReader(r.Body, smallBody+1))
	if err == nil && body.Len() > smallBody {
		if !l.large.TryAcquire(1) {
			done()
			return nil, errBusy
		}
		done = func() { l.large.Release(1); l.requests.Release(1) }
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
