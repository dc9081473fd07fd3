package airflow

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/unstick/unstick/internal/text"
)

// maxMessage bounds how much of a server's words an error passes on.
const maxMessage = 500

// credentials are a username and password, or else a token.
type credentials struct{ username, password, token string }

// readCredentials never quotes the file.
func readCredentials(path string) (credentials, error) {
	if path == "" {
		return credentials{}, errors.New("no credentialsFile is set")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return credentials{}, fmt.Errorf("read the credentialsFile: %w", err)
	}
	line := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	// The prefix lets a token hold a colon.
	token, prefixed := strings.CutPrefix(line, "Bearer ")
	username, password, paired := strings.Cut(line, ":")
	switch {
	case !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl):
		return credentials{}, fmt.Errorf("the credentialsFile %s is not one line of UTF-8 text", path)
	case (prefixed || !paired) && isToken(token):
		return credentials{token: token}, nil
	case !prefixed && username != "" && password != "":
		return credentials{username: username, password: password}, nil
	default:
		return credentials{}, fmt.Errorf("the credentialsFile %s holds neither username:password nor a token", path)
	}
}

func isToken(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}

func (c credentials) basic() string {
	return base64.StdEncoding.EncodeToString([]byte(c.username + ":" + c.password))
}

func (c credentials) secrets() secrets {
	if c.token != "" {
		return secrets{c.token}
	}
	return secrets{c.password, c.basic()}
}

// secrets are what a server or proxy that echoes a request must not get into a log.
type secrets []string

// hide returns err with a message that is one short, harmless line without the secrets.
func (s secrets) hide(err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	// Longest first, or a short password inside a token would save the rest of the token.
	for _, secret := range slices.SortedFunc(slices.Values(s), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		message = strings.ReplaceAll(message, secret, "[hidden]")
	}
	return &hiddenError{message: text.Line(text.Cut(message, maxMessage)), cause: err}
}

// hiddenError matches its cause, but has no Unwrap by which to print it.
type hiddenError struct {
	message string
	cause   error
}

func (e *hiddenError) Error() string        { return e.message }
func (e *hiddenError) Is(target error) bool { return errors.Is(e.cause, target) }
