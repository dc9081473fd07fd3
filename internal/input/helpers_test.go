package input_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/charset"
	"github.com/unstick/unstick/internal/input"
	"github.com/unstick/unstick/internal/kube"
)

const (
	pastes     = "testdata/pastes/"
	lab        = "testdata/lab/"
	recordings = "../../events/testdata/"
)

// noon is the time that the pastes show.
var noon = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

// contents returns a file as plain text.
func contents(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	unpacked, err := charset.Gunzip(bytes.NewReader(data), 1<<30)
	require.NoError(t, err)
	text, err := io.ReadAll(charset.NewReader(unpacked))
	require.NoError(t, err)
	return string(text)
}

func pack(t testing.TB, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return packed.String()
}

func paste(text string) *input.Input {
	return input.Read([]string{"-"}, input.Options{Stdin: strings.NewReader(text), Clock: noon})
}

// sound reads text that must have no problem.
func sound(t *testing.T, text string) *input.Input {
	t.Helper()
	in := paste(text)
	require.Empty(t, in.Problems)
	return in
}

func soundFiles(t *testing.T, paths ...string) *input.Input {
	t.Helper()
	in := input.Read(paths, input.Options{Clock: noon})
	require.Empty(t, in.Problems)
	return in
}

// problem returns the only problem.
func problem(t *testing.T, in *input.Input) string {
	t.Helper()
	require.Len(t, in.Problems, 1)
	return in.Problems[0].Error()
}

// edit replaces the first occurrence of something that must be there.
func edit(t *testing.T, text, old, replacement string) string {
	t.Helper()
	require.Contains(t, text, old)
	return strings.Replace(text, old, replacement, 1)
}

// upTo cuts text short before something that must be there.
func upTo(t *testing.T, text, mark string) string {
	t.Helper()
	before, _, found := strings.Cut(text, mark)
	require.True(t, found, mark)
	return before
}

func all[T kube.Object](t *testing.T, in *input.Input, kind kube.Kind) []T {
	t.Helper()
	list, err := kube.List[T](t.Context(), in.Snapshot, kind, kube.Query{})
	require.ErrorIs(t, err, kube.ErrOmitted, "a file never holds all of a kind")
	return list
}

func pods(t *testing.T, in *input.Input) []*corev1.Pod {
	t.Helper()
	return all[*corev1.Pod](t, in, kube.Pods)
}

func podNames(t *testing.T, in *input.Input) []string {
	t.Helper()
	var names []string
	for _, pod := range pods(t, in) {
		names = append(names, pod.Name)
	}
	return names
}

func only[T kube.Object](t *testing.T, in *input.Input, kind kube.Kind) T {
	t.Helper()
	list := all[T](t, in, kind)
	require.Len(t, list, 1)
	return list[0]
}

func onlyPod(t *testing.T, in *input.Input) *corev1.Pod {
	t.Helper()
	return only[*corev1.Pod](t, in, kube.Pods)
}

func eventsAbout(t *testing.T, in *input.Input, obj kube.Object, reason string) []*corev1.Event {
	t.Helper()
	require.NotEmpty(t, obj.GetUID())
	events, _ := kube.List[*corev1.Event](t.Context(), in.Snapshot, kube.Events, kube.Query{
		About: obj.GetUID(),
		Keep:  func(event kube.Object) bool { return reason == "" || event.(*corev1.Event).Reason == reason },
	})
	return events
}

func eventAbout(t *testing.T, in *input.Input, obj kube.Object, reason string) *corev1.Event {
	t.Helper()
	events := eventsAbout(t, in, obj, reason)
	require.Len(t, events, 1)
	return events[0]
}

// span returns when an Event of either API was first and last seen.
func span(event *corev1.Event) (first, last time.Time) {
	first, last = event.FirstTimestamp.UTC(), event.LastTimestamp.UTC()
	if first.IsZero() {
		first, last = event.EventTime.UTC(), event.EventTime.UTC()
	}
	if event.Series != nil {
		last = event.Series.LastObservedTime.UTC()
	}
	return first, last
}

// everything returns all objects of built-in kinds, to compare two readings.
func everything(t *testing.T, in *input.Input) []kube.Object {
	t.Helper()
	var objects []kube.Object
	for _, need := range registry.Kinds().Needs() {
		if !need.Info.Custom && !need.Kind.MetadataOnly {
			objects = append(objects, all[kube.Object](t, in, need.Kind)...)
		}
	}
	return objects
}

func podJSON(name string) string {
	return `{
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {
        "creationTimestamp": "2026-12-25T11:35:00Z",
        "name": "` + name + `",
        "namespace": "etl",
        "uid": "uid-` + name + `"
    },
    "spec": {
        "containers": [
            {
                "name": "main"
            }
        ]
    },
    "status": {
        "phase": "Pending"
    }
}
`
}

func listJSON(items ...string) string {
	for i, item := range items {
		items[i] = strings.TrimRight(prefixLines(item, "        "), "\n")
	}
	return "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n" + strings.Join(items, ",\n") + "\n    ],\n    \"kind\": \"List\"\n}\n"
}

func podYAML(name string) string {
	return `apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-25T11:35:00Z"
  name: ` + name + `
  namespace: etl
  uid: uid-` + name + `
spec:
  containers:
  - name: main
status:
  phase: Pending
`
}

func listYAML(items ...string) string {
	for i, item := range items {
		items[i] = "-" + prefixLines(item, "  ")[1:]
	}
	return "apiVersion: v1\nitems:\n" + strings.Join(items, "") + "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
}

func prefixLines(text, prefix string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(prefix + line)
	}
	return out.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), "") }
