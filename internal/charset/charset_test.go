package charset_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/unstick/unstick/internal/charset"
)

func read(t *testing.T, r io.Reader) string {
	t.Helper()
	text, err := io.ReadAll(charset.NewReader(r))
	require.NoError(t, err)
	return string(text)
}

func TestEveryEncodingGivesTheSameText(t *testing.T) {
	want := strings.Repeat("name: café 猜 😀\n\nnext\n", 500)
	for name, e := range map[string]encoding.Encoding{
		"UTF-8":           unicode.UTF8,
		"UTF-8 marked":    unicode.UTF8BOM,
		"UTF-16LE":        unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16BE":        unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-16LE marked": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE marked": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-32LE":        utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
		"UTF-32BE":        utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
		"UTF-32LE marked": utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		"UTF-32BE marked": utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
				encoded, err := e.NewEncoder().String(strings.ReplaceAll(want, "\n", lineEnd))
				require.NoError(t, err)
				assert.Equal(t, want, read(t, strings.NewReader(encoded)))
				assert.Equal(t, want, read(t, iotest.OneByteReader(strings.NewReader(encoded))))
			}
		})
	}
}

func TestOddBytes(t *testing.T) {
	for input, want := range map[string]string{
		"":                        "",
		"a":                       "a",
		"caf\xe9 \x93x\x94 né":    "café “x” né",
		"\uFEFFone\n\uFEFFtwo\n":  "one\ntwo\n",
		"one stray\x00 zero byte": "one stray\x00 zero byte",
	} {
		assert.Equal(t, want, read(t, strings.NewReader(input)))
	}
}

func TestALineIsPassedOnBeforeTheNextArrives(t *testing.T) {
	blocked := errors.New("read on")
	line := make([]byte, 64)
	n, err := charset.NewReader(io.MultiReader(strings.NewReader("first\r\n"), iotest.ErrReader(blocked))).Read(line)
	require.NoError(t, err)
	assert.Equal(t, "first\n", string(line[:n]))

	_, err = io.ReadAll(charset.NewReader(iotest.ErrReader(blocked)))
	assert.ErrorIs(t, err, blocked)
}

func pack(t testing.TB, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return packed.String()
}

func unpack(input string, limit int64) (string, error) {
	r, err := charset.Gunzip(strings.NewReader(input), limit)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	return string(text), err
}

func TestGunzip(t *testing.T) {
	text := strings.Repeat("x", 1024)
	packed := pack(t, text)
	for input, want := range map[string]string{"": "", "\x1f": "\x1f", text: text, packed: text} {
		got, err := unpack(input, 1024)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for input, want := range map[string]string{
		pack(t, text+"x"):                   "more than the limit of 1KiB",
		packed[:5]:                          "cut short",
		packed[:len(packed)-1]:              "cut short",
		packed[:len(packed)-8] + "checksum": "damaged",
	} {
		got, err := unpack(input, 1024)
		assert.ErrorContains(t, err, want)
		assert.LessOrEqual(t, len(got), 1024)
	}
}

func TestAGzipBombIsRefusedLongBeforeTheLimit(t *testing.T) {
	got, err := unpack(strings.Repeat(pack(t, strings.Repeat("\n", 1<<20)), 1000), 4<<30)
	assert.ErrorContains(t, err, "400 times its size")
	assert.Less(t, len(got), 32<<20)
}

func FuzzNewReader(f *testing.F) {
	for _, seed := range []string{"a\r\nb\r", "\xff\xfea\x00\r\x00", "\x00\x00\x00a", "caf\xe9", pack(f, "packed\r\n")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		unpacked, _ := unpack(input, 1<<20)
		text := read(t, strings.NewReader(unpacked))
		require.True(t, utf8.ValidString(text))
		require.NotContains(t, text, "\r")
		if utf8.ValidString(unpacked) && !strings.ContainsAny(unpacked, "\x00\r\uFEFF") {
			require.Equal(t, unpacked, text)
		}
	})
}
