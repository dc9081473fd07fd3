package functions

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/telemetry"
	"github.com/unstick/unstick/internal/text"
)

// errUnavailable marks a failure that a sender should retry.
var errUnavailable = errors.New("not ready")

// Handle receives one CloudEvent. It answers with an empty 204 when the work is done,
// and with 503 while that goes on, or if it has failed and may yet succeed.
func (f *Function) Handle(w http.ResponseWriter, r *http.Request) {
	if !f.awaitStart(r.Context()) {
		refuse(w, http.StatusServiceUnavailable, errStarting)
		return
	}
	if f.replay != nil && r.URL.Path == findingsPath {
		f.replay.ServeHTTP(w, r)
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, errors.New("send a CloudEvent with POST"))
		return
	}
	outcome, err := f.handle(r)
	outcome, status := classify(outcome, err)
	f.metrics.Request(r.Context(), outcome)
	switch status {
	case http.StatusNoContent:
		w.WriteHeader(status)
		return
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusRequestEntityTooLarge:
		w.Header().Set("Connection", "close")
	}
	refuse(w, status, err)
}

// classify returns the outcome that an event is counted under, and the status that it is answered with.
func classify(outcome string, err error) (string, int) {
	switch {
	case err == nil:
		return outcome, http.StatusNoContent
	case errors.Is(err, errBusy):
		return telemetry.Overloaded, http.StatusTooManyRequests
	case errors.Is(err, errUnfinished):
		return telemetry.Unfinished, http.StatusServiceUnavailable
	case errors.Is(err, errUnavailable), errors.Is(err, errTransient):
		return telemetry.Failed, http.StatusServiceUnavailable
	case errors.Is(err, errTooLarge):
		return telemetry.Refused, http.StatusRequestEntityTooLarge
	default:
		return telemetry.Refused, http.StatusBadRequest
	}
}

func (f *Function) handle(r *http.Request) (outcome string, err error) {
	done, err := f.limits.admit(r)
	if err != nil {
		return "", err
	}
	defer done()
	// Not sdk-go's receive handler, which under load gives one request another's message.
	e, err := cehttp.NewEventFromHTTPRequest(r)
	if errors.Is(err, binding.ErrUnknownEncoding) {
		err = errors.New("it has neither a known Ce-Specversion header nor the content type application/cloudevents+json")
	}
	if err == nil {
		err = e.Validate()
	}
	if err != nil {
		return "", fmt.Errorf("the request is not a valid CloudEvent: %w", err)
	}
	return f.receive(r.Context(), e)
}

// receive takes a valid event, from a request or from the function's own watch.
func (f *Function) receive(ctx context.Context, e *event.Event) (outcome string, err error) {
	hint, err := events.Parse(e)
	switch {
	case err != nil:
		return "", err
	case f.replay != nil:
		return f.replay.receive(logging.WithLogger(ctx, f.log), e, hint)
	case hint == events.Hint{}:
		return telemetry.Irrelevant, nil
	case f.live == nil:
		return "", fmt.Errorf("%w: %w", errUnavailable, f.unconnected)
	}
	return f.live.receive(ctx, finding.Digest(e.Source(), e.ID()), hint)
}

// awaitStart covers the moment in which func already serves requests and Start has not returned.
func (f *Function) awaitStart(ctx context.Context) bool {
	if f.hasStarted() {
		return true
	}
	select {
	case <-f.started:
	case <-ctx.Done():
	case <-time.After(hintResponseTimeout):
	}
	return f.hasStarted()
}

func refuse(w http.ResponseWriter, status int, reason error) {
	const longest = 1024
	http.Error(w, text.Cut(text.Line(strings.TrimSpace(reason.Error())), longest), status)
}
