package input_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/internal/input"
	"github.com/unstick/unstick/internal/kube"
)

// BenchmarkList reads a List that is made as it is read, so that only the snapshot takes memory.
func BenchmarkList(b *testing.B) {
	pod, _, _ := strings.Cut(contents(b, pastes+"multidoc-events-v1.yaml"), "---\n")
	asJSON, err := yaml.YAMLToJSON([]byte(pod))
	require.NoError(b, err)
	for _, form := range []struct{ name, head, item, tail string }{
		{"json", `{"items":[`, string(asJSON) + ",", string(asJSON) + `],"kind":"List"}`},
		{"yaml", "items:\n", "-" + prefixLines(pod, "  ")[1:], "-" + prefixLines(pod, "  ")[1:] + "kind: List\n"},
	} {
		for _, count := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", form.name, count), func(b *testing.B) {
				b.SetBytes(int64(count * len(form.item)))
				for b.Loop() {
					r, w := io.Pipe()
					go func() {
						defer w.Close()
						fmt.Fprint(w, form.head)
						for i := range count - 1 {
							fmt.Fprint(w, strings.Replace(form.item, "7x2kq", fmt.Sprint(i), 1))
						}
						fmt.Fprint(w, form.tail)
					}()
					in := input.Read([]string{"-"}, input.Options{Stdin: r})
					require.Empty(b, in.Problems)
					read, _ := in.Snapshot.List(b.Context(), kube.Pods, kube.Query{})
					require.Len(b, read, count)
				}
			})
		}
	}
}
