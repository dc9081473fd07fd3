// Package recording reads, writes and sends recordings: one HTTP request with a CloudEvent a line.
package recording

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"golang.org/x/net/http/httpguts"

	"github.com/unstick/unstick/internal/charset"
)

const (
	maxLine     = 8 << 20
	maxUnpacked = 8 << 30
)

// Request is one line of a recording.
type Request struct {
	Method  string            `json:"method"`
	Path    string            `json:"path"`
	Headers map[string]string `json:"headers"`
	Body    json.RawMessage   `json:"body,omitempty"`

	// Line is where it stood in its file.
	Line int `json:"-"`
}

// Read yields the requests of a recording, and an error for each line that is not one.
// A line may also be a structured CloudEvent.
func Read(r io.Reader) iter.Seq2[Request, error] {
	return func(yield func(Request, error) bool) {
		unpacked, err := charset.Gunzip(r, maxUnpacked)
		if err != nil {
			yield(Request{Line: 1}, err)
			return
		}
		lines := bufio.NewScanner(charset.NewReader(unpacked))
		lines.Buffer(nil, maxLine)
		number := 1
		for ; lines.Scan(); number++ {
			if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
				request, err := parse(line)
				request.Line = number
				if !yield(request, err) {
					return
				}
			}
		}
		if err = lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			err = errors.New("the line is longer than 8 MiB")
		}
		if err != nil {
			yield(Request{Line: number}, err)
		}
	}
}

func parse(line []byte) (Request, error) {
	var parsed struct {
		Request
		SpecVersion string `json:"specversion"`
	}
	switch err := json.Unmarshal(line, &parsed); {
	case err != nil:
		return Request{}, fmt.Errorf("not a line of JSON: %w", err)
	case parsed.SpecVersion != "":
		return Request{Headers: map[string]string{"Content-Type": event.ApplicationCloudEventsJSON}, Body: bytes.Clone(line)}, nil
	case len(parsed.Headers) == 0:
		return Request{}, errors.New("neither a recorded request nor a CloudEvent")
	case string(parsed.Body) == "null":
		parsed.Body = nil
	}
	for name, value := range parsed.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return Request{}, fmt.Errorf("header %q is not valid in HTTP", name)
		}
	}
	return parsed.Request, nil
}

// To returns the request, addressed to a function. Only the event is taken from the recording:
// a file from someone else chooses neither the path nor any other header.
func (r Request) To(ctx context.Context, url string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	for name, value := range r.Headers {
		name = http.CanonicalHeaderKey(name)
		if strings.HasPrefix(name, "Ce-") || name == "Content-Type" {
			request.Header.Set(name, value)
		}
	}
	return request, nil
}

// Of returns the request that carries an event in binary mode.
func Of(e *event.Event) (Request, error) {
	request := &http.Request{Header: http.Header{}}
	if err := cehttp.WriteRequest(context.Background(), binding.ToMessage(e), request); err != nil {
		return Request{}, err
	}
	recorded := Request{Method: http.MethodPost, Path: "/", Headers: map[string]string{}, Body: e.Data()}
	for name := range request.Header {
		recorded.Headers[name] = request.Header.Get(name)
	}
	return recorded, nil
}
