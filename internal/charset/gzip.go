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
// fails once more than limit bytes have been unpacked, or where the stream is cut or damaged.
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
	stream, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, gzipError(err)
	}
	return &unpacker{stream: stream, limit: limit}, nil
}

type unpacker struct {
	stream      io.Reader
	read, limit int64
}

func (u *unpacker) Read(p []byte) (int, error) {
	n, err := u.stream.Read(p)
	u.read += int64(n)
	if excess := u.read - u.limit; excess > 0 {
		limit := resource.NewQuantity(u.limit, resource.BinarySI)
		return int(max(int64(n)-excess, 0)), fmt.Errorf("the gzip stream unpacks to more than the limit of %sB", limit)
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
