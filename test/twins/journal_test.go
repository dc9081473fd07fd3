//go:build e2e

package twins

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// journalFile is where a twin's containers say what they did. Unlike a status, it outlives their pod.
const journalFile = "journal"

type outcome string

const (
	started   outcome = "started"
	succeeded outcome = "succeeded"
	failed    outcome = "failed"
)

// run is one run of one container. Its outcome stays started if it still runs or was killed.
type run struct {
	pod, container string
	// task is the completion index, or else the pod.
	task       string
	outcome    outcome
	start, end time.Time
}

type journal []run

func parseJournal(text string) (journal, error) {
	var runs journal
	for line := range strings.Lines(text) {
		var (
			seconds int64
			r       run
		)
		if _, err := fmt.Sscan(line, &seconds, &r.pod, &r.task, &r.container, &r.outcome); err != nil {
			return nil, fmt.Errorf("journal line %q: %w", line, err)
		}
		if r.outcome == started {
			r.start = time.Unix(seconds, 0)
			runs = append(runs, r)
			continue
		}
		for i, open := range slices.Backward(runs) {
			if open.pod == r.pod && open.container == r.container {
				runs[i].outcome, runs[i].end = r.outcome, time.Unix(seconds, 0)
				break
			}
		}
	}
	return runs, nil
}

func (j journal) of(c container) journal {
	return slices.DeleteFunc(slices.Clone(j), func(r run) bool { return r.container != c.name })
}

// completions counts the tasks in which a container has succeeded.
func (j journal) completions(c container) int {
	tasks := map[string]bool{}
	for _, r := range j.of(c) {
		if r.outcome == succeeded {
			tasks[r.task] = true
		}
	}
	return len(tasks)
}
