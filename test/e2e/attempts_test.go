//go:build e2e

package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
	"github.com/unstick/unstick/test/lab"
)

func TestABackOffNoticeIsNoAttempt(t *testing.T) {
	tr := startTrial(t, "back-off")
	image := lab.StartRegistry(t).Add("late", http.StatusNotFound)
	job := newJob("pushed-late", pulling("main", image))
	job.Annotations = map[string]string{wellknown.Grace: "1h"}
	tr.create(job)

	// However slow the node is, the grace ends just after the third attempt, and 40 s of back-off notices follow.
	tr.awaitPulls(image, 3)
	image.Publish(0)
	grace := time.Since(job.CreationTimestamp.Time) + trialGrace
	tr.Kubectl("annotate", "job", job.Name, "-n", tr.namespace, "--overwrite",
		wellknown.Grace+"="+grace.Round(time.Second).String())
	tr.assertCompletesUntouched(job.Name)
}

func TestAPullThatIsUnderWayIsNotEnded(t *testing.T) {
	tr := startTrial(t, "slow-pull")
	tr.SetMode(tr.namespace, policy.Observe)
	image := lab.StartRegistry(t).Add("big", http.StatusNotFound)
	tr.create(newJob("big-image", pulling("main", image)))
	tr.awaitPulls(image, 2)
	image.Publish(45 * time.Second)

	// After five minutes of back-off notices the kubelet drops its Events. Here the one that tells of the pull is deleted.
	tr.await("the third pull to be announced", func() bool {
		pulling := tr.events("big-image", "Pulling")
		return len(pulling) > 0 && pulling[0].Count >= 3
	})
	tr.Kubectl("delete", "events", "-n", tr.namespace, "--field-selector", "reason=Pulling")
	tr.SetMode(tr.namespace, policy.Enforce)
	tr.assertCompletesUntouched("big-image")
}
