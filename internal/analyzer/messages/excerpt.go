package messages

import (
	"strings"

	"github.com/unstick/unstick/internal/lazy"
	"github.com/unstick/unstick/internal/text"
)

const maxExcerpt = 200

// noise is what runtimes and drivers wrap around a cause, and the ids that change on each try.
var noise = lazy.Regexp(`rpc error: code = \w+ desc = |Error response from daemon: |Mounting command: .* Output: |` +
	`failed to (?:pull and unpack image|resolve reference|setup network for sandbox) "[^" ]*": | "?[0-9a-f]{64}"?`)

// excerpt shortens an unknown message. It keeps the end, where a chain of errors has its cause.
func excerpt(message string) string {
	s := text.Line(strings.TrimRight(noise().ReplaceAllString(message, ""), ". "))
	if len(s) <= maxExcerpt {
		return s
	}
	tail := strings.ToValidUTF8(s[len(s)-maxExcerpt:], "")
	if _, rest, ok := strings.Cut(tail, " "); ok {
		tail = rest
	}
	return "..." + tail
}
