// Package saved reads what people save or paste from kubectl into a snapshot of the cluster.
package saved

import (
	"errors"
	"io"
	"time"

	"github.com/unstick/unstick/internal/cluster"
)

// Options supply what files may not say.
type Options struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Now is the time that the files show. If zero, it is inferred from them.
	Now time.Time
	// Clock is the wall clock, the last resort for text that has only ages.
	Clock time.Time
	// Namespace is for text that shows none. If empty, it is inferred from the text.
	Namespace string
}

// Input is all that could be read.
type Input struct {
	Snapshot *cluster.Snapshot
	// Problems name the file, the line and the cause of whatever could not be read.
	Problems []error
}

// Read reads files, folders from kubectl cluster-info dump, and "-" for standard input.
func Read(_ []string, _ Options) *Input {
	return &Input{Snapshot: cluster.NewSnapshot(), Problems: []error{errors.New("reading files is not written yet")}}
}
