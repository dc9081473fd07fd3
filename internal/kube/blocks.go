package kube

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"
)

// blockSize is some twenty pods. They have most of their bytes in common, and reading one unpacks them all.
const blockSize = 32 << 10

// blocks is an append-only run of records, compressed a block at a time. Reads may be concurrent.
type blocks struct {
	full [][]byte
	// open is the last block, which is not compressed yet.
	open []byte

	mu sync.Mutex
	// unpacked holds the blocks that were read last, the newest first.
	unpacked []unpackedBlock
}

type unpackedBlock struct {
	number uint32
	data   []byte
}

// position is where a record starts.
type position struct{ block, offset uint32 }

// A compressor takes over a megabyte, so all kinds share them.
var (
	compressors = sync.Pool{New: func() any {
		writer, _ := flate.NewWriter(nil, flate.BestSpeed) // It only refuses a level that does not exist.
		return writer
	}}
	decompressors = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

func (b *blocks) append(record []byte) position {
	if len(b.open) > 0 && len(b.open)+len(record) > blockSize {
		b.full, b.open = append(b.full, compress(b.open)), b.open[:0]
	}
	at := position{uint32(len(b.full)), uint32(len(b.open))}
	b.open = append(binary.AppendUvarint(b.open, uint64(len(record))), record...)
	return at
}

// read returns a record, which is valid until the next append.
func (b *blocks) read(at position) []byte {
	data := b.block(at.block)[at.offset:]
	length, start := binary.Uvarint(data)
	return data[start:][:length]
}

func (b *blocks) block(number uint32) []byte {
	const kept = 8
	if int(number) == len(b.full) {
		return b.open
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.unpacked, func(u unpackedBlock) bool { return u.number == number }); i >= 0 {
		return b.unpacked[i].data
	}
	data := decompress(b.full[number])
	b.unpacked = slices.Insert(b.unpacked[:min(len(b.unpacked), kept-1)], 0, unpackedBlock{number, data})
	return data
}

func compress(data []byte) []byte {
	var out bytes.Buffer
	writer := compressors.Get().(*flate.Writer)
	defer compressors.Put(writer)
	writer.Reset(&out)
	// A bytes.Buffer takes every write.
	_, _ = writer.Write(data)
	_ = writer.Close()
	return bytes.Clone(out.Bytes())
}

func decompress(packed []byte) []byte {
	reader := decompressors.Get().(io.Reader)
	defer decompressors.Put(reader)
	_ = reader.(flate.Resetter).Reset(bytes.NewReader(packed), nil) // It reads nothing yet.
	out := bytes.NewBuffer(make([]byte, 0, blockSize+2*bytes.MinRead))
	if _, err := out.ReadFrom(reader); err != nil {
		panic(fmt.Errorf("a block cannot be unpacked: %w", err))
	}
	return out.Bytes()
}
