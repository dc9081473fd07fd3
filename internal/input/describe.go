package input

import (
	"cmp"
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

// describer builds one kind. kubectl does not print the kind, but each has a key of its own.
type describer struct {
	kind       kube.Kind
	uniqueKeys []string
	last       []string
	build      func(*values, sections, *partialObject)
}

var describers = []describer{
	{kube.CronJobs, []string{"Schedule"}, []string{"Active Jobs"}, describeCronJob},
	{kube.Jobs, []string{"Parallelism", "Pods Statuses"}, nil, describeJob},
	{kube.Deployments, []string{"StrategyType"}, nil, describeDeployment},
	{kube.DaemonSets, []string{"Node-Selector"}, nil, describeDaemonSet},
	{kube.StatefulSets, []string{"Update Strategy", "Volume Claims"}, []string{"Volume Claims"}, describeStatefulSet},
	{kube.ReplicaSets, []string{"Replicas"}, nil, describeReplicaSet},
	{kube.Pods, []string{"Node", "Containers", "Priority", "Service Account"}, []string{"Tolerations"}, describePod},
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
	at := slices.IndexFunc(describers, func(d describer) bool { return fields.has(d.uniqueKeys...) })
	uncommon := slices.ContainsFunc(fields, func(e entry) bool { return !slices.Contains(commonKeys, e.key) })
	switch {
	case at >= 0 && !fields.has("API Version"):
		f.report(f.describe(describers[at], fields, b))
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

func (f *file) describe(d describer, fields sections, b block) error {
	name := fields[0].value
	if b.stray > 0 && !fields.has(d.last...) {
		return errorAt(b.stray, "the description of %s %s is cut short or damaged: this line is not part of one", d.kind.Name, name)
	}
	if b.events == nil && !fields.has(d.last...) && !fields.get("Pod Template").entries().has("Tolerations") {
		return errorAt(b.end, "the description of %s %s is cut short: it does not reach its Events", d.kind.Name, name)
	}
	var v values
	s := &partialObject{source: fromDescription, events: f.describedEvents(&v, b.events)}
	d.build(&v, fields, s)

	obj := s.object
	obj.GetObjectKind().SetGroupVersionKind(d.kind.GVK())
	obj.SetName(name)
	obj.SetNamespace(cmp.Or(fields.get("Namespace").shown(), f.opts.Namespace, f.promptNamespace))
	obj.SetLabels(pairs(fields.get("Labels").list()))
	obj.SetAnnotations(fields.get("Annotations").annotations())
	if created := v.time(fields.get("CreationTimestamp", "Start Time")); created != nil {
		obj.SetCreationTimestamp(*created)
	}
	if owner := fields.get("Controlled By", "Controllers", "Created By"); owner.shown() != "" {
		kind, name, ok := strings.Cut(owner.value, "/")
		if !ok || name == "" {
			v.fail(owner.number, "%s is %.40q, not Kind/name", owner.key, owner.value)
		}
		setOwner(obj, typeNamed(kind), name)
	}
	switch {
	case v.err != nil:
		return v.err
	case d.kind != kube.Pods:
		markAsText(obj, ownerDescriptionLacks)
	case b.events == nil:
		markAsText(obj, eventlessPodLacks)
	default:
		markAsText(obj, podDescriptionLacks)
	}
	s.printed.after(v.newest, age{})
	f.partials = append(f.partials, s)
	f.found()
	return nil
}

func setOwner(obj metav1.Object, t objectType, name string) {
	obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: t.apiVersion, Kind: t.kind, Name: name, Controller: new(true)}})
}

// statusesOf returns the statuses of a pod's init containers and then of the others.
func statusesOf(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}
