package guard

import (
	"context"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
)

var taskRunsAgain = objection{
	guard: finding.GuardWork, rule: ruleWork,
	release: "wait for that pod to end",
}

// relaunchedTask keeps a failed Airflow worker while its task has another pod. Airflow goes by the task,
// and would take the deletion for that pod's failure.
func relaunchedTask(_ context.Context, r *request) *finding.Remedy {
	if busy := r.Subject.Siblings.Busy; busy != nil && r.Diagnosis.Class == analyzer.Terminated {
		return r.hold(taskRunsAgain, "Pod %q runs the same task, and Airflow could take the deletion for its failure", busy.Name)
	}
	return nil
}
