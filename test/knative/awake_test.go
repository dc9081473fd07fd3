//go:build e2e

package knative

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

const (
	// span is three of the shipped schedule's sweeps.
	span = 15 * time.Minute
	// burst is how long the kubelet takes to use up its 25 Events about a pod, if it sends one at each sync.
	burst = 7 * time.Minute
)

func awakeWhenIdle(t *testing.T, c *lab.Cluster) {
	i := observing(t, c, "idle")
	assert.LessOrEqual(t, i.sample(span).shareAwake(0), 0.2)
}

// The kubelet reports a failed mount every two minutes.
func awakeWithAMissingSecret(t *testing.T, c *lab.Cluster) {
	i := observing(t, c, "secret")
	i.Apply(i.team, lab.Job("stuck", "localhost/busybox:1",
		"volumes: [{name: key, secret: {secretName: missing}}]", "volumeMounts: [{name: key, mountPath: /key}]"))
	assert.LessOrEqual(t, i.sample(span).shareAwake(0), 0.5)
	assert.NotEmpty(t, i.events(i.team, "RemedyHeld"))
}

// A missing image is the noisiest cause. Its burst of Events keeps the function up, and is only reported.
func awakeWithAMissingImage(t *testing.T, c *lab.Cluster) {
	i := observing(t, c, "image")
	i.Apply(i.team, lab.Job("stuck", "127.0.0.1:5000/missing:1", ""))
	samples := i.sample(burst + span)
	samples.shareAwake(0)
	assert.LessOrEqual(t, samples.shareAwake(burst), 0.5)
	assert.NotEmpty(t, i.events(i.team, "RemedyHeld"))
}

func observing(t *testing.T, c *lab.Cluster, name string) *installation {
	if testing.Short() {
		t.Skipf("takes more than %s", span)
	}
	i := newInstallation(t, c, name, policy.Observe)
	i.applyCopy("")
	i.awaitAsleep()
	return i
}

// samples say which pods the Service had, from their creation until they were gone.
type samples struct {
	t   *testing.T
	all []sample
}

type sample struct {
	at, length time.Duration
	pods       []*corev1.Pod
}

func (i *installation) sample(span time.Duration) samples {
	s := samples{t: i.t}
	began := time.Now()
	for at := time.Duration(0); at < span; {
		time.Sleep(time.Second)
		pods := lab.List[*corev1.Pod](i.Cluster, kube.Pods, i.home, "unstick-0")
		now := time.Since(began)
		s.all = append(s.all, sample{at, now - at, pods})
		at = now
	}
	return s
}

// shareAwake logs and returns the share of one span in which there was a pod.
func (s samples) shareAwake(from time.Duration) float64 {
	var awake, total time.Duration
	names := map[string]bool{}
	for _, one := range s.all {
		if one.at < from || one.at >= from+span {
			continue
		}
		total += one.length
		if len(one.pods) > 0 {
			awake += one.length
		}
		for _, pod := range one.pods {
			names[pod.Name] = true
		}
	}
	require.NotEmpty(s.t, names, "nothing has woken it")
	share := awake.Seconds() / total.Seconds()
	s.t.Logf("from %s to %s: awake %.1f%%, in %d pods", from, from+span, 100*share, len(names))
	return share
}
