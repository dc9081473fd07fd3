package input

import "fmt"

// The limits that docs/input.md states.
const (
	// maxFile, counted after unpacking, is four times 100,000 pods as indented JSON.
	maxFile = 4 << 30
	// maxObject also bounds a line and a description. etcd stores no object over 1.5 MiB.
	maxObject = 16 << 20
	maxValues = 500_000
	maxDepth  = 200
	// maxAliased is how much YAML aliases may add to one document.
	maxAliased = 1 << 20
	// maxProblems is how many problems of one file are spelled out.
	maxProblems = 20
)

var errFileSize = fmt.Errorf("it is larger than the limit of %d GiB", maxFile>>30)

func tooLarge(line int, what string) error {
	return errorAt(line, "%s is larger than the limit of %d MiB", what, maxObject>>20)
}

// checkLimits checks an object that has so many values, at so many levels, against the limits.
func checkLimits(line, values, depth int) error {
	switch {
	case depth > maxDepth:
		return errorAt(line, "the nesting is deeper than the limit of %d levels", maxDepth)
	case values > maxValues:
		return errorAt(line, "the object has more than the limit of %d values", maxValues)
	}
	return nil
}
