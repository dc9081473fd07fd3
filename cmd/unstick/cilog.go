package main

import (
	"bytes"
	"cmp"
	"io"

	"github.com/unstick/unstick/internal/report"
	"github.com/unstick/unstick/internal/text"
)

// ciEscaper keeps a CI runner from taking text from a cluster or a manifest for a workflow command.
// It passes on only whole lines, as a command may be split between two writes.
type ciEscaper struct {
	out     io.Writer
	pending []byte
}

func (e *ciEscaper) Write(data []byte) (int, error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	if end > 0 {
		e.pending = append(e.pending, data[:end]...)
		if err := e.flush(); err != nil {
			return 0, err
		}
	}
	e.pending = append(e.pending, data[end:]...)
	return len(data), nil
}

func (e *ciEscaper) flush() error {
	_, err := io.WriteString(e.out, text.CILog(string(e.pending)))
	e.pending = e.pending[:0]
	return err
}

// print runs write on standard output, through a ciEscaper. YAML is left as it is: an escape would change a value.
func (o *output) print(p *process, write func(io.Writer) error) error {
	if o.view.Format == report.YAML {
		return write(p.out)
	}
	escaper := &ciEscaper{out: p.out}
	return cmp.Or(write(escaper), escaper.flush())
}
