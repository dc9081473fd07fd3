package airflow

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/unstick/unstick/internal/policy"
)

const (
	defaultTimeout = 5 * time.Second
	// maxBody leaves room for a page of tasks with their rendered templates.
	maxBody = 8 << 20
)

// ErrNoAnswer means that a request was sent, and that its result is not known.
var ErrNoAnswer = errors.New("no answer")

// Client talks to one Airflow. It is safe for concurrent use.
type Client struct {
	conn    policy.Airflow
	current atomic.Pointer[session]
	// opening lets one caller log in for all. Unlike a mutex, it can be waited for with a context.
	opening *semaphore.Weighted
}

// New returns a client without reading a file or sending a request.
func New(conn policy.Airflow) *Client {
	conn.Timeout = cmp.Or(conn.Timeout, policy.Duration(defaultTimeout))
	return &Client{conn: conn, opening: semaphore.NewWeighted(1)}
}

type request struct {
	method, path string
	body         any
}

// call sends the request that suits Airflow's version, and passes the answer to read.
// If an older session is refused, it tries once more with a new one: a refused request did nothing.
func (c *Client) call(ctx context.Context, build func(version) request, read func(version, []byte) error) (version, error) {
	for retried := false; ; retried = true {
		s, fresh, err := c.session(ctx)
		if err != nil {
			return 0, err
		}
		body, err := s.send(ctx, build(s.version))
		if err == nil {
			return s.version, s.secrets.hide(read(s.version, body))
		}
		if outdated(err) {
			c.drop(s)
			if !fresh && !retried {
				continue
			}
		}
		return 0, s.secrets.hide(err)
	}
}

func (c *Client) session(ctx context.Context) (s *session, fresh bool, err error) {
	if s := c.current.Load(); s != nil {
		return s, false, nil
	}
	if err := c.opening.Acquire(ctx, 1); err != nil {
		return nil, false, err
	}
	defer c.opening.Release(1)
	if s := c.current.Load(); s != nil {
		return s, false, nil
	}
	if s, err = open(ctx, c.conn); err != nil {
		return nil, false, err
	}
	c.current.Store(s)
	return s, true, nil
}

func (c *Client) drop(s *session) {
	if c.current.CompareAndSwap(s, nil) {
		s.http.CloseIdleConnections()
	}
}

// outdated reports whether reading the files and asking for the version again may cure err.
func outdated(err error) bool {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return true
	}
	refusal, ok := errors.AsType[*statusError](err)
	if !ok {
		return false
	}
	switch refusal.code {
	case http.StatusUnauthorized, http.StatusForbidden:
		// Airflow 3 answers 401 to an expired token, and 403 once its signing key has changed.
		return true
	case http.StatusNotFound:
		// An upgrade from 2 to 3 removes the routes.
		return !refusal.fromAirflow
	default:
		return false
	}
}

// send returns the body of a 2xx answer.
func (s *session) send(ctx context.Context, r request) ([]byte, error) {
	var payload []byte
	if r.body != nil {
		var err error
		if payload, err = json.Marshal(r.body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, r.method, s.base+r.path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "unstick")
	if payload != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if s.authorization != "" {
		req.Header.Set("Authorization", s.authorization)
	}

	resp, err := s.http.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// The whole URL would only repeat what the caller says.
		return nil, fmt.Errorf("%w from %s: %w", ErrNoAnswer, req.URL.Host, failure.Err)
	} else if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	switch {
	case resp.StatusCode/100 != 2:
		return nil, newStatusError(resp.StatusCode, body)
	case err != nil:
		return nil, fmt.Errorf("the answer broke off: %w", err)
	case len(body) > maxBody:
		return nil, fmt.Errorf("the answer is larger than %d MiB", maxBody>>20)
	}
	return body, nil
}

// statusError is an answer other than 2xx.
type statusError struct {
	code   int
	detail string
	// fromAirflow is set if the body has the shape of Airflow's errors, which a proxy's has not.
	fromAirflow bool
}

func newStatusError(code int, body []byte) *statusError {
	var problem struct {
		Title  string          `json:"title"`
		Detail json.RawMessage `json:"detail"`
	}
	if json.Unmarshal(body, &problem) != nil {
		return &statusError{code: code}
	}
	// A detail that is no string quotes the request back, and is left out.
	var detail string
	_ = json.Unmarshal(problem.Detail, &detail)
	return &statusError{code: code, detail: cmp.Or(detail, problem.Title), fromAirflow: problem.Detail != nil}
}

func (e *statusError) Error() string {
	message := fmt.Sprintf("the answer is %d %s", e.code, http.StatusText(e.code))
	switch {
	case e.code/100 == 3:
		return message + ", and redirects are not followed: set the url to where Airflow is"
	case e.code == http.StatusNotFound && !e.fromAirflow:
		return message + ", and not from Airflow's API: check the url and the version"
	case e.detail != "":
		return message + ": " + e.detail
	default:
		return message
	}
}

func (e *statusError) Is(target error) bool {
	return e.fromAirflow && (target == ErrNotFound && e.code == http.StatusNotFound ||
		target == ErrChanged && e.code == http.StatusConflict)
}
