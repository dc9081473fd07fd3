package input

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const stdinName = "standard input"

func (c *collection) readPath(path string) {
	if path == "-" {
		if c.opts.Stdin == nil {
			c.addProblem(stdinName, errors.New("it is not available"))
			return
		}
		c.readStream(stdinName, c.opts.Stdin, true)
		return
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		c.readFolder(path)
		return
	}
	c.readFile(path, true)
}

func (c *collection) readFolder(root string) {
	objects, problems := c.objects, len(c.problems)
	// With the separator, a root that is a symbolic link is followed. The walk never returns an error.
	start := filepath.Clean(root) + string(filepath.Separator)
	_ = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			c.addProblem(path, err)
		case path != start && entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case isInputFile(path):
			c.readFile(path, false)
		}
		return nil
	})
	if c.objects == objects && len(c.problems) == problems {
		c.addProblem(root, errors.New("the folder holds no objects that kubectl printed"))
	}
}

// isInputFile keeps a folder's logs, pipes and devices from being read.
func isInputFile(path string) bool {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".gz")
	if name == "logs.txt" || strings.HasPrefix(name, ".") ||
		!slices.Contains([]string{".json", ".jsonl", ".yaml", ".yml", ".txt", ".md"}, filepath.Ext(name)) {
		return false
	}
	info, err := os.Stat(path)
	return err != nil || info.Mode().IsRegular()
}

func (c *collection) readFile(path string, named bool) {
	stream, err := os.Open(path)
	if err != nil {
		c.addProblem(path, err)
		return
	}
	defer stream.Close()
	if info, err := stream.Stat(); err == nil && info.Size() > maxFile {
		c.addProblem(path, errFileSize)
		return
	}
	c.readStream(path, stream, named)
}
