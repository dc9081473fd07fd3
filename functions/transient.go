package functions

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/unstick/unstick/internal/finding"
)

// transientFailure holds the last of a task's requests that may succeed if it is sent again.
// A report has its errors only as text, and many of them last, such as an owner that may not be read.
type transientFailure struct{ last atomic.Pointer[error] }

type transientFailureKey struct{}

func withTransientFailure(ctx context.Context) (context.Context, *transientFailure) {
	failure := &transientFailure{}
	return context.WithValue(ctx, transientFailureKey{}, failure), failure
}

func noteTransientFailure(ctx context.Context, err error) {
	if failure, ok := ctx.Value(transientFailureKey{}).(*transientFailure); ok {
		failure.last.Store(&err)
	}
}

// in returns the failure if it may have cost the report a finding or a remedy. The client repeats some requests itself.
func (t *transientFailure) in(report *finding.Report) error {
	unresolved := func(f finding.Finding) bool { return undecided(&f) || f.Remedy.Status == finding.Failed }
	if last := t.last.Load(); last != nil && (len(report.Errors) > 0 || slices.ContainsFunc(report.Findings, unresolved)) {
		return *last
	}
	return nil
}

// transientTransport notes the requests that get no answer, a 429 or a 5xx.
type transientTransport struct{ next http.RoundTripper }

func (t transientTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		noteTransientFailure(request.Context(), err)
	} else if code := response.StatusCode; code == http.StatusTooManyRequests || code >= http.StatusInternalServerError {
		noteTransientFailure(request.Context(), fmt.Errorf("%s %s: %s", request.Method, request.URL.Path, response.Status))
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport, to cancel a request.
func (t transientTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
