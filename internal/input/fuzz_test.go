package input_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// readAnything checks what holds for any input at all.
func readAnything(t *testing.T, input string) {
	in := paste(input)
	for _, problem := range in.Problems {
		require.Equal(t, text.Line(problem.Error()), problem.Error())
	}
	objects := everything(t, in)
	for _, obj := range objects {
		require.NotEmpty(t, obj.GetName())
		if registry.Kinds().Namespaced(kube.KindOf(obj)) {
			require.NotEmpty(t, obj.GetNamespace())
		}
		if kube.KindOf(obj) != kube.Events {
			require.NotEmpty(t, obj.GetUID())
		}
	}
	require.Equal(t, objects, everything(t, paste(input)), "two readings differ")
}

func FuzzJSON(f *testing.F) {
	f.Add(listJSON(podJSON("a"), podJSON("b")))
	f.Add(`{"type":"DELETED","object":` + oneLine(podJSON("a")) + "}\n")
	f.Add(`[{"kind":"Event","metadata":{"name":"e\u00e9\n"},"involvedObject":{"kind":"Pod","name":"a"},"count":-1.0,"x":[null,true]}]`)
	f.Fuzz(func(t *testing.T, input string) {
		readAnything(t, input)
		// Whatever encoding/json accepts on one line is not called invalid.
		if json.Valid([]byte(input)) && text.Line(input) == input && !strings.Contains(input, "\u00a0") {
			for _, problem := range paste(`{"a":` + input + "}").Problems {
				require.NotContains(t, problem.Error(), "JSON that")
				require.NotContains(t, problem.Error(), "invalid JSON")
			}
		}
	})
}

func FuzzYAML(f *testing.F) {
	f.Add(listYAML(podYAML("a"), podYAML("b")))
	f.Add("object:\n" + prefixLines(podYAML("a"), "  ") + "type: ADDED\n---\n{\n  kind: \"Job\",\n  metadata: {name: \"j\"},\n}\n")
	f.Add("kind: JobList\nitems:\n  - metadata: &m {name: a}\n  - metadata: {<<: [*m], uid: u}\n    spec: |\n      text\n")
	f.Fuzz(readAnything)
}

func FuzzDescribe(f *testing.F) {
	f.Add(contents(f, pastes+"describe-old.txt"))
	for description := range strings.SplitSeq(contents(f, lab+"describe.txt"), "\n\n\nName: ") {
		f.Add("Name: " + strings.TrimPrefix(description, "Name: "))
	}
	for description := range strings.SplitSeq(contents(f, labKinds+"describe.txt.gz"), "\nName: ") {
		f.Add("Name: " + description)
	}
	f.Fuzz(readAnything)
}

func FuzzFragments(f *testing.F) {
	f.Add("$ kubectl describe pod a -n x\nEvents:\n" + describedHeader + mountRow + "\n")
	f.Add("It says `" + noConfigMap + "`.\na  0/1  Pending\n")
	f.Add(`Warning FailedCreate Error creating: pods "web-6f9c7d8b5-" is forbidden: service account shop/web` + "\n")
	f.Add("State: Waiting\n  Reason: CrashLoopBackOff\nLast State: Terminated\n  Exit Code: 1\nRestart Count: 7\n" + mountRow)
	f.Fuzz(readAnything)
}

func FuzzTables(f *testing.F) {
	for table := range strings.SplitSeq(contents(f, labKinds+"tables.txt.gz"), "\n\n") {
		f.Add(table + "\n")
	}
	f.Add(contents(f, pastes+"events-and-pods-tables.txt"))
	f.Add("> $ k -n x get po\n> NAME READY STATUS RESTARTS AGE IP NODE LABELS\n> pod/a 0/2 Init:1/2 3 (2m ago) 5d <none> n a=b\n")
	f.Add("LASTSEEN\tFIRSTSEEN\tCOUNT\tNAME\tKIND\tSUBOBJECT\tTYPE\tREASON\tSOURCE\tMESSAGE\n1m\t2y\t3\ta\tPod\t\tNormal\tPulled\t{kubelet n}\t\x1b[1mok\n")
	f.Fuzz(readAnything)
}
