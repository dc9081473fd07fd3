package airflowtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/unstick/unstick/internal/airflow"
)

type object = map[string]any

func (a *Airflow) route() {
	a.routes = http.NewServeMux()
	api := fmt.Sprintf("/api/v%d", a.version-1)
	one := api + "/dags/{dag}/dagRuns/{run}/taskInstances/{task}"
	guarded := func(handle http.HandlerFunc, patterns ...string) {
		for _, pattern := range patterns {
			a.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
				if a.admits(r) {
					handle(w, r)
				} else {
					a.refuse(w, http.StatusUnauthorized, "Not authenticated")
				}
			})
		}
	}

	a.routes.HandleFunc("GET "+api+"/version", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{"version": a.release})
	})
	guarded(a.list, "GET "+api+"/dags/~/dagRuns/~/taskInstances")
	guarded(a.get, "GET "+one, "GET "+one+"/{index}")
	if a.version == 2 {
		guarded(a.patch2, "PATCH "+one, "PATCH "+one+"/{index}")
		guarded(a.setNote, "PATCH "+one+"/setNote", "PATCH "+one+"/{index}/setNote")
		return
	}
	guarded(a.patch3, "PATCH "+one, "PATCH "+one+"/{index}")
	a.routes.HandleFunc("POST /auth/token", a.logIn)
	a.routes.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusNotFound, object{"error": "no such route"})
	})
}

func (a *Airflow) admits(r *http.Request) bool {
	if username, password, ok := r.BasicAuth(); ok {
		return a.version == 2 && username == Username && password == a.password
	}
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return ok && (token == Token || slices.Contains(a.tokens, token))
}

func (a *Airflow) logIn(w http.ResponseWriter, r *http.Request) {
	var login struct{ Username, Password string }
	if !a.read(w, r, &login) {
		return
	}
	if login.Username != Username || login.Password != a.password {
		a.refuse(w, http.StatusUnauthorized, "Invalid credentials")
		return
	}
	a.logins++
	token := fmt.Sprintf("issued-t0ken-%d", a.logins)
	a.tokens = append(a.tokens, token)
	answer(w, http.StatusCreated, object{"access_token": token})
}

func (a *Airflow) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if a.version == 2 && query.Has("order_by") {
		a.refuse(w, http.StatusBadRequest, "Extra query parameter order_by")
		return
	}
	limit, _ := strconv.Atoi(query.Get("limit"))
	offset, _ := strconv.Atoi(query.Get("offset"))
	limit = min(cmp.Or(limit, a.pageLimit), a.pageLimit)
	rows, total := []object{}, 0
	for _, task := range a.tasks {
		if query.Has("state") && task.State != query.Get("state") {
			continue
		}
		if total >= offset && len(rows) < limit {
			rows = append(rows, a.row(task))
		}
		total++
	}
	answer(w, http.StatusOK, object{"task_instances": rows, "total_entries": total})
}

func (a *Airflow) get(w http.ResponseWriter, r *http.Request) {
	if task := a.named(w, r); task != nil {
		answer(w, http.StatusOK, a.row(*task))
	}
}

func (a *Airflow) patch2(w http.ResponseWriter, r *http.Request) {
	body := struct {
		State  string `json:"new_state"`
		DryRun bool   `json:"dry_run"`
	}{DryRun: true}
	if !a.read(w, r, &body) {
		return
	}
	if task := a.named(w, r); task != nil {
		if !body.DryRun {
			a.write(task, body.State, "")
		}
		answer(w, http.StatusOK, object{})
	}
}

func (a *Airflow) setNote(w http.ResponseWriter, r *http.Request) {
	var body struct{ Note string }
	if !a.read(w, r, &body) {
		return
	}
	task := a.named(w, r)
	if task == nil {
		return
	}
	if i := slices.IndexFunc(a.writes, func(w Write) bool { return w.TaskID == task.TaskID && w.Note == "" }); i >= 0 {
		a.writes[i].Note = body.Note
	} else {
		a.writes = append(a.writes, Write{TaskID: task.TaskID, Note: body.Note})
	}
	answer(w, http.StatusOK, a.row(*task))
}

