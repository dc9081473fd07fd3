package kube

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestACompressedSnapshotAnswersAsAPlainOneDoes(t *testing.T) {
	for name, hashes := range map[string]uint32{"few hashes collide": 1 << 31, "most collide": 3} {
		t.Run(name, func(t *testing.T) {
			plain, compressed := NewSnapshot(), NewSnapshot()
			compressed.newStore = func(kind Kind) store {
				c := builtin.newCompressedStore(kind)
				c.hash = func(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) % hashes }
				return c
			}
			random := rand.New(rand.NewPCG(1, 2))
			oneOf := func(prefix string, n int) string { return fmt.Sprint(prefix, random.IntN(n)) }
			for range 400 {
				pod := version(types.UID(oneOf("uid-", 3)), oneOf("", 50))
				pod.Namespace, pod.Name = oneOf("ns-", 3), oneOf("pod-", 6)
				pod.OwnerReferences = []metav1.OwnerReference{{UID: types.UID(oneOf("owner-", 5))}}
				// Some are larger than a block.
				pod.Status.Message = strings.Repeat("x", random.IntN(2)*random.IntN(blockSize*5/4))
				if random.IntN(5) == 0 {
					pod.Annotations = map[string]string{FromText: "a table"}
					pod.CreationTimestamp = metav1.NewTime(time.Unix(1, 5000))
				}
				if random.IntN(3) == 0 {
					plain.Remove(pod)
					compressed.Remove(pod)
				} else {
					plain.Add(pod.DeepCopy())
					compressed.Add(pod.DeepCopy())
				}

				namespace, name := oneOf("ns-", 3), oneOf("pod-", 6)
				want, wantErr := plain.Get(t.Context(), Pods, namespace, name)
				got, err := compressed.Get(t.Context(), Pods, namespace, name)
				require.Equal(t, want, got)
				require.Equal(t, errors.Unwrap(wantErr), errors.Unwrap(err))
				require.Equal(t, plain.Namespaces(), compressed.Namespaces())
				for _, query := range []Query{{}, {Namespace: namespace}, {Owner: types.UID(oneOf("owner-", 5))}} {
					want, _ := plain.List(t.Context(), Pods, query)
					got, _ := compressed.List(t.Context(), Pods, query)
					require.Equal(t, want, got)
				}
			}
		})
	}
}

func TestACompressedSnapshotTakesLittleMemory(t *testing.T) {
	const pods = 5000
	inUse := func() int {
		var stats runtime.MemStats
		// The second collection empties the pools.
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before, s := inUse(), builtin.NewCompressedSnapshot()
	for i := range pods {
		pod := version(types.UID(fmt.Sprint("uid-", i)), "1")
		pod.Name, pod.Status = fmt.Sprint("etl-", i), corev1.PodStatus{Message: strings.Repeat("it waits ", 100)}
		s.Add(pod)
	}
	listed := 0
	_, _ = s.List(t.Context(), Pods, Query{Keep: func(Object) bool { listed++; return false }})
	assert.Equal(t, pods, listed)
	assert.Less(t, (inUse()-before)/pods, 250, "bytes for each pod, of which a plain snapshot takes over 2,000")
	runtime.KeepAlive(s)
}
