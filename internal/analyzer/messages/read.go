package messages

import (
	"maps"
	"slices"
	"strings"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

const (
	// maxMessage bounds the work on one message. The rest of a longer one may
	// hold a sign of a passing fault, so such a message is only explained.
	maxMessage = 8 << 10
	// maxParts bounds the errors of one list likewise.
	maxParts = 32
)

// table is all that is known about the messages of one stage.
type table struct {
	// explain is the cause of whatever is unknown or doubtful.
	explain finding.Cause
	// slots capture as {name} the names that stand in a message without quotes.
	slots []phrase
	// frames are taken off the start of a message, in this order, and their captures kept.
	frames []phrase
	// learn, if set, adds the facts that follow from the message as a whole.
	learn func(passage, facts)
	// parts, if set, divides a message that joins several errors.
	parts func(passage) []passage
	// rows are tried from the top.
	rows []row
	// otherwise reads what no row does.
	otherwise row
	// refine, if set, may say more than otherwise.
	refine func(passage, facts, *Meaning)
}

var tables = map[Stage]*table{
	Mount: &mountTable, Pull: &pullTable, Create: &createTable,
	Sandbox: &sandboxTable, Schedule: &scheduleTable, Admit: &admitTable,
}

// Read tells what a message means. It always answers: what it does not know
// gets the stage's explain-only cause. The extra patterns of a policy go first.
func Read(stage Stage, message string, ctx Context, extra []policy.Message) Meaning {
	t, known := tables[stage]
	if !known {
		t = &table{explain: NotStarting, otherwise: createTable.otherwise}
	}
	whole := len(message) <= maxMessage
	message = text.Cut(message, maxMessage)
	meaning, _ := t.read(message, ctx)

	for _, pattern := range extra {
		if triedOn(stage, pattern.Cause) && (whole || !permanent(pattern.Cause)) {
			if told, ok := applyPattern(pattern, message, meaning); ok {
				return told
			}
		}
	}
	return meaning
}

// permanent reports whether a cause gets a workload killed by default.
func permanent(cause finding.Cause) bool {
	return slices.Contains([]finding.Cause{
		VolumeSourceMissing, VolumeRefused, ClaimMissing, ContainerConfig, ImageInvalid, ImageUnavailable, PodsRefused,
	}, cause)
}

// unwrap takes off what the Event recorder, the kubelet and the Job controller put before an error.
func unwrap(message string) string {
	message = strings.TrimSpace(message)
	for _, prefix := range []string{"(combined from similar events): ", "Error creating: ", "Error: "} {
		message = strings.TrimPrefix(message, prefix)
	}
	return message
}

// reading is the row that a passage fits.
type reading struct {
	// rank is the row's place in its table.
	rank  int
	row   *row
	part  passage
	facts facts
}

// read also returns the row that decided.
func (t *table) read(message string, ctx Context) (Meaning, *row) {
	p := newPassage(unwrap(message), t.slots)
	doubtful := p.unclosed()

	known := facts{"namespace": ctx.Namespace, "pod": ctx.Pod, "node": ctx.Node, "container": ctx.Container, "image": ctx.Image}
	for _, frame := range t.frames {
		if found, ok := frame.find(p); ok {
			maps.Copy(known, found)
			p = p.from(len(found["said"]))
		}
	}
	if t.learn != nil {
		t.learn(p, known)
	}

	best := t.weigh(p, known)
	if permanent(best.row.cause) && (doubtful || soundsPassing(p)) {
		best = t.match(p, known, false)
	}
	if strings.Contains(best.row.summary, "$gist") {
		best.facts["gist"] = gist(best.part.text)
	}
	meaning := best.row.meaning(best.facts, t.explain)
	if best.row == &t.otherwise {
		meaning.Vague = best.facts["gist"] == ""
		if t.refine != nil {
			t.refine(p, best.facts, &meaning)
		}
	}
	return meaning, best.row
}

// weigh reads each of the errors in a passage. It is permanent only if all of them
// are, since any other may be what hides the cure; and then the highest row speaks.
func (t *table) weigh(p passage, known facts) reading {
	parts := []passage{p}
	if t.parts != nil {
		parts = t.parts(p)
	}
	if len(parts) > maxParts {
		return t.match(p, known, false)
	}
	var best reading
	for i, part := range parts {
		r := t.match(part, known, true)
		if !permanent(r.row.cause) {
			return r
		}
		if i == 0 || r.rank < best.rank {
			best = r
		}
	}
	return best
}

func (t *table) match(p passage, known facts, mayBePermanent bool) reading {
	for i := range t.rows {
		r := &t.rows[i]
		if !mayBePermanent && permanent(r.cause) {
			continue
		}
		if found, ok := findAny(r.says, p); ok {
			if all := known.with(found); r.only == nil || r.only(all) {
				return reading{rank: i, row: r, part: p, facts: all}
			}
		}
	}
	return reading{rank: len(t.rows), row: &t.otherwise, part: p, facts: maps.Clone(known)}
}
