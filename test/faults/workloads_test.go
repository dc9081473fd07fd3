//go:build e2e

package faults

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/wellknown"
)

// workload is something that gets stuck, and what must become of it.
type workload struct {
	name, manifest string
	// remedy is the writes that resolve it, in order, as describe gives them.
	remedy []string
	// resolved reports whether it has reached its end, and checks that end.
	resolved func(*stage) bool
}

// The parts of a pod's spec that differ. Only running and badImage put a pod on the node.
const (
	running  = `containers: [{name: work, image: "localhost/busybox:1"}]`
	badImage = `containers: [{name: work, image: "Not An Image"}]`
)

func missingClaim(claim string) string {
	return fmt.Sprintf(`%s, volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]`, running, claim)
}

func podSpec(parts string) string {
	return fmt.Sprintf(`{restartPolicy: Never, terminationGracePeriodSeconds: 1, automountServiceAccountToken: false, %s}`, parts)
}

func podManifest(name, parts string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: %s}\n", name, podSpec(parts))
}

func jobManifest(name, annotations, spec, parts string) string {
	return fmt.Sprintf("---\n{apiVersion: batch/v1, kind: Job, metadata: {name: %s, annotations: {%s}}, spec: {template: {spec: %s}, %s}}\n",
		name, annotations, podSpec(parts), spec)
}

// jobWithoutClaim and podWithoutClaim need no kubelet, so they are stuck within seconds.
func jobWithoutClaim(name string) workload {
	return failingJob(name, "claim-missing", missingClaim(name))
}

func podWithoutClaim(name string) workload {
	return failingPod(name, "claim-missing", missingClaim(name), "PATCH pods/"+name+"/status")
}

func jobWithoutAccount(name string) workload {
	return failingJob(name, "pods-refused", running+", serviceAccountName: "+name)
}

// podWithBadImage is on the node, so its remedy is a condition and then a deadline.
func podWithBadImage(name string) workload {
	w := failingPod(name, "image-invalid", badImage, "PATCH pods/"+name+"/status", "PATCH pods/"+name)
	failed := w.resolved
	w.resolved = func(s *stage) bool {
		if !failed(s) {
			return false
		}
		assert.True(s.t, slices.ContainsFunc(s.pod(name).Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == "ConfigIssue" && c.Status == corev1.ConditionTrue
		}), "the pod failed without the condition that a podFailurePolicy matches")
		return true
	}
	return w
}

func failingJob(name string, cause finding.Cause, parts string) workload {
	return workload{
		name: name, manifest: jobManifest(name, "", "", parts), remedy: []string{"PATCH jobs/" + name + "/status"},
		resolved: func(s *stage) bool {
			job := s.job(name)
			i := slices.IndexFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobFailed })
			if i < 0 {
				return false
			}
			assert.Equal(s.t, cause.Reason(), job.Status.Conditions[i].Reason)
			assert.EqualValues(s.t, cause, job.Annotations[wellknown.Cause])
			return true
		},
	}
}

func failingPod(name string, cause finding.Cause, parts string, remedy ...string) workload {
	return workload{
		name: name, manifest: podManifest(name, parts), remedy: remedy,
		resolved: func(s *stage) bool {
			pod := s.pod(name)
			if pod.Status.Phase != corev1.PodFailed {
				return false
			}
			assert.EqualValues(s.t, cause, pod.Annotations[wellknown.Cause])
			return true
		},
	}
}

// pile is a Job whose three pods have failed. The policy keeps one.
func pile(name string) workload {
	const (
		thrice = "backoffLimit: 2"
		exits  = `containers: [{name: work, image: "localhost/busybox:1", command: [sh, -c, "exit 3"]}]`
	)
	deletion := "DELETE pods/" + name + "-*"
	return workload{
		name: name, manifest: jobManifest(name, wellknown.Grace+": 2s", thrice, exits),
		remedy: []string{"PATCH jobs/" + name + "/status", deletion, deletion},
		resolved: func(s *stage) bool {
			job, left := s.job(name), len(s.podsOf(name))
			if job.Status.Failed < 3 || left > 1 {
				return false
			}
			assert.Equal(s.t, 1, left, "the newest pod is kept")
			assert.Contains(s.t, job.Annotations[wellknown.Evidence], `"exitCode":3`)
			return true
		},
	}
}
