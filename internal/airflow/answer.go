package airflow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// states are those of Airflow 2 and 3. A later one may mean that the task is alive,
// so it must not pass for "no longer queued".
var states = []string{
	"scheduled", queued, "running", "deferred", "restarting", "up_for_retry", "up_for_reschedule",
	"success", failed, "upstream_failed", "skipped", "removed", "shutdown",
}

// field tells a key that is null from one that is missing.
type field[T any] struct {
	value      T
	sent, null bool
}

func (f *field[T]) UnmarshalJSON(data []byte) error {
	f.sent, f.null = true, string(data) == "null"
	return json.Unmarshal(data, &f.value)
}

func (f *field[T]) set() bool { return f.sent && !f.null }

type instance struct {
	DAG      string           `json:"dag_id"`
	Run      string           `json:"dag_run_id"`
	Task     string           `json:"task_id"`
	MapIndex field[int]       `json:"map_index"`
	State    field[string]    `json:"state"`
	Try      field[int]       `json:"try_number"`
	Queue    field[string]    `json:"queue"`
	Executor string           `json:"executor"`
	QueuedAt field[time.Time] `json:"queued_when"`
	EndedAt  field[time.Time] `json:"end_date"`
}

func (i *instance) task() (Task, error) {
	var missing []string
	for key, present := range map[string]bool{
		"dag_id": i.DAG != "", "dag_run_id": i.Run != "", "task_id": i.Task != "",
		"map_index": i.MapIndex.set(), "try_number": i.Try.set(),
		"state": i.State.sent, "queue": i.Queue.sent, "queued_when": i.QueuedAt.sent, "end_date": i.EndedAt.sent,
	} {
		if !present {
			missing = append(missing, key)
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		return Task{}, fmt.Errorf("a task in the answer lacks %s", strings.Join(missing, ", "))
	}
	if i.State.set() && !slices.Contains(states, i.State.value) {
		return Task{}, fmt.Errorf("a task in the answer has the unknown state \"%s\"", i.State.value)
	}
	return Task{
		TaskID: TaskID{DAG: i.DAG, Run: i.Run, Task: i.Task, MapIndex: i.MapIndex.value},
		State:  i.State.value, Try: i.Try.value, Queue: i.Queue.value, Executor: i.Executor,
		QueuedAt: i.QueuedAt.value.UTC(), EndedAt: i.EndedAt.value.UTC(),
	}, nil
}

// page is one page of a list, and the size of the whole list.
type page struct {
	tasks []Task
	total int
}

func (p *page) read(_ version, body []byte) error {
	var list struct {
		// An array drops what exceeds it, so a flood of tiny rows cannot take much memory.
		Rows  field[[pageSize + 1]json.RawMessage] `json:"task_instances"`
		Total field[int]                           `json:"total_entries"`
	}
	if err := decode(body, &list); err != nil {
		return err
	}
	if !list.Rows.set() || !list.Total.set() {
		return errors.New("the answer lacks task_instances or total_entries")
	}
	if list.Rows.value[pageSize] != nil {
		return fmt.Errorf("the answer holds more than the %d tasks that were asked for", pageSize)
	}
	*p = page{total: list.Total.value}
	for _, row := range list.Rows.value {
		if row == nil {
			break
		}
		task, err := readInstance(row)
		if err != nil {
			return err
		}
		p.tasks = append(p.tasks, task)
	}
	if p.total < 0 {
		return errors.New("the answer's total_entries is negative")
	}
	return nil
}

func readInstance(body []byte) (Task, error) {
	var i instance
	if err := decode(body, &i); err != nil {
		return Task{}, err
	}
	return i.task()
}

func readTask(body []byte, want TaskID) (Task, error) {
	task, err := readInstance(body)
	return task, cmp.Or(err, expect(task, want))
}

// readPatched reads Airflow 3's answer to a PATCH: a list of what it changed,
// or in its first releases the one task.
func readPatched(body []byte, want TaskID) (Task, error) {
	if task, err := readInstance(body); err == nil {
		return task, expect(task, want)
	}
	var p page
	if err := p.read(airflow3, body); err != nil {
		return Task{}, err
	}
	if len(p.tasks) != 1 {
		return Task{}, fmt.Errorf("the answer holds %d tasks instead of one", len(p.tasks))
	}
	return p.tasks[0], expect(p.tasks[0], want)
}

// readRelease reads the answer of the endpoint /version, such as "3.1.2".
func readRelease(body []byte) (string, error) {
	var about struct {
		Version string `json:"version"`
	}
	err := decode(body, &about)
	return about.Version, err
}

func expect(task Task, want TaskID) error {
	if task.TaskID != want {
		return errors.New("the answer is about another task")
	}
	return nil
}

func decode[T any](body []byte, into *T) error {
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) {
		return errors.New("the answer is HTML, not JSON: check the url, and any login page in front of it")
	}
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("the answer is not Airflow's JSON: %w", err)
	}
	return nil
}
