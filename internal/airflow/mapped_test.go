package airflow_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/airflow/airflowtest"
)

func instance(index int, state string) airflow.Task {
	return airflow.Task{TaskID: airflow.TaskID{DAG: "sales", Run: "manual", Task: "load", MapIndex: index}, State: state}
}

func TestAMappedTaskIsFailedOnlyByAReleaseThatHonoursItsIndex(t *testing.T) {
	for release, safe := range map[string]bool{
		"3.0.6": true, "3.1.0": false, "3.1.0rc2": false, "3.1.1": false, "3.1.1+vendor.2": false,
		"3.1.2": true, "3.1.10": true, "3.2.0": true,
	} {
		t.Run(release, func(t *testing.T) {
			queued := instance(0, "queued")
			server := airflowtest.New(t, 3, queued, instance(1, "running"))
			client := airflow.New(server.Conn())
			// The session is older than the upgrade.
			assert.NoError(t, client.CanFailMapped(t.Context()))
			server.SetRelease(release)

			err := client.Fail(t.Context(), queued.TaskID, "why")
			if safe {
				assert.NoError(t, err)
				assert.Equal(t, []airflowtest.Write{{TaskID: queued.TaskID, State: "failed", Note: "why"}}, server.Writes())
				return
			}
			assert.ErrorContains(t, err, "every instance")
			assert.Empty(t, server.Writes())
		})
	}
}

func TestAMappedTaskIsNotFailedIfTheReleaseIsUnknown(t *testing.T) {
	queued := instance(0, "queued")
	server := airflowtest.New(t, 3, queued)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		hidden := strings.HasSuffix(r.URL.Path, "/version")
		if hidden {
			w.WriteHeader(http.StatusBadGateway)
		}
		return hidden
	})
	conn := server.Conn()
	conn.Version = 3
	assert.ErrorContains(t, airflow.New(conn).Fail(t.Context(), queued.TaskID, ""), "not known")
	assert.Empty(t, server.Writes())
}
