package input

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/unstick/unstick/internal/lazy"
)

const (
	chunkSize = 64 << 10
	peekSize  = 4 << 10
)

// scanner is a window on a file's text, with what terminals and chats add to it taken out.
type scanner struct {
	source *bufio.Reader
	// rest is the text that has been fetched and not yet consumed. It starts in this line.
	rest string
	line int

	chunk   []byte
	fetched int64
	midLine bool
	// err is why there is no more to fetch.
	err error
}

func newScanner(text io.Reader) *scanner {
	return &scanner{source: bufio.NewReaderSize(text, chunkSize), line: 1}
}

// fetch adds to rest, and reports whether there was more. It at least doubles rest,
// so that a long line is not copied over and over.
func (s *scanner) fetch() bool {
	if s.err != nil {
		return false
	}
	s.chunk = s.chunk[:0]
	for s.err == nil && len(s.chunk) < max(chunkSize, len(s.rest)) {
		piece, err := s.source.ReadSlice('\n')
		s.chunk = append(s.chunk, piece...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			s.err = err
		}
	}
	chunk := string(s.chunk)
	if s.fetched == 0 && looksBinary(chunk) {
		s.err = errors.New("it is not text; gzip is the only archive that is unpacked")
		return false
	}
	if s.fetched += int64(len(chunk)); s.fetched > maxFile {
		s.err = errFileSize
	}
	s.rest += stripMarkup(chunk, s.midLine)
	s.midLine = !strings.HasSuffix(chunk, "\n")
	return chunk != ""
}

// offset is about how many bytes have been consumed.
func (s *scanner) offset() int64 { return s.fetched - int64(len(s.rest)) }

// ahead returns the next n bytes, or as many as are left.
func (s *scanner) ahead(n int) string {
	for len(s.rest) < n {
		if !s.fetch() {
			return s.rest
		}
	}
	return s.rest[:n]
}

func (s *scanner) done() bool { return s.ahead(1) == "" }

// broken reports whether the text has ended because no more could be read.
func (s *scanner) broken() bool { return s.done() && !errors.Is(s.err, io.EOF) }

// peek returns the rest of the line, or the start of one that is beyond the limit.
func (s *scanner) peek() string {
	for {
		if end := strings.IndexByte(s.rest, '\n'); end >= 0 {
			return s.rest[:end]
		}
		if len(s.rest) > maxObject || !s.fetch() {
			return s.rest
		}
	}
}

// peekStart returns as much of the line as it takes to tell its form. Thousands of documents may share one.
func (s *scanner) peekStart() string {
	line, _, _ := strings.Cut(s.ahead(peekSize), "\n")
	return line
}

// next consumes the rest of the line. One beyond the limit ends the file.
func (s *scanner) next() {
	line := s.peek()
	switch {
	case len(line) > maxObject:
		s.stop(tooLarge(s.line, "the line"))
	case len(line) == len(s.rest):
		s.rest = ""
	default:
		s.rest = s.rest[len(line)+1:]
		s.line++
	}
}

// stop gives up on the rest of the file.
func (s *scanner) stop(err error) { s.rest, s.err = "", err }

// following returns the first line after this one that is not blank.
func (s *scanner) following() string {
	_, after, _ := strings.Cut(s.ahead(peekSize), "\n")
	for line := range strings.Lines(after) {
		if !blank(line) {
			return strings.TrimSuffix(line, "\n")
		}
	}
	return ""
}

func looksBinary(chunk string) bool {
	const sample, tolerated = 512, 8
	controls := 0
	for _, b := range []byte(chunk[:min(len(chunk), sample)]) {
		if b < '\a' || b > '\r' && b < '\x1b' {
			controls++
		}
	}
	return controls > tolerated
}

var (
	// Colours and cursor movements, and the window titles that prompts set.
	escapes     = lazy.Regexp("\x1b\\[[0-9;?]*[A-Za-z]|\x1b\\][^\a\x1b\n]*(?:\a|\x1b\\\\)|\x1b\\(B")
	quoteMarker = lazy.Regexp(`\n(?:> ?)+`)
)

func stripMarkup(chunk string, midLine bool) string {
	if strings.Contains(chunk, "\x1b") {
		chunk = escapes().ReplaceAllString(chunk, "")
	}
	chunk = strings.ReplaceAll(chunk, "\x00", "")
	chunk = strings.ReplaceAll(chunk, "\u00a0", " ")
	switch {
	case !strings.Contains(chunk, ">"):
	case !midLine && chunk[0] == '>':
		chunk = quoteMarker().ReplaceAllString("\n"+chunk, "\n")[1:]
	case strings.Contains(chunk, "\n>"):
		chunk = quoteMarker().ReplaceAllString(chunk, "\n")
	}
	return chunk
}

func blank(line string) bool { return strings.TrimSpace(line) == "" }

// unindent returns the column at which a line's text starts, and the text.
func unindent(line string) (column int, text string) {
	for i := range len(line) {
		switch line[i] {
		case ' ':
			column++
		case '\t':
			column += 8 - column%8
		default:
			return column, strings.TrimRight(line[i:], " \t")
		}
	}
	return column, ""
}
