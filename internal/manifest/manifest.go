// Package manifest reads the manifests that kubectl apply would read, with kubectl's own parsers,
// and knows the line of each field. No error and no object holds the value of a Secret.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/unstick/unstick/internal/charset"
)

// Stdin is the file name of what is read from standard input.
const Stdin = "<stdin>"

// extensions are those of the files that kubectl takes from a folder.
var extensions = []string{".yaml", ".yml", ".json"}

// Options say how paths are read.
type Options struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Recursive includes the folders below a folder, as kubectl's -R does.
	Recursive bool
}

// Error is a file or a document that could not be read.
type Error struct {
	File string
	// Line is 0 if the whole file is meant.
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Read returns the objects in files, folders and standard input ("-"), in order, with Lists taken apart.
// A broken document does not hide the others. Input without any object is an error, as it is to kubectl:
// it is what a pipe delivers when the command before it has failed.
func Read(paths []string, options Options) ([]*Object, []*Error) {
	r := &reader{Options: options, seen: map[string]bool{}}
	for _, path := range paths {
		r.readPath(path)
	}
	if len(r.objects) == 0 && len(r.errors) == 0 {
		for _, file := range r.files {
			r.fail(file, 0, "there are no objects in it")
		}
	}
	return r.objects, r.errors
}

type reader struct {
	Options
	seen    map[string]bool
	files   []string
	objects []*Object
	errors  []*Error
}

func (r *reader) fail(file string, line int, message string) {
	r.errors = append(r.errors, &Error{File: file, Line: line, Message: message})
}

func (r *reader) failToOpen(file string, err error) {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	r.fail(file, 0, err.Error())
}

func (r *reader) readPath(path string) {
	if path == "-" {
		r.readStream(Stdin, r.Stdin)
		return
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		r.failToOpen(path, err)
	case !info.IsDir():
		r.readFile(path)
	case r.readFolder(path) > 0:
	case r.Recursive:
		r.fail(path, 0, "there is no .yaml, .yml or .json file in it")
	default:
		r.fail(path, 0, "there is no .yaml, .yml or .json file in it; -R reads the folders below it")
	}
}

// readFolder returns how many manifest files it found.
func (r *reader) readFolder(folder string) (found int) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		r.failToOpen(folder, err)
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case entry.IsDir() && r.Recursive:
			found += r.readFolder(path)
		case !entry.IsDir() && slices.Contains(extensions, filepath.Ext(path)):
			r.readFile(path)
			found++
		}
	}
	return found
}

func (r *reader) readFile(path string) {
	file, err := os.Open(path)
	if err != nil {
		r.failToOpen(path, err)
		return
	}
	defer file.Close()
	r.readStream(filepath.Clean(path), file)
}

func (r *reader) readStream(file string, stream io.Reader) {
	if r.seen[file] {
		return
	}
	r.seen[file] = true
	r.files = append(r.files, file)
	content, err := io.ReadAll(charset.NewReader(stream))
	if err != nil {
		r.failToOpen(file, err)
		return
	}
	r.readDocuments(file, content)
}
