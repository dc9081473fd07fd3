//go:build e2e

package airflow_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/policy"
)

// TestRealAirflow checks what the stand-in assumes of Airflow 3, on one of its own.
func TestRealAirflow(t *testing.T) {
	if os.Getenv("AIRFLOW_TOOLS") == "" {
		t.Skip("set AIRFLOW_TOOLS to the directory that `test/airflow/airflow install` filled")
	}
	home := t.TempDir()
	t.Setenv("AIRFLOW_HOME", home)
	command := func(t *testing.T, args ...string) {
		t.Helper()
		out, err := exec.Command("../../test/airflow/airflow", args...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	t.Cleanup(func() { command(t, "down") })
	command(t, "up")
	url, err := os.ReadFile(filepath.Join(home, "url"))
	require.NoError(t, err)
	conn := policy.Airflow{
		URL: strings.TrimSpace(string(url)), CredentialsFile: filepath.Join(home, "credentials"),
		Timeout: policy.Duration(time.Minute),
	}
	client := airflow.New(conn)
	id := func(run, task string, index int) airflow.TaskID {
		return airflow.TaskID{DAG: "lab", Run: run, Task: task, MapIndex: index}
	}
	state := func(t *testing.T, id airflow.TaskID) string {
		t.Helper()
		task, err := client.Task(t.Context(), id)
		require.NoError(t, err)
		return task.State
	}

	t.Run("three pages, of which one instance is failed", func(t *testing.T) {
		command(t, "put", run, "mapped", "queued", "3600", "250")
		tasks, err := client.Queued(t.Context())
		require.NoError(t, err)
		require.Len(t, tasks, 250)
		assert.False(t, tasks[0].QueuedAt.IsZero())

		assert.ErrorIs(t, client.Fail(t.Context(), id(run, "mapped", airflow.Unmapped), "lost its index"), airflow.ErrNotFound)
		assert.NoError(t, client.Fail(t.Context(), id(run, "mapped", 0), strings.Repeat("long ", 300)))
		assert.ErrorIs(t, client.Fail(t.Context(), id(run, "mapped", 0), "again"), airflow.ErrChanged)
		tasks, err = client.Queued(t.Context())
		require.NoError(t, err)
		assert.Len(t, tasks, 249)
	})

	t.Run("odd run ids", func(t *testing.T) {
		for _, run := range oddRuns {
			command(t, "put", run, "extract", "queued", "60")
			assert.NoError(t, client.Fail(t.Context(), id(run, "extract", airflow.Unmapped), "no pod"))
			assert.Equal(t, "failed", state(t, id(run, "extract", airflow.Unmapped)))
		}
	})

	t.Run("a cleared task and a missing one", func(t *testing.T) {
		command(t, "put", "cleared", "load", "none", "60")
		assert.Empty(t, state(t, id("cleared", "load", airflow.Unmapped)))
		_, err := client.Task(t.Context(), id("cleared", "extract", airflow.Unmapped))
		assert.ErrorIs(t, err, airflow.ErrNotFound)
	})

	t.Run("of its neighbours, Airflow clears only a failed one downstream", func(t *testing.T) {
		command(t, "put", "chain", "extract", "success", "60")
		command(t, "put", "chain", "transform", "queued", "60")
		command(t, "put", "chain", "load", "failed", "60")
		command(t, "put", "other", "transform", "queued", "60")
		require.NoError(t, client.Fail(t.Context(), id("chain", "transform", airflow.Unmapped), "no pod"))
		assert.Equal(t, "success", state(t, id("chain", "extract", airflow.Unmapped)))
		assert.Equal(t, "queued", state(t, id("other", "transform", airflow.Unmapped)))
		assert.Empty(t, state(t, id("chain", "load", airflow.Unmapped)))
	})

	t.Run("a restart with a new password and signing key", func(t *testing.T) {
		command(t, "put", "restart", "extract", "queued", "60")
		command(t, "down")
		t.Setenv("AIRFLOW_PORT", conn.URL[strings.LastIndex(conn.URL, ":")+1:])
		t.Setenv("AIRFLOW__API_AUTH__JWT_SECRET", strings.Repeat("another key ", 8))
		command(t, "up")
		assert.Equal(t, "queued", state(t, id("restart", "extract", airflow.Unmapped)))
	})
}
