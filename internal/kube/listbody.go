package kube

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

var errNoList = errors.New("the answer is not a list of that kind")

const (
	// protobufPrefix begins each answer in protobuf. A runtime.Unknown follows, which holds the list.
	protobufPrefix = "k8s\x00"
	// These are the numbers of the fields of that envelope, and of every list.
	typeField, listField     = 1, 2
	metadataField, itemField = 1, 2
	// largestItem is well above what etcd stores.
	largestItem = 64 << 20
)

// decodeList passes on the items of a page, and returns its token. client-go would hold the whole page,
// twice as bytes and once decoded. This holds one item.
func (a *API) decodeList(body io.Reader, kind Kind, to receiver) (string, error) {
	stream := bufio.NewReaderSize(body, 32<<10)
	if prefix, _ := stream.Peek(len(protobufPrefix)); string(prefix) != protobufPrefix {
		whole, err := io.ReadAll(stream)
		if err != nil {
			return "", err
		}
		list, is, err := a.decoder.Decode(whole, nil, nil)
		if err != nil {
			return "", fmt.Errorf("%w: %w", errNoList, err)
		}
		if is.Kind != kind.Name+"List" {
			return "", errNoList
		}
		return eachItem(list, to)
	}
	_, _ = stream.Discard(len(protobufPrefix)) // It has been peeked at.

	var is runtime.TypeMeta
	fields := fieldReader{stream: stream}
	number, data, err := fields.next()
	if err != nil {
		return "", err
	}
	if number != typeField || is.Unmarshal(data) != nil || is.Kind != kind.Name+"List" {
		return "", errNoList
	}
	number, size, err := fields.header()
	if err != nil {
		return "", err
	}
	if number != listField {
		return "", errNoList
	}
	var page metav1.ListMeta
	// The size tells a page that was cut off between two items from a whole one.
	for end := fields.read + size; fields.read < end; {
		if number, data, err = fields.next(); err != nil {
			return "", err
		}
		switch number {
		case metadataField:
			err = page.Unmarshal(data)
		case itemField:
			err = a.decodeItem(data, kind, to)
		}
		if err != nil {
			return "", err
		}
	}
	// Only a body that is read to its end leaves the connection for the next request.
	_, err = io.Copy(io.Discard, stream)
	return page.Continue, err
}

func (a *API) decodeItem(data []byte, kind Kind, to receiver) error {
	if to.byStatus && kind == Pods {
		return decodePodByStatus(data, to)
	}
	obj := a.kinds.newObject(kind)
	message, ok := obj.(protobuf)
	if !ok {
		return fmt.Errorf("%T cannot be read from protobuf", obj)
	}
	if err := message.Unmarshal(data); err != nil {
		return err
	}
	if to.wants(obj) {
		to.take(obj)
	}
	return nil
}

// decodePodByStatus leaves the spec, which is half of the work, until the pod is known to be wanted.
func decodePodByStatus(data []byte, to receiver) error {
	const specField = 2
	var (
		pod  corev1.Pod
		spec []byte
	)
	for len(data) > 0 {
		number, _, length := protowire.ConsumeField(data)
		if length < 0 {
			return protowire.ParseError(length)
		}
		// Each field is a message by itself, and decoding adds to what is there.
		if number == specField {
			spec = data[:length]
		} else if err := pod.Unmarshal(data[:length]); err != nil {
			return err
		}
		data = data[length:]
	}
	if !to.wants(&pod) {
		return nil
	}
	if err := pod.Unmarshal(spec); err != nil {
		return err
	}
	to.take(&pod)
	return nil
}

// fieldReader reads the fields of protobuf messages whose fields are all strings or messages.
type fieldReader struct {
	stream *bufio.Reader
	// read counts the bytes so far.
	read   uint64
	buffer []byte
}

// next returns a field. Its data is good until the next call.
func (r *fieldReader) next() (protowire.Number, []byte, error) {
	number, size, err := r.header()
	if err != nil {
		return 0, nil, err
	}
	if size > largestItem {
		return 0, nil, errNoList
	}
	r.buffer = slices.Grow(r.buffer[:0], int(size))[:size]
	r.read += size
	_, err = io.ReadFull(r.stream, r.buffer)
	return number, r.buffer, err
}

func (r *fieldReader) header() (number protowire.Number, size uint64, err error) {
	tag, err := binary.ReadUvarint(r)
	if err != nil {
		return 0, 0, err
	}
	number, wireType := protowire.DecodeTag(tag)
	if wireType != protowire.BytesType {
		return 0, 0, errNoList
	}
	size, err = binary.ReadUvarint(r)
	return number, size, err
}

// ReadByte implements io.ByteReader.
func (r *fieldReader) ReadByte() (byte, error) {
	r.read++
	return r.stream.ReadByte()
}
