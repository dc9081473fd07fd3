package input

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
)

var (
	nameLine  = pattern(`^Name:\s+\S+$`)
	fieldLine = pattern(`^[A-Z][A-Za-z -]*:(?:\s|$)`)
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
	fields := parseSections(b.fields)
	at := slices.IndexFunc(printers, func(p *printer) bool { return fields.has(p.uniqueKeys...) })
	uncommon := slices.ContainsFunc(fields, func(e entry) bool { return !slices.Contains(commonKeys, e.key) })
	switch {
	case at >= 0 && !fields.has("API Version"):
		f.report(f.describe(printers[at], fields, b))
	case uncommon || b.events != nil:
		f.skip("a description of another kind")
	default:
		f.report(errorAt(b.end, "the description of %s is cut short", fields[0].value))
	}
}

// collectBlock consumes a description, up to the start of anything else.
func (f *file) collectBlock() block {
	margin, _ := unindent(f.peek())
	var b block
	// In free text, which is the value of a variable, annotation or message, any line can come.
	freeText, freeIndent := false, 0
	for from := f.offset(); !f.done(); f.next() {
		indent, text := unindent(f.peek())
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
	return line == "No events." || strings.HasPrefix(strings.ToLower(line), "events:")
}

func (f *file) endsBlock(line string) bool {
	switch f.form() {
	case prose, strayEvents:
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
	switch {
	case p.kind != kube.Pods.Name:
		markAsText(s.object, ownerDescriptionLacks)
	case b.events == nil:
		markAsText(s.object, eventlessPodLacks)
	default:
		markAsText(s.object, podDescriptionLacks)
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

func controller(e entry) (node, error) {
	kind, name, _ := strings.Cut(e.shown(), "/")
	if e.shown() != "" && name == "" {
		return node{}, errorAt(e.number, "%s is %.40q, not Kind/name", e.key, e.value)
	}
	return nodeOf(e.number, controllerReference(typeNamed(kind), name)), nil
}

// selector reads nothing where kubectl printed no selector, or its own error instead.
func selector(e entry) (node, error) {
	if parsed, err := metav1.ParseToLabelSelector(e.shown()); err == nil && e.shown() != "" {
		return nodeOf(e.number, parsed), nil
	}
	return node{}, nil
}

var conditionColumns = mapping{
	{"TYPE", "type", scalar},
	{"CONDITIONSTATUS", "status", scalar},
	{"LASTTRANSITIONTIME", "lastTransitionTime", scalar},
	{"CONDITIONREASON", "reason", scalar},
	{"MESSAGE", "message", scalar},
}

func conditions(e entry) (node, error) {
	header, rows := "Type Status", e.under
	if len(rows) > 0 && strings.HasPrefix(strings.ToLower(rows[0].text), "type") {
		header, rows = rows[0].text, rows[1:]
	}
	t := newTable(strings.Fields(conditionHeader.Replace(strings.ToUpper(header))), false)
	n := node{kind: arrayNode, line: e.number}
	for _, line := range rows {
		if r, ok := t.parse(line.text); ok {
			condition, _ := conditionColumns.apply(line.number, r.entries(line)) // scalar never fails.
			n.children = append(n.children, condition)
		} else if len(t.columns) == 2 {
			// Other tables have a line of dashes, and messages of several lines.
			return n, errorAt(line.number, "this line is not a condition and its status")
		}
	}
	return omitEmpty(n), nil
}

var conditionHeader = strings.NewReplacer("STATUS", "CONDITIONSTATUS", "REASON", "CONDITIONREASON")

func controllerReference(t objectType, name string) []metav1.OwnerReference {
	if name == "" {
		return nil
	}
	return []metav1.OwnerReference{{APIVersion: t.apiVersion, Kind: t.kind, Name: name, Controller: new(true)}}
}

// statusesOf returns the statuses of a pod's init containers and then of the others.
func statusesOf(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}
