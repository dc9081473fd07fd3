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

// row is one kind of failure. In its texts, $name stands for a capture. The captures in nouns
// bring their own noun: $node is `node "n"`, or "the node" when it is not known.
type row struct {
	// patterns lists the wordings. One of them must match.
	patterns []pattern
	// when, if set, must accept the captures as well.
	when func(captures) bool

	// cause is left out for the stage's explain-only cause.
	cause        finding.Cause
	summary, fix string
	// commands are left out where they need a capture that is not known.
	commands []command
	// dependency is left empty where it needs a capture that is not known.
	dependency string
	// driver is the storage driver to blame if the message names none.
	driver string
	// missing is the kind of the absent object, whose name is the capture "name".
	missing            string
	transient, generic bool
	// ambiguous is set where a transient and a lasting condition have the same wording.
	ambiguous bool
	// nodeMayCome is set where the scheduler's reason is that of a node that is starting, or is being maintained.
	nodeMayCome bool
	// unnamedTaints and notFound are as in Meaning.
	unnamedTaints, notFound bool
	// everyNode is set where the cause is surely the same on every node.
	everyNode bool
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

// captures are the context and what patterns have captured, by name.
type captures map[string]string

func (c captures) with(more captures) captures {
	merged := maps.Clone(c)
	maps.Copy(merged, more)
	return merged
}

var nouns = map[string]struct{ name, unknown string }{
	"container": {"container", "the container"},
	"driver":    {"storage driver", "the storage driver"},
	"image":     {"image", "the image"},
	"namespace": {"namespace", "the pod's namespace"},
	"node":      {"node", "the node"},
	"registry":  {"registry", "the registry"},
	"volume":    {"volume", "a volume"},
}

// maxCapture is longer than any valid name, and keeps a summary to a few lines.
const maxCapture = 300

// expand fills in a text, and reports whether every capture in it was known.
func (c captures) expand(template string) (expanded string, complete bool) {
	complete = true
	expanded = os.Expand(template, func(name string) string {
		value := c[name]
		complete = complete && value != ""
		noun, hasNoun := nouns[name]
		switch {
		case !hasNoun:
			return text.Cut(text.Line(value), maxCapture)
		case value == "":
			return noun.unknown
		default:
			return noun.name + " " + strconv.Quote(text.Cut(value, maxCapture))
		}
	})
	return expanded, complete
}

func (c captures) command(template command) (line string, complete bool) {
	complete = true
	var names []string
	format := os.Expand(template.line, func(name string) string {
		complete = complete && c[name] != ""
		names = append(names, c[name])
		return "%s"
	})
	namespace := ""
	if template.namespaced {
		namespace = c["namespace"]
	}
	return text.Kubectl(namespace, format, names...), complete
}

// meaning fills in the row. fallback is the stage's explain-only cause.
func (r *row) meaning(c captures, fallback finding.Cause) Meaning {
	c["driver"] = cmp.Or(c["driver"], r.driver)
	m := Meaning{
		Cause: cmp.Or(r.cause, fallback), Volume: c["volume"],
		Transient: r.transient || r.ambiguous, Ambiguous: r.ambiguous, Generic: r.generic,
		UnnamedTaints: r.unnamedTaints, NotFound: r.notFound,
	}
	m.Summary, _ = c.expand(r.summary)
	m.Summary = clause(m.Summary)
	m.Fix, _ = c.expand(r.fix)
	if dependency, complete := c.expand(r.dependency); complete {
		m.Dependency, m.ClusterScoped = dependency, clusterScoped(dependency)
	}
	if r.missing != "" {
		m.Missing = finding.Ref{Kind: r.missing, Name: c["name"]}
	}
	for _, template := range r.commands {
		if line, complete := c.command(template); complete {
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
