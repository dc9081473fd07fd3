// Package sink sends CloudEvents.
package sink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/cloudevents/sdk-go/v2/binding"
	cecontext "github.com/cloudevents/sdk-go/v2/context"
	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/cloudevents/sdk-go/v2/protocol"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"go.uber.org/zap"
	duckv1 "knative.dev/pkg/apis/duck/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/httpclient"
	"github.com/unstick/unstick/internal/text"
)

const (
	// The queue is bounded in events, and in bytes because a finding may carry many termination messages.
	maxQueuedEvents = 1024
	maxQueuedBytes  = 4 << 20
	// attemptTimeout limits one attempt.
	attemptTimeout = 5 * time.Second
	maxRetries     = 3
)

// Sink sends findings, actions, incidents and sweep summaries as CloudEvents, in order and
// in the background. What a slow or dead receiver cannot take is dropped and logged.
// A nil Sink sends nothing.
type Sink struct {
	sender    *cehttp.Protocol
	overrides map[string]string
	log       *zap.SugaredLogger
	// backoff doubles before each retry.
	backoff time.Duration

	queue   chan *event.Event
	abort   context.CancelFunc
	stopped chan struct{}
	// abandoned counts the events that were given up at the end. Read it after stopped.
	abandoned int

	mu     sync.Mutex
	bytes  int
	closed bool
}

var _ finding.Listener = (*Sink)(nil)

// New returns the sink that a Knative SinkBinding describes in env, by K_SINK,
// K_CE_OVERRIDES and K_CA_CERTS. Without K_SINK it returns nil. Close it when done.
func New(env map[string]string, log *zap.SugaredLogger) (*Sink, error) {
	address := strings.TrimSpace(env["K_SINK"])
	if address == "" {
		return nil, nil
	}
	var addressErr error
	target, ok := httpclient.ParseURL(address)
	if !ok {
		// Not quoted: a webhook's URL is often its secret.
		addressErr = errors.New("K_SINK is not an http or https URL")
	}
	overrides, overridesErr := parseOverrides(env["K_CE_OVERRIDES"])
	client, clientErr := newClient(env["K_CA_CERTS"], os.DirFS(trustBundles))
	if err := errors.Join(addressErr, overridesErr, clientErr); err != nil {
		return nil, err
	}
	sender, err := cehttp.New(cehttp.WithTarget(target.String()), cehttp.WithClient(*client), cehttp.WithIsRetriableFunc(retriable))
	if err != nil {
		return nil, err
	}
	if log == nil {
		log = zap.NewNop().Sugar()
	}

	ctx, abort := context.WithCancel(context.Background())
	s := &Sink{
		sender: sender, overrides: overrides, log: log, backoff: 200 * time.Millisecond,
		queue: make(chan *event.Event, maxQueuedEvents), abort: abort, stopped: make(chan struct{}),
	}
	go s.run(ctx)
	return s, nil
}

func parseOverrides(raw string) (map[string]string, error) {
	if strings.TrimSpace(raw) == "" {
		return nil, nil
	}
	var overrides duckv1.CloudEventOverrides
	if err := json.Unmarshal([]byte(raw), &overrides); err != nil {
		return nil, fmt.Errorf(`K_CE_OVERRIDES is not JSON such as {"extensions": {"cluster": "prod"}}: %w`, err)
	}
	// One bad extension would otherwise fail every event, long after the start.
	for name, value := range overrides.Extensions {
		if err := event.New().Context.SetExtension(name, value); err != nil {
			return nil, fmt.Errorf("K_CE_OVERRIDES: extension %q: %w", name, err)
		}
		if strings.ContainsFunc(value, unicode.IsControl) {
			return nil, fmt.Errorf("K_CE_OVERRIDES: extension %q holds a control character", name)
		}
	}
	return overrides.Extensions, nil
}

// enqueue encodes data at once, as it is the caller's to change afterwards.
func (s *Sink) enqueue(e *event.Event, data any) {
	for name, value := range s.overrides {
		e.SetExtension(name, value)
	}
	err := e.SetData(event.ApplicationJSON, data)
	if err == nil {
		err = s.admit(e)
	}
	if err != nil {
		s.logDrop(e, err)
	}
}

func (s *Sink) admit(e *event.Event) error {
	events, bytes := maxQueuedEvents, maxQueuedBytes
	if e.Type() != actionType {
		// The last quarter is kept for actions, so that a flood of findings cannot hide what was done.
		events, bytes = events/4*3, bytes/4*3
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return errors.New("the sink is closed")
	case len(s.queue) >= events || s.bytes+len(e.Data()) > bytes:
		return errors.New("the queue is full")
	}
	s.bytes += len(e.Data())
	s.queue <- e
	return nil
}

// release frees e's share of the queue, and reports whether Close has been called.
func (s *Sink) release(e *event.Event) (closing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bytes -= len(e.Data())
	return s.closed
}

func (s *Sink) run(ctx context.Context) {
	defer close(s.stopped)
	defer s.sender.Client.CloseIdleConnections()
	for e := range s.queue {
		transient, err := s.deliver(ctx, e)
		closing := s.release(e)
		if err == nil {
			continue
		}
		s.logDrop(e, err)
		if closing && transient {
			// The receiver is down, and the rest would only hold up the stop.
			s.abort()
			s.abandoned++
		}
	}
}

func (s *Sink) deliver(ctx context.Context, e *event.Event) (transient bool, err error) {
	// Not Send, which reads a refusal's whole body into its error. The library's own log would show the URL.
	ctx = cecontext.WithLogger(cecontext.WithRetriesExponentialBackoff(ctx, s.backoff, maxRetries), zap.NewNop().Sugar())
	reply, err := s.sender.Request(ctx, binding.ToMessage(e))
	if reply != nil {
		defer reply.Finish(nil) //nolint:errcheck // It only closes the body.
	}
	if protocol.IsACK(err) {
		return false, nil
	}
	if retried, ok := errors.AsType[*cehttp.RetriesResult](err); ok {
		err = retried.Result
	}
	if answer, ok := errors.AsType[*cehttp.Result](err); ok {
		status := answer.StatusCode
		return retriable(status), fmt.Errorf("the receiver answered %d %s", status, http.StatusText(status))
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return true, withURL.Err
	}
	return false, err
}

// retriable reports whether a Knative Broker would retry after this status.
func retriable(status int) bool {
	return status >= http.StatusInternalServerError || slices.Contains([]int{
		http.StatusNotFound, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests,
	}, status)
}

func (s *Sink) logDrop(e *event.Event, why error) {
	s.log.Warnw("Dropped an outgoing CloudEvent", "type", e.Type(), "id", e.ID(), zap.Error(why))
}

// Close sends what is queued. It gives up, with an error, when ctx ends or the receiver is down.
func (s *Sink) Close(ctx context.Context) error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	if !s.closed {
		s.closed = true
		close(s.queue)
	}
	s.mu.Unlock()

	defer s.abort()
	defer context.AfterFunc(ctx, s.abort)()
	<-s.stopped
	if s.abandoned > 0 {
		return fmt.Errorf("close the sink: %s not sent", text.Count(s.abandoned, "CloudEvent"))
	}
	return nil
}
