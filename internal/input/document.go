package input

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
)

// objectKeys tell a Kubernetes object from other JSON or YAML, such as a log line.
var objectKeys = []string{"apiversion", "metadata", "spec", "items", "object", "involvedobject"}

var (
	validKind    = lazy.Regexp(`^[A-Za-z][A-Za-z0-9-]*$`)
	validVersion = lazy.Regexp(`^(?:[a-z0-9.-]+/[a-z0-9-]+|v1)?$`)
)

// listsItems reports whether a key holds a list's items, given the members before it.
func listsItems(head node, key string) bool {
	// A list has an apiVersion, a kind and metadata. The head is searched for each item, so it must be short.
	const most = 8
	if len(head.children) > most || fold(key) != "items" {
		return false
	}
	_, isList := cutList(head.word("kind"))
	return isList || !head.has("kind")
}

// cutList returns Pod for PodList.
func cutList(kind string) (string, bool) {
	if end := len(kind) - len("List"); end >= 0 && strings.EqualFold(kind[end:], "List") {
		return kind[:end], true
	}
	return "", false
}

// itemType returns the type that a list implies for its items, which a plain List does not.
func itemType(list node) objectType {
	if kind, _ := cutList(list.word("kind")); kind != "" {
		return objectType{list.word("apiVersion"), kind}
	}
	return objectType{}
}

// typeFor returns an object's type as it states it, as its list implies it, or as its fields
// show it. kubectl prints a list's kind last, and going by fields avoids holding all items until then.
func typeFor(n node, implied objectType) objectType {
	t := objectType{cmp.Or(n.word("apiVersion"), implied.apiVersion), cmp.Or(n.word("kind"), implied.kind)}
	switch {
	case t.kind != "" || !n.has("metadata"):
	case n.has("spec", "containers"):
		t.kind = kube.Pods.Name
	case n.has("involvedObject") || n.has("regarding"):
		t.kind = kube.Events.Name
	}
	if t.apiVersion == "" && n.has("regarding") {
		t.apiVersion = "events.k8s.io/v1"
	}
	t.apiVersion = strings.ToLower(t.apiVersion)
	return t
}

// readItem reads an item of a list of which only the head is known, unless it must wait for the rest.
func (f *file) readItem(item, head node) bool {
	implied := itemType(head)
	if typeFor(item, implied).kind == "" && !head.has("kind") && item.has("metadata") {
		return false
	}
	f.readDocument(item, implied)
	return true
}

// readDocument reads an object, a list of them or a watch event.
func (f *file) readDocument(n node, implied objectType) {
	_, isList := cutList(n.word("kind"))
	switch {
	case n.kind == nullNode:
	case n.kind == arrayNode:
		for _, item := range n.children {
			f.readDocument(item, implied)
		}
	case isList && !n.has("metadata", "name"), !n.has("kind") && n.has("items"):
		if items := n.get("items"); items.kind != arrayNode && items.kind != nullNode {
			f.report(errorAt(items.line, "items is %s, not a list", items.kind))
			return
		}
		f.recognised = f.recognised || isList
		f.readDocument(n.get("items"), itemType(n))
	case n.has("method") && n.has("headers"):
		f.stop(errorAt(n.line, "this is a recording of events: use `unstick replay` for it"))
	case n.has("object") && !n.has("kind"):
		f.readWatchEvent(n)
	case n.has("kind"), implied.kind != "", n.has("status", "phase"), slices.ContainsFunc(objectKeys, func(key string) bool { return n.has(key) }):
		f.report(f.readObject(n, implied, f.keep))
	default:
		f.noteMessages(n)
	}
}

func (f *file) readWatchEvent(event node) {
	switch object := event.get("object"); strings.ToUpper(event.word("type")) {
	case "ADDED", "MODIFIED", "ERROR":
		f.report(f.readObject(object, objectType{}, f.keep))
	case "DELETED":
		f.report(f.readObject(object, objectType{}, f.forget))
	case "BOOKMARK":
	default:
		f.report(errorAt(event.line, "the watch event is cut short or damaged: its type is not ADDED, MODIFIED or DELETED"))
	}
}

