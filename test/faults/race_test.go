//go:build e2e

package faults

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/wellknown"
	"github.com/unstick/unstick/test/proxy"
)

// racer is the workload that changes between unstick's read and its write.
const racer = "racer"

func TestWhatChangesBetweenTheReadAndTheWriteIsLeftAlone(t *testing.T) {
	t.Parallel()
	const (
		patchStatus = "PATCH pods/racer/status"
		setDeadline = "PATCH pods/racer"
		failJob     = "PATCH jobs/racer/status"
	)
	badImageJob := jobManifest(racer, "", "", badImage)
	for name, c := range map[string]struct {
		manifest string
		// before is the request that waits for the change.
		before string
		change func(*stage)
	}{
		"a bare pod heals":                        {podManifest(racer, badImage), patchStatus, heal},
		"a bare pod heals between its two writes": {podManifest(racer, badImage), setDeadline, heal},
		"a bare pod is replaced":                  {podWithoutClaim(racer).manifest, patchStatus, replacePod},
		"a Job's pod heals before the last look":  {badImageJob, reserve, heal},
		"a Job's pod heals after the last look": {badImageJob, failJob, func(s *stage) {
			heal(s)
			// A write to a Job can depend on its pods only through the counts in its status.
			s.Eventually(patience, "the Job to count a ready pod", func() bool { return ptr.Deref(s.job(racer).Status.Ready, 0) > 0 })
		}},
		"a Job's pod is replaced before the last look": {jobWithoutClaim(racer).manifest, reserve, replacePod},
		"a Job's pod is replaced after the last look":  {jobWithoutClaim(racer).manifest, failJob, replacePod},
		"a Job is replaced": {jobWithoutClaim(racer).manifest, failJob, func(s *stage) {
			s.kubectl("delete", "job", racer)
			s.Apply(s.namespace, jobManifest(racer, "", "", running))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, jobWithoutClaim("stuck"))
			s.Apply(s.namespace, c.manifest)
			s.awaitDue(racer)
			s.raced = []string{racer}
			held := is(c.before)
			if c.before == reserve {
				uid := []byte(s.job(racer).UID)
				held = func(r *proxy.Request) bool { return describe(r) == reserve && bytes.Contains(r.Body, uid) }
			}
			if c.before == setDeadline {
				s.landed = patchStatus
			}
			f := s.start("--request-timeout", "1m")
			s.sweepAround(f, held, func() { c.change(s) })

			first := s.seen(held)[0]
			if c.before == reserve {
				assert.Empty(t, s.seen(is(failJob)), "the last look finds nothing to do")
			} else {
				assert.Contains(t, []int{http.StatusConflict, http.StatusUnprocessableEntity}, first.Upstream, "the write's preconditions")
			}
			s.Eventually(patience, "the pod to run", func() bool { return s.runs(racer) })
			s.finish(f)
			s.assertUntouched(racer)
			assert.True(t, s.runs(racer))
		})
	}
}

func TestAnOptOutBetweenTheReadAndTheWriteIsObeyed(t *testing.T) {
	t.Parallel()
	s := newStage(t, jobWithoutClaim("stuck"))
	s.Apply(s.namespace, jobWithoutClaim(racer).manifest)
	s.awaitDue(racer)
	s.raced = []string{racer}
	f, write := s.start(), is("PATCH jobs/racer/status")
	s.sweepAround(f, write, func() { s.kubectl("annotate", "job", racer, wellknown.Ignore+"=true") })

	s.finish(f)
	s.assertUntouched(racer)
	// The admission policy would refuse a second try as well, and must not be what saves the Job.
	require.Len(t, s.seen(write), 1)
	assert.Equal(t, http.StatusConflict, s.seen(write)[0].Upstream)
}

// heal corrects the image, which the kubelet takes up at once.
func heal(s *stage) {
	s.kubectl("set", "image", "pod/"+s.podsOf(racer)[0].Name, "work=localhost/busybox:1")
	s.Eventually(patience, "the pod to heal", func() bool { return s.runs(racer) })
}

// replacePod puts a sound pod in the place of the stuck one, with the same name, labels and owner.
func replacePod(s *stage) {
	old := s.podsOf(racer)[0]
	labels, err := json.Marshal(old.Labels)
	require.NoError(s.t, err)
	owners, err := json.Marshal(old.OwnerReferences)
	require.NoError(s.t, err)
	s.kubectl("delete", "pod", old.Name)
	s.Apply(s.namespace, fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: %s, ownerReferences: %s}, spec: %s}\n",
		old.Name, labels, owners, podSpec(running)))
	require.NotEqual(s.t, old.UID, s.pod(old.Name).UID)
}
