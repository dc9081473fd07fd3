package finding

import "time"

// WaitResult is how a wait for some workloads ended.
type WaitResult struct {
	Time      time.Time `json:"time"`
	Seconds   int       `json:"seconds"`
	Workloads []Awaited `json:"workloads"`
}

// WaitOutcome is how the wait for one workload ended.
type WaitOutcome string

// The outcomes of a wait.
const (
	// WaitDone is a workload that has rolled out, or is complete.
	WaitDone WaitOutcome = "done"
	// WaitFailed is one that has failed, cannot succeed, or was deleted.
	WaitFailed   WaitOutcome = "failed"
	WaitTimedOut WaitOutcome = "timeout"
	// WaitUnfinished is one that was under way when something else ended the wait.
	WaitUnfinished WaitOutcome = "unfinished"
	// WaitSkipped is a hook that does not exist.
	WaitSkipped WaitOutcome = "skipped"
	// WaitError is one that does not exist, cannot be read, or has no rollout to wait for.
	WaitError WaitOutcome = "error"
)

// Wrong reports whether the outcome ends the whole wait without success.
func (o WaitOutcome) Wrong() bool { return o == WaitFailed || o == WaitTimedOut || o == WaitError }

// Awaited is one workload of a wait. Its strings may come from the cluster.
type Awaited struct {
	Namespace string `json:"namespace"`
	Ref
	Outcome WaitOutcome `json:"outcome"`
	Message string      `json:"message"`
	// Cause is that of the explanation's first finding, if it has one.
	Cause Cause `json:"cause,omitempty"`
	// Exit is the last container to fail in a Job or a pod that has failed, and Fix what to do about that.
	Exit        *Exit        `json:"exit,omitempty"`
	Fix         string       `json:"fix,omitempty"`
	Explanation *Explanation `json:"explanation,omitempty"`
}

// Count returns how many workloads have an outcome.
func (r *WaitResult) Count(outcome WaitOutcome) (n int) {
	for _, workload := range r.Workloads {
		if workload.Outcome == outcome {
			n++
		}
	}
	return n
}
