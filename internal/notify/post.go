package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

// refusal is an answer other than a success. Its body is dropped, as it may repeat the URL.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	return fmt.Sprintf("the receiver answered %d %s", r.status, http.StatusText(r.status))
}

// post sends JSON. Its error holds no part of the URL, which is all the credentials that a webhook has.
func post[T any](ctx context.Context, client *http.Client, url string, payload T) error {
	body, err := json.Marshal(payload)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // So that the connection can be used again.
	if response.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return &refusal{status: response.StatusCode, retryAfter: time.Duration(seconds) * time.Second}
}

// withoutAddress says what kind of failure it was. Each of Go's own errors names the host or the URL.
func withoutAddress(err error) error {
	_, unresolved := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	system, failed := errors.AsType[*os.SyscallError](err)
	switch {
	case unresolved:
		return errors.New("the receiver's name could not be resolved")
	case untrusted:
		return errors.New("the receiver's certificate is not trusted")
	case failed:
		return system
	case os.IsTimeout(err):
		return fmt.Errorf("the receiver did not answer within %s", requestTimeout)
	default:
		return errors.New("the connection ended without an answer")
	}
}
