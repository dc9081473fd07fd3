// Package airflow reads and fails task instances through the REST API of Airflow 2 and 3.
// It decides nothing. An answer that is not plainly Airflow's is an error, never a zero
// value, because an empty state or an empty list would be taken for a fact.
package airflow

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/unstick/unstick/internal/text"
)

const (
	// pageSize is the most that Airflow gives by default. A server may give less.
	pageSize = 100
	// Airflow's parallelism bounds its queued tasks, usually to some hundreds.
	maxQueued = 20_000
	maxPages  = 400
	// maxNote is the size of Airflow's column.
	maxNote = 1000

	queued = "queued"
	failed = "failed"
)

var (
	// ErrNotFound is Airflow's own 404. One from a proxy in front of it is another error.
	ErrNotFound = errors.New("not found")
	// ErrChanged means that the task had failed already. Only Airflow 3 tells.
	ErrChanged = errors.New("the task has changed")
)

// Task is a task instance.
type Task struct {
	TaskID
	// State is empty for a task that has none, such as a cleared one.
	State string
	Try   int
	// Executor is empty for the default executor, and before Airflow 2.10.
	Queue, Executor string
	// QueuedAt and EndedAt are zero where Airflow has no time.
	QueuedAt, EndedAt time.Time
}

// Queued lists the queued tasks of all DAGs. Rows shift between pages as tasks leave
// the queue, so one may be missed: a task that is absent here may still be queued.
func (c *Client) Queued(ctx context.Context) ([]Task, error) {
	tasks, err := c.queued(ctx)
	if err != nil {
		return nil, fmt.Errorf("list Airflow's queued tasks: %w", err)
	}
	return tasks, nil
}

func (c *Client) queued(ctx context.Context) ([]Task, error) {
	var (
		tasks            []Task
		seen             = map[TaskID]bool{}
		offset, previous int
	)
	for range maxPages {
		var p page
		if _, err := c.call(ctx, pageRequest(offset), p.read); err != nil {
			return nil, err
		}
		if p.total > maxQueued {
			return nil, fmt.Errorf("there are %d, and the limit is %d", p.total, maxQueued)
		}
		known := len(tasks)
		for _, task := range p.tasks {
			if task.State != queued {
				return nil, errors.New("the answer holds a task that is not queued")
			}
			if !seen[task.TaskID] {
				seen[task.TaskID] = true
				tasks = append(tasks, task)
			}
		}
		// A shorter last page may repeat rows that shifted. A whole page of them is no shift.
		if len(tasks) == known && len(p.tasks) >= previous && len(p.tasks) > 0 {
			return nil, fmt.Errorf("the page at offset %d only repeats earlier ones", offset)
		}
		previous = len(p.tasks)
		offset += previous
		if offset >= p.total {
			return tasks, nil
		}
		if previous == 0 {
			return nil, fmt.Errorf("the pages end after %d of %d tasks", offset, p.total)
		}
	}
	return nil, fmt.Errorf("there is no end after %d pages", maxPages)
}

func pageRequest(offset int) func(version) request {
	return func(v version) request {
		path := fmt.Sprintf("%s/dags/~/dagRuns/~/taskInstances?state=%s&limit=%d&offset=%d", v.api(), queued, pageSize, offset)
		if v == airflow3 {
			// The default order is by map index, in which most rows tie.
			path += "&order_by=id"
		}
		return request{method: http.MethodGet, path: path}
	}
}

// Task reads one task instance.
func (c *Client) Task(ctx context.Context, id TaskID) (Task, error) {
	task, err := c.task(ctx, id)
	if err != nil {
		return Task{}, fmt.Errorf("read Airflow task %s: %w", id, err)
	}
	return task, nil
}

func (c *Client) task(ctx context.Context, id TaskID) (Task, error) {
	path, err := id.path()
	if err != nil {
		return Task{}, err
	}
	var task Task
	_, err = c.call(ctx,
		func(v version) request { return request{method: http.MethodGet, path: v.api() + path} },
		func(_ version, body []byte) (err error) {
			task, err = readTask(body, id)
			return err
		})
	return task, err
}

// Fail marks one task instance failed, which forfeits its retries. Airflow has no
// precondition for this, so read the task just before. Airflow also clears those of its
// downstream tasks in the same run that are failed or upstream_failed; nothing turns that off.
func (c *Client) Fail(ctx context.Context, id TaskID, note string) error {
	if err := c.fail(ctx, id, text.Cut(note, maxNote)); err != nil {
		return fmt.Errorf("fail Airflow task %s: %w", id, err)
	}
	return nil
}

// change is the body of a PATCH. Both versions refuse a field that they do not know,
// and leave upstream, downstream, past and future tasks alone unless asked.
type change struct {
	NewState string `json:"new_state,omitempty"`
	DryRun   *bool  `json:"dry_run,omitempty"`
	Note     string `json:"note,omitempty"`
}

func (c *Client) fail(ctx context.Context, id TaskID, note string) error {
	path, err := id.path()
	if err != nil {
		return err
	}
	if id.MapIndex != Unmapped {
		if err := c.CanFailMapped(ctx); err != nil {
			return err
		}
	}
	var after Task
	v, err := c.call(ctx,
		func(v version) request {
			if v == airflow2 {
				return request{http.MethodPatch, v.api() + path, change{NewState: failed, DryRun: new(false)}}
			}
			// Without an index, Airflow 3 fails every instance of a task that is mapped after all.
			index := ""
			if id.MapIndex == Unmapped {
				index = "/" + strconv.Itoa(Unmapped)
			}
			return request{http.MethodPatch, v.api() + path + index, change{NewState: failed, Note: note}}
		},
		func(v version, body []byte) (err error) {
			if v == airflow3 {
				after, err = readPatched(body, id)
			}
			return err
		})
	if err != nil {
		return err
	}
	// Airflow 2 answers with an empty object whatever it did, so only a read can tell.
	if v == airflow2 {
		if after, err = c.task(ctx, id); err != nil {
			// Not wrapped: ErrNotFound would say that nothing was written.
			return fmt.Errorf("the change was accepted, but reading it back failed: %s", err.Error())
		}
	}
	if after.State != failed {
		return fmt.Errorf("the change was accepted, but the state is %q", after.State)
	}
	if v == airflow2 && note != "" {
		// The task has failed, with or without its note.
		_, _ = c.call(ctx,
			func(v version) request {
				return request{http.MethodPatch, v.api() + path + "/setNote", change{Note: note}}
			},
			func(version, []byte) error { return nil })
	}
	return nil
}
