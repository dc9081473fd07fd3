package input

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
)

var (
	nameLine  = lazy.Regexp("^[\"`]*Name:\\s+\\S+$")
	fieldLine = lazy.Regexp(`^[A-Z][A-Za-z -]*:(?:\s|$)`)
)

// startsDescription tells kubectl's "Name:" from one in prose or YAML by the line after it.
func startsDescription(line string, following func() string) bool {
	if !nameLine().MatchString(line) {
		return false
	}
	_, next := unindent(following())
	return fieldLine().MatchString(next) || next == "" || strings.HasPrefix(next, "Name")
}

// commonKeys open the descriptions of most kinds. One that has no others was cut.
var commonKeys = []string{"Name", "Namespace", "Labels", "Annotations", "Selector", "CreationTimestamp", "Controlled By"}

// block is the lines of one description.
type block struct {
	fields []textLine
	// stray is the first line among the fields that is not one.
	stray int
	// events starts with the line "Events:", if there is one.
	events []textLine
	end    int
}

func (f *file) readDescription() {
	b := f.collectBlock()
	if f.broken() {
		return
	}
	f.endFragment()
	fields := parseSections(b.fields)
	p := printerFor(fields)
	uncommon := slices.ContainsFunc(fields, func(e entry) bool { return !slices.Contains(commonKeys, e.key) })
	switch {
	case p != nil:
		f.report(f.describe(p, fields, b))
	case uncommon || b.events != nil:
		f.skip("a description of another kind")
	default:
		f.report(errorAt(b.end, "the description of %s is cut short", fields[0].value))
	}
}

// printerFor tells the kind of a description, or returns nil.
func printerFor(fields sections) *printer {
	if fields.has("API Version") {
		return nil
	}
	if at := slices.IndexFunc(printers, func(p *printer) bool { return fields.has(p.uniqueKeys...) }); at >= 0 {
		return printers[at]
	}
	// A Namespace has no key of its own, but no other kind without a namespace has these phases.
	if _, ok := canonical(fields.get("Status").value, "Active", "Terminating"); ok && !fields.has("Namespace") {
		return printerOf(kube.Namespaces.Name)
	}
	return nil
}

// collectBlock consumes a description, up to the start of anything else.
func (f *file) collectBlock() block {
	margin, first := unindent(f.peek())
	if next, _ := unindent(f.following()); !strings.HasPrefix(first, "Name") {
		// A quotation mark has shifted the first line.
		margin = next
	}
	var b block
	// In free text, which is the value of a variable, annotation or message, any line can come.
	freeText, freeIndent := false, 0
	for from := f.offset(); !f.done(); f.next() {
		indent, text := unindent(f.peek())
		if b.fields == nil {
			indent, text = margin, strings.TrimLeft(text, "\"`")
		}
		line := textLine{f.line, indent - margin, text}
		isField := line.indent > 0 || fieldLine().MatchString(text)
		switch {
		case f.offset()-from > maxObject:
			f.stop(tooLarge(f.line, "the description"))
		case b.fields != nil && line.indent <= 0 && f.endsBlock(text):
			return b
		case b.events != nil || line.indent <= 0 && startsEvents(text):
			b.events = append(b.events, line)
		case text == "Data" && f.following() == "====":
			b.fields = append(b.fields, line)
			f.skipData()
			return b
		case text == "" || b.stray > 0:
		case !isField && !freeText:
			b.stray = f.line
		case isField:
			key, _, _ := strings.Cut(text, ":")
			if line.indent <= freeIndent || !freeText {
				freeText, freeIndent = key == "Environment" || key == "Annotations" || key == "Message", line.indent
			}
			if key == "Message" && line.indent > 0 {
				line.text = f.terminationMessage()
			}
			line.indent = max(line.indent, 0)
			b.fields = append(b.fields, line)
		}
		if text != "" {
			b.end = line.number
		}
	}
	return b
}

func startsEvents(line string) bool {
	return strings.HasPrefix(line, "No events.") || strings.HasPrefix(strings.ToLower(line), "events:")
}

func (f *file) endsBlock(line string) bool {
	switch f.form() {
	case prose, unnamedEvents, containerStateLines:
		return false
	case yamlDocument:
		// Not for the description's own Status or Type.
		return !fieldLine().MatchString(line)
	}
	return true
}

// skipData skips what a ConfigMap or Secret holds, which may look like anything.
func (f *file) skipData() {
	for !f.done() && f.form() != description && (f.form() != boundary || strings.HasPrefix(f.peek(), "---")) {
		f.next()
	}
}

// terminationMessage returns a container's "Message:" with all of its lines, which kubectl does
// not indent. It leaves the scanner in the last of them.
func (f *file) terminationMessage() string {
	line := f.peek()
	indentation := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	// The kubelet keeps at most 4 KiB.
	message, _, found := strings.Cut(f.ahead(6<<10), "\n"+indentation+"Exit Code:")
	if !found || strings.Contains(message, "Namespace:  ") || strings.Contains(message, "\n"+indentation[min(2, len(indentation)):]+"Ready:") {
		return strings.TrimSpace(line)
	}
	for range strings.Count(message, "\n") {
		f.next()
	}
	return strings.TrimSpace(message)
}

func (f *file) describe(p *printer, fields sections, b block) error {
	name := fields[0].value
	if b.stray > 0 && !fields.has(p.lastKeys...) {
		// People snip the middle out of a description. Its Events still tell much.
		snipped := f.currentFragment()
		snipped.subject = identity{p.kind, cmp.Or(fields.get("Namespace").shown(), snipped.subject.namespace), name}
		snipped.events, _ = f.describedEvents(b.events) // The error below comes first.
		f.endFragment()
		return errorAt(b.stray, "the description of %s %s is cut short or damaged: this line is not part of one", p.kind, name)
	}
	if b.events == nil && !fields.has(p.lastKeys...) && fields.find("Pod Template/Tolerations").number == 0 {
		return errorAt(b.end, "the description of %s %s is cut short: it does not reach its Events", p.kind, name)
	}
	for _, key := range p.requiredKeys {
		if e := fields.get(key); e.value == "" && len(e.under) == 0 {
			return errorAt(fields[0].number, "the description of %s %s has no %s: lines were lost", p.kind, name, key)
		}
	}
	events, err := f.describedEvents(b.events)
	if err != nil {
		return err
	}
	s := &partialObject{source: fromDescription, events: events}
	if err := f.addPartial(s, p, slices.Concat(describedMetadata, p.description), fields); err != nil {
		return err
	}
	markAsText(s.object, p.descriptionLacks)
	if p.kind == kube.Pods.Name && b.events == nil {
		markAsText(s.object, eventlessPodLacks)
	}
	return nil
}

var describedMetadata = mapping{
	{"Name", "metadata.name", scalar},
	{"Namespace", "metadata.namespace", scalar},
	{"Labels", "metadata.labels", labels},
	{"Annotations", "metadata.annotations", annotations},
	{"CreationTimestamp|Start Time", "metadata.creationTimestamp", scalar},
	{"Controlled By|Controllers|Created By", "metadata.ownerReferences", controller},
}
