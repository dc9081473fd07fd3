package functions

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	fake "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/recording"
)

// everything hears each finding in each of its states.
type everything struct {
	finding.Listeners
	heard []finding.Finding
}

func (e *everything) Found(_ context.Context, f *finding.Finding) { e.heard = append(e.heard, *f) }

func replayFunction(t *testing.T) (*Function, *everything) {
	f, listener := New(Options{Log: io.Discard}), &everything{}
	require.NoError(t, f.Start(t.Context(), map[string]string{"UNSTICK_CLUSTER": "replay"}))
	f.replay.listener = listener
	return f, listener
}

func recorded(t *testing.T, name string) []recording.Request {
	file, err := os.Open("../events/testdata/" + name)
	require.NoError(t, err)
	defer file.Close()
	var all []recording.Request
	for request, err := range recording.Read(file) {
		require.NoError(t, err)
		all = append(all, request)
	}
	return all
}

func play(t *testing.T, f *Function, requests ...recording.Request) {
	for _, next := range requests {
		request, err := next.To(t.Context(), "/")
		require.NoError(t, err)
		require.Equal(t, http.StatusNoContent, answerTo(f, request).Code)
	}
}

func findingsOf(t *testing.T, f *Function) []finding.Finding {
	var report finding.Report
	require.NoError(t, json.NewDecoder(answerTo(f, httptest.NewRequest(http.MethodGet, findingsPath, nil)).Body).Decode(&report))
	return report.Findings
}

func TestAtNoMomentOfTheStreamIsAnythingElsePlanned(t *testing.T) {
	f, listener := replayFunction(t)
	var swept time.Time
	for _, request := range recorded(t, "stream.jsonl.gz") {
		play(t, f, request)
		if now := f.replay.snapshot.Now(); now.Sub(swept) >= 15*time.Second {
			swept = now
			answerTo(f, binary(t, apiserversource.NewPing("", now)))
		}
	}
	var actedOn []string
	for _, heard := range listener.heard {
		if heard.Remedy.Action != finding.None {
			actedOn = append(actedOn, heard.Namespace+"/"+heard.Owner.Name)
			assert.False(t, f.replay.snapshot.Now().Before(heard.Due))
		}
	}
	slices.Sort(actedOn)
	// The stream has no StatefulSet, so it cannot show that broken-rollout's template was fixed.
	assert.Equal(t, strings.Fields(`
		airflow/worker-missing-claim airflow/worker-missing-secret apps/bare-missing-secret
		batch/crash-loop batch/image-invalid batch/image-never-pulled batch/image-not-found batch/init-order
		batch/missing-account batch/missing-claim batch/missing-env-secret batch/missing-host-path batch/missing-key batch/missing-secret
		batch/runs-as-root batch/sidecar-outlives-error batch/sidecar-outlives-success
		cron/error-pile cron/forbid-blocked cron/pending-pile`), slices.Compact(actedOn))
}

func TestAReplayDoesNotDependOnOrderOrRepeats(t *testing.T) {
	for _, fixture := range []string{"cronjob-blocked.jsonl", "airflow-missing-secret.jsonl", "crash-loop.jsonl"} {
		f, _ := replayFunction(t)
		requests := recorded(t, fixture)
		play(t, f, requests...)
		want := findingsOf(t, f)
		require.Len(t, want, 1)

		assert.Equal(t, http.StatusNoContent, answerTo(f, httptest.NewRequest(http.MethodDelete, findingsPath, nil)).Code)
		require.Empty(t, findingsOf(t, f))
		slices.Reverse(requests)
		play(t, f, slices.Concat(requests, requests)...)
		assert.Equal(t, want, findingsOf(t, f), fixture)
	}
}

func TestAJobThatIsReplayedBeforeItsPodIsReportedOnce(t *testing.T) {
	for want, pod := range map[string]fake.Scene{
		"volume-source-missing": fake.MissingSecret(fake.Pod("etl-0", time.Hour), "db-login"),
		"schedule-blocked":      {fake.Pod("etl-0", time.Hour, fake.Running("main", time.Hour))},
	} {
		f, _ := replayFunction(t)
		for _, obj := range slices.Backward(fake.Scene{}.With(rt.InCronJob(pod, batchv1.ForbidConcurrent)...)) {
			kind := kube.KindOf(obj)
			obj.GetObjectKind().SetGroupVersionKind(kind.GVK())
			data, err := json.Marshal(obj)
			require.NoError(t, err)
			require.Equal(t, http.StatusNoContent, answerTo(f, binary(t, apiserversource.Resource("/test", watch.Added, kind, obj, data, fake.Start))).Code)
		}
		findings := findingsOf(t, f)
		require.Len(t, findings, 1)
		assert.EqualValues(t, want, findings[0].Cause)
	}
}
