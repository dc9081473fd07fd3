package charset

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Gunzip unpacks r if it is gzip, and otherwise returns its bytes as they are. Reading
// fails past limit unpacked bytes, for a gzip bomb, and where the stream is cut or damaged.
func Gunzip(r io.Reader, limit int64) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	magic, err := buffered.Peek(2)
	switch {
	case errors.Is(err, io.EOF):
		return bytes.NewReader(magic), nil
	case err != nil:
		return nil, err
	case string(magic) != "\x1f\x8b":
		return buffered, nil
	}
	packed := &counter{source: buffered}
	stream, err := gzip.NewReader(packed)
	if err != nil {
		return nil, gzipError(err)
	}
	return &unpacker{stream: stream, packed: packed, limit: limit}, nil
}

// A stream that grows this much is refused long before the limit. Lists of near-identical
// pods grow about a hundredfold, and a gzip bomb a thousandfold.
const (
	maxRatio   = 400
	ratioAfter = 16 << 20
)

type counter struct {
	source io.Reader
	read   int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	c.read += int64(n)
	return n, err
}

type unpacker struct {
	stream      io.Reader
	packed      *counter
	read, limit int64
}

func (u *unpacker) Read(p []byte) (int, error) {
	n, err := u.stream.Read(p)
	u.read += int64(n)
	if excess := u.read - u.limit; excess > 0 {
		limit := resource.NewQuantity(u.limit, resource.BinarySI)
		return int(max(int64(n)-excess, 0)), fmt.Errorf("the gzip stream unpacks to more than the limit of %sB", limit)
	}
	if u.read > ratioAfter && u.read > maxRatio*u.packed.read {
		return n, fmt.Errorf("the gzip stream unpacks to more than the limit of %d times its size", maxRatio)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = gzipError(err)
	}
	return n, err
}

func gzipError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("the gzip stream is cut short")
	}
	return fmt.Errorf("the gzip stream is damaged: %w", err)
}
