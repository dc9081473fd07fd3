//go:build e2e

package rest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/handlers/internal/airflow/rest"
	"github.com/unstick/unstick/internal/policy"
)

// TestRealAirflow checks what the stand-in assumes of Airflow 3, on one of its own.
func TestRealAirflow(t *testing.T) {
	if os.Getenv("AIRFLOW_TOOLS") == "" {
		t.Skip("set AIRFLOW_TOOLS to the directory that `test/airflow/airflow install` filled")
	}
	home := t.TempDir()
	t.Setenv("AIRFLOW_HOME", home)
	airflow := func(t *testing.T, args ...string) {
		t.Helper()
		out, err := exec.Command("../../../../test/airflow/airflow", args...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	t.Cleanup(func() { airflow(t, "down") })
	airflow(t, "up")
	url, err := os.ReadFile(filepath.Join(home, "url"))
	require.NoError(t, err)
	conn := policy.Airflow{
		URL: strings.TrimSpace(string(url)), CredentialsFile: filepath.Join(home, "credentials"),
		Timeout: policy.Duration(time.Minute),
	}
	client := rest.New(conn)
	id := func(run, task string, index int) rest.TaskID {
		return rest.TaskID{DAG: "lab", Run: run, Task: task, MapIndex: index}
	}
	state := func(t *testing.T, id rest.TaskID) string {
		t.Helper()
		task, err := client.Task(t.Context(), id)
		require.NoError(t, err)
		return task.State
	}

	t.Run("three pages, of which one instance is failed", func(t *testing.T) {
		airflow(t, "put", run, "mapped", "queued", "3600", "250")
		tasks, err := client.Queued(t.Context())
		require.NoError(t, err)
		require.Len(t, tasks, 250)
		assert.False(t, tasks[0].QueuedAt.IsZero())

		assert.ErrorIs(t, client.Fail(t.Context(), id(run, "mapped", rest.Unmapped), "lost its index"), rest.ErrNotFound)
		assert.NoError(t, client.Fail(t.Context(), id(run, "mapped", 0), strings.Repeat("long ", 300)))
		assert.ErrorIs(t, client.Fail(t.Context(), id(run, "mapped", 0), "again"), rest.ErrChanged)
		tasks, err = client.Queued(t.Context())
		require.NoError(t, err)
		assert.Len(t, tasks, 249)
	})

	t.Run("odd run ids", func(t *testing.T) {
		for _, run := range oddRuns {
			airflow(t, "put", run, "extract", "queued", "60")
			assert.NoError(t, client.Fail(t.Context(), id(run, "extract", rest.Unmapped), "no pod"))
			assert.Equal(t, "failed", state(t, id(run, "extract", rest.Unmapped)))
		}
	})

	t.Run("a cleared task and a missing one", func(t *testing.T) {
		airflow(t, "put", "cleared", "load", "none", "60")
		assert.Empty(t, state(t, id("cleared", "load", rest.Unmapped)))
		_, err := client.Task(t.Context(), id("cleared", "extract", rest.Unmapped))
		assert.ErrorIs(t, err, rest.ErrNotFound)
	})

	t.Run("of its neighbours, Airflow clears only a failed one downstream", func(t *testing.T) {
		airflow(t, "put", "chain", "extract", "success", "60")
		airflow(t, "put", "chain", "transform", "queued", "60")
		airflow(t, "put", "chain", "load", "failed", "60")
		airflow(t, "put", "other", "transform", "queued", "60")
		require.NoError(t, client.Fail(t.Context(), id("chain", "transform", rest.Unmapped), "no pod"))
		assert.Equal(t, "success", state(t, id("chain", "extract", rest.Unmapped)))
		assert.Equal(t, "queued", state(t, id("other", "transform", rest.Unmapped)))
		assert.Empty(t, state(t, id("chain", "load", rest.Unmapped)))
	})

	t.Run("a restart with a new password and signing key", func(t *testing.T) {
		airflow(t, "put", "restart", "extract", "queued", "60")
		airflow(t, "down")
		t.Setenv("AIRFLOW_PORT", conn.URL[strings.LastIndex(conn.URL, ":")+1:])
		t.Setenv("AIRFLOW__API_AUTH__JWT_SECRET", strings.Repeat("another key ", 8))
		airflow(t, "up")
		assert.Equal(t, "queued", state(t, id("restart", "extract", rest.Unmapped)))
	})
}
