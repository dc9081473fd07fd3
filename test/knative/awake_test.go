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

// span is three of the shipped schedule's sweeps.
const span = 15 * time.Minute

func awakeWhenIdle(t *testing.T, c *lab.Cluster) {
	i := observing(t, c, "idle")
	assert.LessOrEqual(t, i.shareAwake(), 0.2)
}

func awakeWithAMissingSecret(t *testing.T, c *lab.Cluster) {
	awakeWith(t, c, "secret", jobWithoutSecret("stuck"))
}

// A missing image is the noisiest cause: its pod's status changes twice at each attempt.
func awakeWithAMissingImage(t *testing.T, c *lab.Cluster) {
	awakeWith(t, c, "image", lab.Job("stuck", "127.0.0.1:5000/missing:1", ""))
}

func awakeWith(t *testing.T, c *lab.Cluster, name, job string) {
	i := observing(t, c, name)
	i.Apply(i.team, job)
	assert.LessOrEqual(t, i.shareAwake(), 0.5)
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

// shareAwake samples whether the Service has a pod, from that pod's creation until it is gone.
func (i *installation) shareAwake() float64 {
	var awake time.Duration
	names := map[string]bool{}
	began := time.Now()
	for last := began; last.Sub(began) < span; {
		time.Sleep(time.Second)
		pods := lab.List[*corev1.Pod](i.Cluster, kube.Pods, i.home, "unstick-0")
		now := time.Now()
		if len(pods) > 0 {
			awake += now.Sub(last)
		}
		for _, pod := range pods {
			names[pod.Name] = true
		}
		last = now
	}
	require.NotEmpty(i.t, names, "nothing has woken it")
	share := awake.Seconds() / time.Since(began).Seconds()
	i.t.Logf("awake %.1f%% of %s, in %d pods", 100*share, span, len(names))
	return share
}
