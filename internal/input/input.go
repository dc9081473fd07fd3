// Package input reads what people save or paste from kubectl into a snapshot of the cluster.
//
// A file is a run of forms (JSON, YAML, descriptions, tables) with anything at all between
// them. JSON and YAML go into the snapshot one object at a time. Text has ages for times and
// names for UIDs, so it is kept as partial objects until all is read, and then dated and linked.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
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
	Snapshot *kube.Snapshot
	// Objects counts the objects and rows that were read.
	Objects int
	// Problems name the file, the line and the cause of whatever could not be read.
	// They are safe to print on a terminal.
	Problems []error
	// Command is a kubectl command that prints the whole objects. It is set if the input has text, or only Events.
	Command string
}

// Read reads files, folders such as that of kubectl cluster-info dump, and "-" for standard input.
func Read(paths []string, opts Options) *Input {
	c := &collection{
		opts: opts, decoder: newDecoder(), snapshot: kinds().NewFileSnapshot(),
		unlinked: map[identity]kube.Object{}, fragmentSubjects: map[identity]bool{},
	}
	for _, path := range paths {
		c.readPath(path)
	}
	c.placeFragments()
	if c.objects == 0 && len(c.problems) == 0 {
		c.addProblem(strings.Join(paths, ", "), errors.New("there is nothing to judge: no object is listed"))
	}
	c.finish()
	return &Input{Snapshot: c.snapshot, Objects: c.objects, Problems: c.problems, Command: c.command()}
}

// collection is what the files have given so far.
type collection struct {
	opts     Options
	decoder  *decoder
	snapshot *kube.Snapshot
	problems []error
	objects  int
	// newest is the latest time at which anything is known to have happened.
	newest time.Time

	// unlinked holds the objects from JSON and YAML whose UIDs were taken out.
	unlinked map[identity]kube.Object
	partials []*partialObject
	// listed holds the rows of events tables.
	listed []*partialEvent
	// fragments do not say what they are about, and messages are those that stand in prose.
	fragments, messages []*fragment
	// fragmentSubjects holds the kind and name of each object that a fragment is about.
	fragmentSubjects map[identity]bool
	// wholeObjects counts those from JSON and YAML, and wholeEvents the Events among them.
	wholeObjects, wholeEvents int
	// namespaces are those that the input names, if any of it is text.
	namespaces map[string]bool
}

func (c *collection) command() string {
	if len(c.partials)+len(c.listed)+len(c.fragments) == 0 && !c.onlyEvents() {
		return ""
	}
	resources, scope := "pods,deploy,rs,sts,ds,jobs,cronjobs,pvc,events", "-A"
	if len(c.namespaces) == 1 {
		scope = "-n " + text.Name(slices.Collect(maps.Keys(c.namespaces))[0])
	}
	shows := func(kind string) bool {
		return c.fragmentSubjects[identity{kind: kind, name: unnamed}] ||
			slices.ContainsFunc(c.partials, func(s *partialObject) bool { return kube.KindOf(s.object).Name == kind })
	}
	if shows(kube.Nodes.Name) || shows("PodDisruptionBudget") {
		resources, scope = resources+",pdb,nodes", "-A"
	}
	if shows(kube.Namespaces.Name) {
		resources += ",namespaces"
	}
	return "kubectl get " + resources + " " + scope + " -o yaml"
}

// onlyEvents reports whether there are Events, and nothing else, in JSON or YAML.
func (c *collection) onlyEvents() bool { return c.wholeEvents > 0 && c.wholeEvents == c.wholeObjects }

// addProblem records a problem with a file. Names and causes may hold anything that the file does.
func (c *collection) addProblem(name string, err error) {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if place, ok := errors.AsType[*parseError](err); ok {
		name = fmt.Sprintf("%s:%d", name, place.line)
	}
	c.problems = append(c.problems, errors.New(text.Line(name+": "+text.Cut(err.Error(), 400))))
}

// parseError is what is wrong at one line.
type parseError struct {
	line  int
	cause string
}

func (d *parseError) Error() string { return d.cause }

func errorAt(line int, format string, args ...any) error {
	return &parseError{line: line, cause: fmt.Sprintf(format, args...)}
}