func (a *Airflow) patch3(w http.ResponseWriter, r *http.Request) {
	var body struct {
		State string `json:"new_state"`
		Note  string `json:"note"`
	}
	if !a.read(w, r, &body) {
		return
	}
	if utf8.RuneCountInString(body.Note) > 1000 {
		a.refuse(w, http.StatusUnprocessableEntity, "The note is too long")
		return
	}
	want := taskID(r)
	rows, changed := []object{}, false
	for i := range a.tasks {
		task := &a.tasks[i]
		if r.PathValue("index") == "" || a.release == "3.1.0" || a.release == "3.1.1" {
			want.MapIndex = task.MapIndex
		}
		if task.TaskID != want {
			continue
		}
		if task.State != body.State {
			a.write(task, body.State, body.Note)
			changed = true
		}
		rows = append(rows, a.row(*task))
	}
	switch {
	case len(rows) == 0:
		a.refuse(w, http.StatusNotFound, "No such task instance")
	case !changed:
		a.refuse(w, http.StatusConflict, "Already in that state")
	default:
		answer(w, http.StatusOK, object{"task_instances": rows, "total_entries": len(rows)})
	}
}

func (a *Airflow) write(task *airflow.Task, state, note string) {
	task.State, task.EndedAt = state, time.Now()
	a.writes = append(a.writes, Write{TaskID: task.TaskID, State: state, Note: note})
}

// named returns the task in the path, or answers 404.
func (a *Airflow) named(w http.ResponseWriter, r *http.Request) *airflow.Task {
	task := a.find(taskID(r))
	// Airflow 2's routes take no negative index.
	if task == nil || a.version == 2 && strings.HasPrefix(r.PathValue("index"), "-") {
		a.refuse(w, http.StatusNotFound, "No such task instance")
		return nil
	}
	return task
}

func taskID(r *http.Request) airflow.TaskID {
	index, err := strconv.Atoi(r.PathValue("index"))
	if err != nil {
		index = airflow.Unmapped
	}
	return airflow.TaskID{DAG: r.PathValue("dag"), Run: r.PathValue("run"), Task: r.PathValue("task"), MapIndex: index}
}

func (a *Airflow) row(task airflow.Task) object {
	stamp := func(t time.Time) *string {
		switch {
		case t.IsZero():
			return nil
		case a.version == 2:
			return new(t.UTC().Format("2006-01-02T15:04:05.999999-07:00"))
		default:
			return new(t.UTC().Format("2006-01-02T15:04:05.999999Z"))
		}
	}
	row := object{
		"dag_id": task.DAG, "dag_run_id": task.Run, "task_id": task.Task, "map_index": task.MapIndex,
		"state": orNull(task.State), "try_number": task.Try, "queue": orNull(task.Queue), "pool": "default_pool",
		"queued_when": stamp(task.QueuedAt), "end_date": stamp(task.EndedAt),
	}
	// The key came with Airflow 2.10.
	if a.version == 3 || task.Executor != "" {
		row["executor"] = orNull(task.Executor)
	}
	return row
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// read decodes the body and, like both versions, refuses a field that it does not know.
func (a *Airflow) read(w http.ResponseWriter, r *http.Request, into any) bool {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil || r.Header.Get("Content-Type") != "application/json" {
		a.refuse(w, http.StatusBadRequest, "Not the expected JSON")
		return false
	}
	return true
}

func (a *Airflow) refuse(w http.ResponseWriter, code int, why string) {
	if a.version == 2 {
		answer(w, code, object{"title": why, "detail": nil, "status": code})
		return
	}
	answer(w, code, object{"detail": why})
}

func answer(w http.ResponseWriter, code int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body)
}
