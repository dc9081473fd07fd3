package kube

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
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

// compress uses S2. Deflate would pack tighter, and take several times as long to unpack.
func compress(data []byte) []byte {
	return bytes.Clone(s2.EncodeBetter(nil, data)) // The clone has no spare capacity.
}

func decompress(packed []byte) []byte {
	data, err := s2.Decode(nil, packed)
	if err != nil {
		panic(fmt.Errorf("a block cannot be unpacked: %w", err))
	}
	return data
}
