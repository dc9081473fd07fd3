package input

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
)

// unnamed is the name of an object that the text does not name. No real one has capitals.
const unnamed = "NAME"

// fragment is a part of a description that does not say what it is about: its Events, or the states of containers.
type fragment struct {
	// subject is what the command above it says.
	subject identity
	events  []*partialEvent
	// pod holds the states, if there are any.
	pod *partialObject
}

func (f *file) newFragment() *fragment {
	subject := f.prompt.described
	subject.namespace = cmp.Or(f.opts.Namespace, f.prompt.namespace)
	return &fragment{subject: subject}
}

func (f *file) currentFragment() *fragment {
	if f.fragment == nil {
		f.fragment = f.newFragment()
		if f.named {
			// The notes in a folder may quote anything.
			f.fragments = append(f.fragments, f.fragment)
		}
	}
	return f.fragment
}

func (f *file) endFragment() { f.fragment = nil }

var (
	stateStart = lazy.Regexp(`^State:\s+(?:Waiting|Running|Terminated)$`)
	// stateIndents give back the indentation that a paste may have lost.
	stateIndents = map[string]int{
		"State": 0, "Last State": 0, "Ready": 0, "Restart Count": 0,
		"Reason": 2, "Message": 2, "Exit Code": 2, "Signal": 2, "Started": 2, "Finished": 2,
	}
)

// readContainerState reads the lines from a container's "State:" to its "Restart Count:".
func (f *file) readContainerState() {
	var lines []textLine
	for ; !f.done(); f.next() {
		_, text := unindent(f.peek())
		key, _, _ := strings.Cut(text, ":")
		indent, known := stateIndents[key]
		if !known || key == "State" && lines != nil || len(lines) > 32 {
			break
		}
		if key == "Message" {
			text = f.terminationMessage()
		}
		lines = append(lines, textLine{f.line, indent, text})
	}
	if lines == nil {
		f.next()
		return
	}
	entries := parseSections(lines)
	status, err := containerStatusFields.apply(lines[0].number, entries)
	if err != nil {
		f.report(err)
		return
	}
	n := node{kind: objectNode}
	n.set("metadata.name", textNode(0, unnamed))
	n.set("status.containerStatuses", node{kind: arrayNode, children: []node{status}})
	obj, err := f.decoder.decode(n, typeOf(kube.Pods), entries)
	if pod, ok := obj.(*corev1.Pod); ok {
		f.addContainerState(pod, entries.has("Ready"))
	}
	f.report(err)
}

func (f *file) addContainerState(read *corev1.Pod, showsReady bool) {
	status, fragment := read.Status.ContainerStatuses[0], f.currentFragment()
	status.Ready = status.Ready || !showsReady && status.State.Running != nil
	if fragment.pod == nil {
		read.Status.ContainerStatuses = nil
		markAsText(read, "a part of a description does not show the pod's spec, its owner or which containers are init containers")
		fragment.pod = &partialObject{object: read, source: fromDescription}
	}
	fragment.pod.printed.after(f.decoder.newest, age{})
	if pod, ok := fragment.pod.object.(*corev1.Pod); ok && (status.State.Terminated == nil || status.State.Terminated.ExitCode != 0) {
		// A container that has succeeded may be an init container, and tells nothing.
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{})
		pod.Status.Phase = unfinishedPhase(pod)
	}
	f.found()
}

// noteMessage keeps a message of Kubernetes that stands in prose, in case the input has no Events.
func (f *file) noteMessage(line string) {
	const most, longest = 100, 8 << 10
	if !f.named || len(f.messages) >= most || len(line) > longest {
		return
	}
	reason, message := findMessage(line)
	if reason == "" {
		return
	}
	event := &corev1.Event{Type: corev1.EventTypeWarning, Reason: reason, Message: message, Count: 1}
	quoted := f.newFragment()
	quoted.events = []*partialEvent{{event: event, source: fromShortTable, first: justNow, last: justNow}}
	f.messages = append(f.messages, quoted)
	f.recognised = true
}

// noteMessages does the same for a part of an object, such as its conditions.
func (f *file) noteMessages(n node) {
	if fold(n.key) == "message" {
		f.noteMessage(n.text)
	}
	for _, child := range n.children {
		f.noteMessages(child)
	}
}
