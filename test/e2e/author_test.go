//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/wellknown"
)

func TestACrashLoopUnderTheJobsOwnDeadlineGoesOn(t *testing.T) {
	tr := startTrial(t, "deadline")
	job := newJob("migrate", shell("migrate", "exit 1"))
	job.Spec.BackoffLimit, job.Spec.ActiveDeadlineSeconds = new(int32(100)), new(int64(7200))
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyOnFailure
	tr.create(job)

	tr.awaitStatus("migrate", "migrate", func(s corev1.ContainerStatus) bool { return s.RestartCount >= 5 && !isRunning(s) })
	tr.awaitExplanation("migrate")
	tr.assertLeftAlone()
}

func TestAPodFailurePolicyIsNotOverruled(t *testing.T) {
	tr := startTrial(t, "failure-policy")
	// Ending this pod would give the proxy the exit code 137, and so fail a Job that asks for a retry.
	retry := newJob("retry-42", shell("main", "exit 42"), shell("istio-proxy", idle))
	retry.Spec.BackoffLimit = new(int32(1))
	retry.Spec.PodFailurePolicy = &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
		Action: batchv1.PodFailurePolicyActionFailJob,
		OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{
			Operator: batchv1.PodFailurePolicyOnExitCodesOpNotIn, Values: []int32{42},
		},
	}}}
	ignore := newJob("ignore-config", shell("main", "true"))
	mount(&ignore.Spec.Template.Spec, "key", secret("missing"))
	ignore.Spec.PodFailurePolicy = &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
		Action:          batchv1.PodFailurePolicyActionIgnore,
		OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: "ConfigIssue", Status: corev1.ConditionTrue}},
	}}}
	tr.create(retry, ignore)

	tr.awaitMountRetry(ignore.Name)
	tr.awaitExplanation(retry.Name)
	tr.awaitExplanation(ignore.Name)
	tr.assertLeftAlone()
}

func jobWithoutSecret(name string, annotations map[string]string) *batchv1.Job {
	job := newJob(name, shell("main", "true"))
	job.Annotations = annotations
	mount(&job.Spec.Template.Spec, "key", secret(name))
	return job
}

func TestAMarkOnTheNamespaceHoldsItsJobs(t *testing.T) {
	t.Parallel()
	for key, value := range map[string]string{wellknown.Ignore: "true", wellknown.Grace: "2h"} {
		t.Run(key, func(t *testing.T) {
			tr := startTrial(t, "team")
			tr.Kubectl("annotate", "namespace", tr.namespace, key+"="+value)
			tr.create(jobWithoutSecret("unmarked", nil))
			tr.awaitMountRetry("unmarked")
			tr.assertLeftAlone()

			tr.Kubectl("annotate", "namespace", tr.namespace, key+"-")
			assert.NotNil(t, condition(tr.awaitEnd("unmarked"), batchv1.JobFailed))
		})
	}
}

func TestALowerModeOrAnUnreadableGraceHoldsAJob(t *testing.T) {
	tr := startTrial(t, "marks")
	tr.create(
		jobWithoutSecret("own-mode", map[string]string{wellknown.Mode: "observe"}),
		jobWithoutSecret("typo-grace", map[string]string{wellknown.Grace: "1 day"}))
	for _, name := range []string{"own-mode", "typo-grace"} {
		tr.awaitMountRetry(name)
		tr.awaitExplanation(name)
	}

	tr.create(jobWithoutSecret("unmarked", nil))
	tr.awaitEnd("unmarked")
	assert.Equal(t, []string{"PATCH " + tr.namespace + "/jobs/unmarked/status"}, tr.writes())
}