func (f *file) readObject(n node, implied objectType, take func(kube.Object)) error {
	t := typeFor(n, implied)
	switch {
	case t.kind == "":
		return errorAt(n.line, "the object has no kind: it is cut short, or only a part of one")
	case !validKind().MatchString(t.kind):
		return errorAt(n.get("kind").line, "%.40q is not a kind", t.kind)
	case !validVersion().MatchString(t.apiVersion):
		return errorAt(n.get("apiVersion").line, "%.60q is not an apiVersion", t.apiVersion)
	case t.kind == "Status" && !t.custom():
		return errorAt(n.line, "this is an error from the API server: %s", n.word("message"))
	}
	t, kept := t.resolve()
	if !kept {
		f.skip(t.kind)
		return nil
	}
	if t.kind == kube.Pods.Name && n.has("spec") && !n.has("status", "phase") && !n.has("metadata", "uid") && !n.has("metadata", "creationTimestamp") {
		f.skip("a Pod's manifest, which has no status")
		return nil
	}
	obj, err := f.decoder.decode(n, t, nil)
	if err != nil {
		return err
	}
	if lacks := missingField(obj); lacks != "" {
		return errorAt(n.line, "%s is cut short or damaged: it has no %s", nameOf(n, t), lacks)
	}
	if info := kinds().Info(kube.KindOf(obj)); obj.GetNamespace() == "" && info.Object != nil && !info.ClusterScoped {
		obj.SetNamespace(cmp.Or(f.opts.Namespace, f.prompt.namespace, corev1.NamespaceDefault))
	}
	f.observe(f.decoder.newest)
	if deadline, grace := obj.GetDeletionTimestamp(), obj.GetDeletionGracePeriodSeconds(); deadline != nil && grace != nil {
		f.observe(deadline.Add(-time.Duration(*grace) * time.Second))
	}
	f.found()
	f.wholeObjects++
	if t.kind == kube.Events.Name {
		f.wholeEvents++
	}
	take(obj)
	return nil
}

func nameOf(n node, t objectType) string {
	return strings.TrimSpace(fmt.Sprintf("%s %.253s", t.kind, n.word("metadata", "name")))
}

// missingField names a field that the API server gives every such object, and that this one has not.
func missingField(obj kube.Object) string {
	switch obj := obj.(type) {
	case *corev1.Pod:
		if len(obj.Spec.Containers) == 0 {
			return "spec.containers"
		}
		if obj.Status.Phase == "" {
			return "status.phase"
		}
	case *corev1.Event:
		if obj.InvolvedObject.Name == "" && obj.InvolvedObject.Kind == "" {
			return "involvedObject"
		}
	}
	return ""
}

// checkComplete looks for the key that kubectl prints last, since YAML that is cut between lines still parses.
func checkComplete(document node) error {
	t, _ := typeFor(document, objectType{}).resolve()
	last := "status"
	switch kind, _ := kube.KindFor(t.apiVersion, t.kind); {
	case !document.has("metadata", "uid") && !document.has("metadata", "creationTimestamp"):
		return nil
	case kind == kube.Events:
		last = "type"
	case kind.Group != kube.Jobs.Group && kind.Group != kube.Deployments.Group:
		return nil
	}
	if !document.has(last) {
		return fmt.Errorf("%s %.253s has no %s", t.kind, document.word("metadata", "name"), last)
	}
	return nil
}

func (c *collection) keep(obj kube.Object) {
	if lacksUID(obj) {
		c.unlinked[identify(obj)] = obj
		return
	}
	c.snapshot.Add(obj)
}

func (c *collection) forget(obj kube.Object) {
	delete(c.unlinked, identify(obj))
	c.snapshot.Remove(obj)
}
