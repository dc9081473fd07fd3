package messages

import (
	"cmp"
	"maps"
	"os"
	"strconv"
	"strings"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

// row is one kind of failure. In its texts, $name stands for a fact. The facts in subjects
// bring their own noun: $node is `node "n"`, or "the node" when it is not known.
type row struct {
	// says lists the wordings. One of them must be there.
	says []phrase
	// only, if set, must accept the facts as well.
	only func(facts) bool

	// cause is left out for the stage's explain-only cause.
	cause        finding.Cause
	summary, fix string
	// commands are left out where they need a fact that is not known.
	commands []command
	// shared is left empty where it needs a fact that is not known.
	shared string
	// driver is the storage driver to blame if the message names none.
	driver string
	// missing is the kind of the absent object, whose name is the fact "name".
	missing        string
	patient, vague bool
}

// command is what follows kubectl.
type command struct {
	line       string
	namespaced bool
}

func inNamespace(line string) command { return command{line: line, namespaced: true} }
func inCluster(line string) command   { return command{line: line} }

var (
	describePod  = []command{inNamespace("describe pod $pod")}
	describeNode = []command{inCluster("describe node $node")}
	podsOfNode   = []command{inCluster("get pods -A -o wide --field-selector spec.nodeName=$node")}
)

// facts are the context and what phrases have captured, by name.
type facts map[string]string

func (f facts) with(more facts) facts {
	merged := maps.Clone(f)
	maps.Copy(merged, more)
	return merged
}

var subjects = map[string]struct{ noun, unknown string }{
	"container": {"container", "the container"},
	"driver":    {"storage driver", "the storage driver"},
	"image":     {"image", "the image"},
	"namespace": {"namespace", "the pod's namespace"},
	"node":      {"node", "the node"},
	"registry":  {"registry", "the registry"},
	"volume":    {"volume", "a volume"},
}

// maxFact is longer than any valid name, and keeps a summary to a few lines.
const maxFact = 300

// write fills in a text, and reports whether every fact in it was known.
func (f facts) write(template string) (written string, complete bool) {
	complete = true
	written = os.Expand(template, func(name string) string {
		value := f[name]
		complete = complete && value != ""
		subject, isSubject := subjects[name]
		switch {
		case !isSubject:
			return text.Cut(text.Line(value), maxFact)
		case value == "":
			return subject.unknown
		default:
			return subject.noun + " " + strconv.Quote(text.Cut(value, maxFact))
		}
	})
	return written, complete
}

func (f facts) command(c command) (line string, complete bool) {
	complete = true
	var names []string
	format := os.Expand(c.line, func(name string) string {
		complete = complete && f[name] != ""
		names = append(names, f[name])
		return "%s"
	})
	namespace := ""
	if c.namespaced {
		namespace = f["namespace"]
	}
	return text.Kubectl(namespace, format, names...), complete
}

// meaning fills in the row. otherwise is the stage's explain-only cause.
func (r *row) meaning(f facts, otherwise finding.Cause) Meaning {
	f["driver"] = cmp.Or(f["driver"], r.driver)
	m := Meaning{Cause: cmp.Or(r.cause, otherwise), Volume: f["volume"], Patient: r.patient, Vague: r.vague}
	m.Summary, _ = f.write(r.summary)
	m.Summary = clause(m.Summary)
	m.Fix, _ = f.write(r.fix)
	if shared, complete := f.write(r.shared); complete {
		m.Shared = shared
	}
	if r.missing != "" {
		m.Missing = finding.Ref{Kind: r.missing, Name: f["name"]}
	}
	for _, c := range r.commands {
		if line, complete := f.command(c); complete {
			m.Commands = append(m.Commands, line)
		}
	}
	return m
}

// clause drops the full stop that quoted words may bring, but not the mark of a cut.
func clause(s string) string {
	if strings.HasSuffix(s, "...") {
		return s
	}
	return strings.TrimRight(s, ".: ")
}
