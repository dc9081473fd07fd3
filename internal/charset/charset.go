// Package charset undoes what editors, shells and archivers do to a text file,
// so that parsers need only know UTF-8 with \n line ends.
package charset

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// NewReader returns the text of r as UTF-8 with \n line ends. The text may be UTF-8, UTF-16
// or UTF-32, with or without a byte order mark, and its lines may end in CRLF or CR. A byte
// that is not valid UTF-8 is read as Windows-1252. Nothing is read until the first Read.
func NewReader(r io.Reader) io.Reader { return &reader{source: r} }

type reader struct {
	source, text io.Reader
}

func (r *reader) Read(p []byte) (int, error) {
	if r.text == nil {
		r.text = decode(r.source)
	}
	return r.text.Read(p)
}

func decode(source io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(source, 64<<10)
	var text io.Reader = buffered
	// Wait for one code unit only: a live stream may have no more for a while.
	head, err := buffered.Peek(4)
	if err != nil {
		text = io.MultiReader(bytes.NewReader(head), failed{err})
	} else {
		head, _ = buffered.Peek(min(buffered.Buffered(), 256))
	}
	if wide := wideEncoding(head); wide != nil {
		text = transform.NewReader(text, wide.NewDecoder())
	}
	return transform.NewReader(text, &normalizer{})
}

// failed repeats an error that Peek has taken off its reader.
type failed struct{ err error }

func (f failed) Read([]byte) (int, error) { return 0, f.err }

// wideEncoding recognises UTF-16 and UTF-32 by the byte order mark, or else by where the
// zero bytes fall in text that is mostly ASCII. It returns nil for anything else.
func wideEncoding(head []byte) encoding.Encoding {
	var zeros [4]int
	for i, b := range head {
		if b == 0 {
			zeros[i%4]++
		}
	}
	mostly := func(a, b int) bool { return (zeros[a]+zeros[b])*4 > len(head) }
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case mostly(2, 2) && mostly(3, 3) && !mostly(0, 0):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case mostly(0, 0) && mostly(1, 1) && !mostly(3, 3):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case mostly(1, 3) && !mostly(0, 2):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case mostly(0, 2) && !mostly(1, 3):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

const byteOrderMark = '\uFEFF'

// normalizer turns line ends into \n and stray bytes into their Windows-1252 characters. It drops
// byte order marks wherever they are, since files joined with cat have one at each seam.
type normalizer struct {
	afterCR bool
}

func (t *normalizer) Reset() { t.afterCR = false }

func (t *normalizer) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(src) > 0 && len(src) <= len(dst) && !t.afterCR && normalized(src) {
		n := copy(dst, src)
		return n, n, nil
	}
	for read < len(src) {
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		if !atEOF && !utf8.FullRune(src[read:]) {
			return written, read, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(src[read:])
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(src[read])
		}
		switch {
		case r == '\r':
			written += utf8.EncodeRune(dst[written:], '\n')
		case r == '\n' && t.afterCR, r == byteOrderMark:
		default:
			written += utf8.EncodeRune(dst[written:], r)
		}
		t.afterCR = r == '\r'
		read += size
	}
	return written, read, nil
}

// normalized reports whether text needs no change, which is nearly always.
func normalized(text []byte) bool {
	return bytes.IndexByte(text, '\r') < 0 && utf8.Valid(text) && !bytes.Contains(text, []byte(string(byteOrderMark)))
}
