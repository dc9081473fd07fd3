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
	// hold a symptom of a transient fault, so such a message is only explained.
	maxMessage = 8 << 10
	// maxParts bounds the errors of one list likewise.
	maxParts = 32
)

// table is all that is known about the messages of one stage.
type table struct {
	// fallbackCause is the explain-only cause of whatever is unknown or ambiguous.
	fallbackCause finding.Cause
	// onNode is set for the stages that run on the pod's node.
	onNode bool
	// nameCaptures capture as {name} the names that stand in a message without quotes.
	nameCaptures []pattern
	// prefixes are taken off the start of a message, in this order, and their captures kept.
	prefixes []pattern
	// derive, if set, adds the captures that follow from the message as a whole.
	derive func(normalized, captures)
	// parts, if set, divides a message that joins several errors.
	parts func(normalized) []normalized
	// rows are tried from the top.
	rows []row
	// knownLinks, if set, are all that may stand around a permanent row's match in a chain of errors.
	// The permanent rows of the other tables match Kubernetes' own wording from its start, or a cloud's error code.
	knownLinks []pattern
	// fallback applies where no row matches.
	fallback row
	// refine, if set, may say more than the fallback.
	refine func(normalized, captures, *Meaning)
}

var tables = map[Stage]*table{
	Mount: &mountTable, Pull: &pullTable, Create: &createTable,
	Sandbox: &sandboxTable, Schedule: &scheduleTable, Admit: &admitTable,
	Start: &startTable, Devices: &devicesTable, Reject: &rejectTable, Kill: &killTable,
	Provision: &provisionTable, ScaleUp: &scaleUpTable,
}

// Read tells what a message means. It always answers: what it does not know
// gets the stage's explain-only cause. The extra patterns of a policy go first.
func Read(stage Stage, message string, ctx Context, extra []policy.Message) Meaning {
	t, known := tables[stage]
	if !known {
		t = &table{fallbackCause: NotStarting, onNode: true, fallback: createTable.fallback}
	}
	whole := len(message) <= maxMessage
	message = text.Cut(message, maxMessage)
	meaning, _ := t.read(message, ctx)

	for _, rule := range extra {
		if triedOn(stage, rule.Cause) && (whole || !permanent(rule.Cause)) {
			if custom, ok := applyPattern(rule, message, meaning); ok {
				return custom
			}
		}
	}
	return meaning
}

// permanent reports whether a cause is remedied by default. A test holds it to the causes' default actions.
func permanent(cause finding.Cause) bool {
	return slices.Contains([]finding.Cause{
		VolumeSourceMissing, VolumeRefused, ClaimMissing, ContainerConfig, ImageInvalid, ImageUnavailable, PodsRefused,
	}, cause)
}

// unwrap takes off what the Event recorder, the kubelet and the Job controller put before an error.
func unwrap(message string) string {
	message = strings.TrimSpace(message)
	for _, prefix := range []string{
		"(combined from similar events): ", "Error creating: ", "Error creating job: ", "Error: ",
	} {
		message = strings.TrimPrefix(message, prefix)
	}
	return message
}

// rowMatch is the row that a message matches.
type rowMatch struct {
	// rank is the row's place in its table.
	rank     int
	row      *row
	part     normalized
	captures captures
	// everyNode is that of the row, and of the rows of the message's other parts.
	everyNode bool
	// unrecognized is text beside the match that keeps a permanent row from being taken as such.
	unrecognized string
}

// read also returns the row that decided.
func (t *table) read(message string, ctx Context) (Meaning, *row) {
	msg := normalize(unwrap(message), t.nameCaptures)
	truncated := msg.truncated()

	known := captures{
		"namespace": ctx.Namespace, "pod": ctx.Pod, "node": ctx.Node, "container": ctx.Container, "image": ctx.Image,
	}
	for _, prefix := range t.prefixes {
		if found, ok := prefix.find(msg); ok {
			maps.Copy(known, found)
			msg = msg.from(len(found["matched"]))
		}
	}
	if t.derive != nil {
		t.derive(msg, known)
	}

	best := t.classifyParts(msg, known)
	if permanent(best.row.cause) && (truncated || looksTransient(msg)) {
		best = t.match(msg, known, false)
	}
	if strings.Contains(best.row.summary, "$excerpt") {
		best.captures["excerpt"] = excerpt(best.part.text)
	}
	meaning := best.row.meaning(best.captures, t.fallbackCause)
	meaning.NodeLocal = t.onNode && !best.everyNode
	if best.unrecognized != "" {
		meaning.Cause = t.fallbackCause
		meaning.Summary += "; the message also says: " + excerpt(best.unrecognized)
	}
	if best.row == &t.fallback {
		meaning.Generic = best.captures["excerpt"] == ""
		if t.refine != nil {
			t.refine(msg, best.captures, &meaning)
		}
	}
	return meaning, best.row
}

// classifyParts matches each of the errors in a message. The message is permanent only if all of them
// are, since a transient one may be all that keeps an attempt from working. The earliest row then wins.
func (t *table) classifyParts(msg normalized, known captures) rowMatch {
	parts := []normalized{msg}
	if t.parts != nil {
		parts = t.parts(msg)
	}
	if len(parts) > maxParts {
		return t.match(msg, known, false)
	}
	var best rowMatch
	everyNode := true
	for i, part := range parts {
		r := t.match(part, known, true)
		if !permanent(r.row.cause) {
			return r
		}
		r.unrecognized = t.unrecognized(r)
		if r.unrecognized != "" {
			r.everyNode = false
			return r
		}
		if i == 0 || r.rank < best.rank {
			best = r
		}
		everyNode = everyNode && r.everyNode
	}
	best.everyNode = everyNode
	return best
}

func (t *table) match(msg normalized, known captures, mayBePermanent bool) rowMatch {
	for i := range t.rows {
		r := &t.rows[i]
		if !mayBePermanent && permanent(r.cause) {
			continue
		}
		if found, ok := findAny(r.patterns, msg); ok {
			all := known.with(found)
			if r.when == nil || r.when(all) {
				return rowMatch{rank: i, row: r, part: msg, captures: all, everyNode: r.everyNode}
			}
		}
	}
	return rowMatch{rank: len(t.rows), row: &t.fallback, part: msg, captures: maps.Clone(known)}
}
