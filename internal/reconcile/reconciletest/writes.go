package reconciletest

import (
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

// Describe puts calls in the words of Row.Writes.
func Describe(calls []ct.Call) (words []string) {
	for _, call := range calls {
		words = append(words, call.String())
	}
	return words
}

// Reserve is the write that takes one action from the budget.
const Reserve = "put Lease/unstick-budget"

// FailsJob lists the writes that fail a Job.
func FailsJob(name string) []string {
	return []string{Reserve, "patch Job/" + name + "/status FailureTarget"}
}

// EndsJob is for the Job "etl" when a container of it has ended.
func EndsJob(verdict batchv1.JobConditionType) []string {
	return []string{Reserve, fmt.Sprintf("patch Job/etl/status %s evidence", verdict)}
}

// FailsPod lists the writes that fail the pod of ETL.
var FailsPod = []string{Reserve, "patch Pod/etl-1 deadline"}

// FailsMisconfiguredPod lists the writes that fail a pod which lacks its configuration.
func FailsMisconfiguredPod(name string) []string {
	return []string{Reserve, "patch Pod/" + name + "/status ConfigIssue", "patch Pod/" + name + " deadline"}
}

// DeletesPod lists the writes that delete a pod.
func DeletesPod(name string) []string { return []string{Reserve, "delete Pod/" + name} }

// DeletesFailedPods lists the writes that delete Failed pods, after saving evidence on their owner if one is named.
func DeletesFailedPods(owner string, pods ...string) []string {
	var writes []string
	if owner != "" {
		writes = append(writes, "patch "+owner+"/status evidence")
	}
	for _, pod := range pods {
		writes = append(writes, "delete Pod/"+pod)
	}
	return writes
}

// Lasting drops the writes that only prepare a remedy, and may be repeated without harm.
func Lasting(writes []string) []string {
	return slices.DeleteFunc(writes, func(write string) bool {
		return strings.HasSuffix(write, "/status ConfigIssue") || strings.HasSuffix(write, "/status evidence")
	})
}

// FailsRun lists the writes that fail the Job "etl" of the CronJob "nightly".
var FailsRun = []string{Reserve, "patch CronJob/nightly/status evidence", "patch Job/etl/status FailureTarget"}

// FailsPodForARetry lists the writes that fail the pod of ETL for a fault in its configuration.
var FailsPodForARetry = FailsMisconfiguredPod("etl-1")
