package airflow

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/unstick/unstick/internal/text"
)

// Unmapped is the map index of a task that is not mapped. Zero is a mapped task's first instance.
const Unmapped = -1

// maxID is the size of Airflow's columns, in characters.
const maxID = 250

// TaskID names a task instance.
type TaskID struct {
	DAG, Run, Task string
	MapIndex       int
}

// String is for messages, and safe to print.
func (id TaskID) String() string {
	show := func(part string) string { return text.Line(text.Cut(part, maxID)) }
	task := show(id.DAG) + "." + show(id.Task)
	if id.MapIndex != Unmapped {
		task += "[" + strconv.Itoa(id.MapIndex) + "]"
	}
	return task + " of run " + show(id.Run)
}

// path is the task's place in the API. Ids come from annotations that anyone who can
// create a pod may write, so one that could name anything but one task is refused.
func (id TaskID) path() (string, error) {
	var path string
	for _, part := range []struct{ route, name, value string }{
		{"/dags/", "DAG", id.DAG}, {"/dagRuns/", "run", id.Run}, {"/taskInstances/", "task", id.Task},
	} {
		if fault := segmentFault(part.value); fault != "" {
			return "", fmt.Errorf("the %s id %s", part.name, fault)
		}
		// PathEscape would leave ':' and '+', which some proxies rewrite.
		path += part.route + strings.ReplaceAll(url.QueryEscape(part.value), "+", "%20")
	}
	switch {
	case id.MapIndex < Unmapped:
		return "", fmt.Errorf("the map index is below %d", Unmapped)
	case id.MapIndex == Unmapped:
		return path, nil
	default:
		return path + "/" + strconv.Itoa(id.MapIndex), nil
	}
}

func segmentFault(id string) string {
	switch {
	case id == "":
		return "is empty"
	case id == "~":
		return `is "~", which to Airflow means all`
	case id == "." || id == "..":
		return "is a step in a path"
	case strings.Contains(id, "/"):
		// Airflow decodes %2F before it picks a route.
		return "holds a slash, which Airflow's API cannot address"
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		return "is not plain text"
	case utf8.RuneCountInString(id) > maxID:
		return fmt.Sprintf("is longer than %d characters", maxID)
	default:
		return ""
	}
}
