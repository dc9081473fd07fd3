package tracker_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/episode/episodetest"
	"github.com/unstick/unstick/internal/episode/tracker"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/reconcile"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/remediate"
)

// world is a cluster whose every sweep is that of a replica that has just started.
type world struct {
	*rt.Env
	t     *testing.T
	store *episode.Store
	ended int
}

func newWorld(t *testing.T, mode policy.Mode, policyFile string, given ct.Scene) *world {
	namespace := ct.Namespace(ct.Home, mode)
	namespace.Labels["team"] = "data"
	w := &world{Env: rt.NewEnv(t, policyFile, given.With(namespace)), t: t}
	w.store = episode.NewStore(w.Fake, remediate.New(w.Fake, w.Policy.Load))
	return w
}

func (w *world) replica() *handlers.Pipeline {
	options, hooks := w.Options, tracker.Hooks{Ended: func(*episode.Episode) { w.ended++ }}
	options.Listener = reconcile.TrackingListener{Listener: &w.Listener, Tracker: tracker.New(w.Fake, w.store, hooks)}
	return handlers.New(options)
}

func (w *world) sweep() *finding.Report { return w.replica().Sweep(w.Context(), ct.Home) }

func (w *world) sweepAfter(d time.Duration) {
	w.Advance(d)
	w.sweep()
}

func (w *world) episodes() []*episode.Episode {
	episodes, err := w.store.List(w.t.Context(), "", nil)
	require.NoError(w.t, err)
	return episodes
}

func (w *world) only() *episode.Episode {
	w.t.Helper()
	episodes := w.episodes()
	require.Len(w.t, episodes, 1)
	return episodes[0]
}

func (w *world) episodeWrites() int {
	return len(slices.DeleteFunc(w.Writes(), func(c ct.Call) bool { return !c.Kind.Is(kube.Episodes) }))
}

func (w *world) removeAll(kinds ...kube.Kind) {
	for _, kind := range kinds {
		objects, err := w.List(w.t.Context(), kind, kube.Query{Namespace: ct.Home})
		require.NoError(w.t, err)
		w.Remove(objects...)
	}
}

// minute returns a time after the first sweep.
func minute(n int) metav1.Time { return ct.Ago(-time.Duration(n) * time.Minute) }

// start has the stuck pod run since minute 3.
func (w *world) start(edits ...func(*corev1.Pod)) {
	ct.Change(w.Fake, rt.ETL(0), func(pod *corev1.Pod) {
		pod.Status = ct.Pod("etl-1", rt.Long, ct.Running("main", -3*time.Minute)).Status
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: minute(3)}}
		for _, edit := range edits {
			edit(pod)
		}
	})
}

func (w *world) endJob(as batchv1.JobConditionType, reason string) {
	w.removeAll(kube.Pods)
	ct.Change(w.Fake, ct.Job("etl", 0), func(job *batchv1.Job) {
		job.Status.Active = 0
		job.Status.Conditions = []batchv1.JobCondition{{Type: as, Status: corev1.ConditionTrue, Reason: reason, LastTransitionTime: minute(4)}}
	})
}

func (w *world) changeCronJob(edit func(*batchv1.CronJob)) {
	w.removeAll(kube.Pods, kube.Jobs, kube.Events)
	ct.Change(w.Fake, ct.CronJob("nightly", ""), func(cronJob *batchv1.CronJob) {
		cronJob.Status.Active = nil
		edit(cronJob)
	})
}

func deployment() ct.Scene {
	owners := ct.Deployment("web")
	owners[1].(*appsv1.Deployment).Spec.Selector = &metav1.LabelSelector{}
	return rt.BrokenReplica("etl-1", rt.Long).Under(owners...)
}

// In each row the change happens while unstick is down, and a sweep ten minutes later tells what it was.
func TestHowAnEpisodeEnds(t *testing.T) {
	job, cronJob := rt.InJob(rt.NoSecret()), rt.InCronJob(rt.NoSecret(), batchv1.ForbidConcurrent)
	succeed := func(cronJob *batchv1.CronJob) { cronJob.Status.LastSuccessfulTime = new(minute(6)) }
	replace := func(edit func(*appsv1.Deployment)) func(*world) {
		return func(w *world) {
			w.start(func(pod *corev1.Pod) { pod.UID = "successor" })
			ct.Change(w.Fake, ct.First[*appsv1.Deployment](deployment()), func(d *appsv1.Deployment) { d.Generation++; edit(d) })
		}
	}
	for name, test := range map[string]struct {
		given  ct.Scene
		change func(*world)
		// want is the outcome, the reason and the minute of the end.
		want  string
		wrong bool
	}{
		"nothing changes":        {job, func(*world) {}, "open", false},
		"the Events are deleted": {job, func(w *world) { w.removeAll(kube.Events) }, "open", false},
		"the pod starts":         {job, func(w *world) { w.start() }, "healed Unchanged 3", true},
		"the pod's image is set": {job, func(w *world) { w.start(func(p *corev1.Pod) { p.Spec.Containers[0].Image = "other" }) }, "healed Edited 3", false},
		"the Job completes":      {job, func(w *world) { w.endJob(batchv1.JobComplete, "") }, "healed Unchanged 4", true},
		"the Job times out":      {job, func(w *world) { w.endJob(batchv1.JobFailed, "DeadlineExceeded") }, "deleted Failed 4", false},
		"the Job is deleted":     {job, func(w *world) { w.removeAll(kube.Pods, kube.Jobs) }, "deleted Gone 10", false},
		"the pod is deleted":     {job, func(w *world) { w.removeAll(kube.Pods) }, "open", false},
		"the Job is made anew": {job, func(w *world) {
			w.endJob(batchv1.JobComplete, "")
			ct.Change(w.Fake, ct.Job("etl", 0), func(job *batchv1.Job) { job.UID = "another" })
		}, "deleted Gone 10", false},
		"a replica fails it and dies": {job, func(w *world) {
			w.endJob(batchv1.JobFailed, "VolumeSourceMissing")
			w.Set(ct.Scene{ct.Stored(w.Fake, ct.Job("etl", 0))}.But(
				rt.Annotated("Job", "unstick/cause", "volume-source-missing"), rt.Annotated("Job", "unstick/acted-at", minute(4).Format(time.RFC3339)))...)
		}, "remedied 4", false},
		"it opts out":           {job, func(w *world) { w.Set(job.But(rt.Annotated("Job", "unstick/ignore", "true"))...) }, "deleted Ignored 10", false},
		"the policy ignores it": {job, func(w *world) { w.SetPolicy("causes: {volume-source-missing: {action: ignore}}") }, "deleted Ignored 10", false},
		"it meets another cause": {job, func(w *world) {
			w.removeAll(kube.Events)
			w.Set(rt.InJob(ct.MissingImage(rt.ETL(rt.Long), "main", rt.Image))...)
		}, "healed AnotherCause 0", false},
		"the sweep is not whole": {job, func(w *world) { w.start(); w.Refuse("list Job", rt.ErrServer) }, "open", false},
		"the Job cannot be read": {job, func(w *world) { w.removeAll(kube.Pods, kube.Jobs); w.Refuse("get Job", rt.ErrForbidden) }, "open", false},
		"it runs between crashes": {job, func(w *world) {
			w.start(func(pod *corev1.Pod) {
				status := &pod.Status.ContainerStatuses[0]
				status.State.Running.StartedAt = minute(9)
				status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, StartedAt: minute(2), FinishedAt: minute(4)}
			})
		}, "open", false},

		"a CronJob is between runs": {cronJob, func(w *world) { w.changeCronJob(func(*batchv1.CronJob) {}) }, "open", false},
		"its last success is old": {cronJob, func(w *world) {
			w.changeCronJob(func(c *batchv1.CronJob) { c.Status.LastSuccessfulTime = new(minute(-90)) })
		}, "open", false},
		"a later run succeeds": {cronJob, func(w *world) { w.changeCronJob(succeed) }, "healed Unchanged 6", true},
		"after a new schedule": {cronJob, func(w *world) {
			w.changeCronJob(func(c *batchv1.CronJob) { succeed(c); c.Generation, c.Spec.Schedule = 2, "@daily" })
		}, "healed Unchanged 6", true},
		"after a new template": {cronJob, func(w *world) {
			w.changeCronJob(func(c *batchv1.CronJob) {
				succeed(c)
				c.Generation, c.Spec.JobTemplate.Spec.Template.Spec.Volumes = 2, []corev1.Volume{{Name: "a"}}
			})
		}, "healed Edited 6", false},
		"no run has tried its new template": {cronJob, func(w *world) {
			w.changeCronJob(func(c *batchv1.CronJob) {
				c.Generation, c.Spec.JobTemplate.Spec.Template.Spec.Volumes = 2, []corev1.Volume{{Name: "a"}}
			})
		}, "open", false},
		"it is suspended": {cronJob, func(w *world) {
			w.changeCronJob(func(c *batchv1.CronJob) { c.Spec.Suspend = new(true) })
		}, "deleted Suspended 10", false},

		"a Deployment is scaled":   {deployment(), replace(func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(1)) }), "healed Unchanged 3", false},
		"it gets another image":    {deployment(), replace(func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "b" }), "healed Edited 3", false},
		"its new pod is not ready": {deployment(), func(w *world) { w.Set(ct.Pod("etl-2", -10*time.Minute)); w.Remove(rt.ETL(0)) }, "open", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, policy.Observe, "", test.given)
			w.sweep()
			opened := w.only()
			assert.Equal(t, map[string]string{"team": "data"}, opened.Status.Labels)

			test.change(w)
			w.sweepAfter(10 * time.Minute)
			w.sweepAfter(time.Minute)
			w.Before(nil)
			status := episode.Latest(w.episodes())[episode.Series{Workload: opened.Spec.Workload, Cause: opened.Spec.Cause}].Status
			got := string(status.Outcome)
			if status.Outcome != episode.Open {
				got = strings.Join(strings.Fields(fmt.Sprint(got, " ", status.Reason, " ", status.Ended.Sub(ct.Start).Minutes())), " ")
				assert.Equal(t, 1, w.ended)
			}
			assert.Equal(t, test.want, got)
			assert.Equal(t, test.wrong, status.WrongKill())
			assert.Empty(t, w.Actions())
		})
	}
}

func TestAKillIsRightOnlyIfTheWorkloadIsSeenStuckADayLater(t *testing.T) {
	for name, test := range map[string]struct {
		after  time.Duration
		change func(*world)
		right  bool
	}{
		"still stuck":       {24 * time.Hour, func(*world) {}, true},
		"a minute too soon": {24*time.Hour - time.Minute, func(*world) {}, false},
		"gone meanwhile":    {48 * time.Hour, func(w *world) { w.removeAll(kube.Pods, kube.Jobs) }, false},
		"not swept":         {48 * time.Hour, func(w *world) { w.Set(ct.Namespace(ct.Home, policy.Off)) }, false},
	} {
		w := newWorld(t, policy.Observe, "", rt.InJob(rt.NoSecret()))
		w.sweep()
		test.change(w)
		w.sweepAfter(test.after)
		writes := w.episodeWrites()
		w.sweepAfter(time.Second)
		assert.Equal(t, test.right, w.only().Status.RightKill(), name)
		assert.Equal(t, writes, w.episodeWrites(), name)
	}
}

func TestARemedyDoesNotTakeTheCreditForAnotherEnding(t *testing.T) {
	for want, edit := range map[string]func(*batchv1.CronJob){
		"unstick remedied it":                               func(c *batchv1.CronJob) { c.Status.LastSuccessfulTime = new(minute(6)) },
		"unstick acted; it was suspended or scaled to zero": func(c *batchv1.CronJob) { c.Spec.Suspend = new(true) },
		"unstick acted; it healed after its spec was edited": func(c *batchv1.CronJob) {
			c.Status.LastSuccessfulTime = new(minute(6))
			c.Generation, c.Spec.JobTemplate.Spec.Template.Spec.Volumes = 2, []corev1.Volume{{Name: "a"}}
		},
	} {
		w := newWorld(t, policy.Enforce, "", rt.InCronJob(rt.NoSecret(), batchv1.ForbidConcurrent))
		w.sweep()
		w.changeCronJob(edit)
		w.sweepAfter(10 * time.Minute)
		assert.Equal(t, episode.Remedied, w.only().Status.Outcome)
		assert.Equal(t, want, w.only().Status.Ending())
	}
}

func TestMissingEventsOpenNoSecondEpisode(t *testing.T) {
	w := newWorld(t, policy.Observe, "", rt.InJob(rt.NoSecret()))
	w.sweep()
	w.removeAll(kube.Events)
	w.Advance(time.Minute)
	assert.Equal(t, finding.Cause("not-starting"), w.sweep().Findings[0].Cause)
	assert.Equal(t, finding.Cause("volume-source-missing"), w.only().Spec.Cause)
}

func TestThePodOfADeletedJobOpensNoEpisodeOfItsOwn(t *testing.T) {
	w := newWorld(t, policy.Observe, "", rt.InCronJob(rt.NoSecret(), batchv1.ForbidConcurrent))
	w.sweep()
	w.removeAll(kube.Jobs)
	w.Advance(time.Minute)
	assert.Equal(t, "job/etl", w.sweep().Findings[0].Workload)
	assert.True(t, w.only().IsOpen())

	w.removeAll(kube.CronJobs)
	w.sweepAfter(time.Minute)
	assert.Equal(t, episode.Gone, w.only().Status.Reason)
}

func TestWouldHaveMeansThatOnlyTheModeHeldIt(t *testing.T) {
	job := rt.InJob(rt.NoSecret())
	outage := rt.Many(5, func(name string) ct.Scene {
		return ct.MissingSecret(ct.Pod(name+"-1", rt.Long), "shared").Under(ct.Job(name, rt.Long))
	})
	for name, test := range map[string]struct {
		policy string
		given  ct.Scene
		want   bool
	}{
		"the namespace's mode":    {"", job, true},
		"maxMode":                 {"maxMode: observe", job, true},
		"the workload's own mode": {"", job.But(rt.Annotated("Job", "unstick/mode", "observe")), false},
		"the policy explains it":  {"causes: {volume-source-missing: {action: explain}}", job, false},
		"no budget":               {rt.BudgetOf(0), job, false},
		"an outage":               {"", outage, false},
	} {
		for _, bySweep := range []bool{true, false} {
			w := newWorld(t, policy.Observe, test.policy, test.given)
			if bySweep {
				w.sweep()
			} else {
				w.replica().Look(w.Context(), rt.HintOf(test.given[0]))
			}
			status := w.episodes()[0].Status
			assert.Equal(t, test.want, status.WouldHave != nil, name)
			assert.Equal(t, name == "an outage", status.Incident != "", name)
			for _, write := range w.Writes() {
				assert.Contains(t, []string{"Event", "Episode"}, write.Kind.Name, name)
			}
		}
	}
}

func TestAStormIsOneEpisodeAndOneWrite(t *testing.T) {
	cronJob := ct.CronJob("nightly", batchv1.AllowConcurrent)
	runs := ct.Scene{}.With(rt.Many(300, func(name string) ct.Scene {
		return ct.MissingSecret(ct.Pod(name+"-1", rt.Long), "db-login").Under(ct.Job(name, rt.Long), cronJob)
	})...)
	w := newWorld(t, policy.Observe, "", runs)
	replicas := []*handlers.Pipeline{w.replica(), w.replica()}
	for i, obj := range runs {
		if kube.KindOf(obj) == kube.Pods && i < 200 {
			replicas[i%2].Look(w.Context(), rt.HintOf(obj))
		}
	}
	reads := slices.DeleteFunc(w.Calls(), func(c ct.Call) bool { return !c.Kind.Is(kube.Episodes) || c.IsWrite() })
	assert.LessOrEqual(t, len(reads), len(replicas))
	w.sweepAfter(time.Second)
	w.sweepAfter(time.Second)
	assert.Equal(t, 1, w.episodeWrites())
	assert.Equal(t, "cronjob/nightly", w.only().Spec.Workload)
}

func TestTwoReplicasMakeOneEpisode(t *testing.T) {
	w := newWorld(t, policy.Observe, "", rt.InJob(rt.NoSecret()))
	w.JustBefore("create Episode", func() { w.sweep() })
	w.sweep()
	assert.Equal(t, 1, w.episodeWrites())

	w.start()
	w.Advance(5 * time.Minute)
	w.JustBefore("put Episode", func() { w.sweep() })
	w.sweep()
	assert.Equal(t, episode.Healed, w.only().Status.Outcome)
	assert.Equal(t, 1, w.ended)
}

func TestASlowSweepNeitherReopensNorEndsWhatIsNewer(t *testing.T) {
	stuck := rt.InJob(rt.NoSecret())
	w := newWorld(t, policy.Observe, "", stuck)
	w.sweep()
	w.JustBefore("list Episode", func() { w.start(); w.sweepAfter(5 * time.Minute) })
	w.sweepAfter(time.Second)
	assert.Equal(t, episode.Healed, w.only().Status.Outcome)

	w.JustBefore("list Episode", func() { w.Set(stuck...); w.sweepAfter(time.Minute); w.removeAll(kube.Pods, kube.Jobs) })
	w.sweepAfter(time.Second)
	episodes := w.episodes()
	require.Len(t, episodes, 2)
	assert.True(t, episode.Latest(episodes)[episode.Series{Workload: "job/etl", Cause: "volume-source-missing"}].IsOpen())
}

func TestARemedyAtFirstSightIsAnEpisode(t *testing.T) {
	w := newWorld(t, policy.Enforce, "", rt.InJob(rt.NoSecret()))
	w.replica().Look(w.Context(), rt.HintOf(rt.ETL(0)))
	w.sweepAfter(time.Second)
	w.endJob(batchv1.JobFailed, "VolumeSourceMissing")
	w.sweepAfter(5 * time.Minute)
	status := w.only().Status
	assert.Equal(t, episode.Remedied, status.Outcome)
	assert.Equal(t, []episode.Action{{Action: finding.FailJob, Target: "Job/etl", At: ct.Start, Since: status.Finding.Since}}, status.Actions)
	assert.Nil(t, status.WouldHave)
	assert.Equal(t, []int32{1, 1}, []int32{w.Listener.Findings.Load(), w.Listener.Actions.Load()}, "listeners hear of the finding too")
}

func TestWithoutTheResourceAllElseWorksInSilence(t *testing.T) {
	for _, refusal := range []error{apierrors.NewNotFound(schema.GroupResource{}, ""), rt.ErrForbidden} {
		for policyFile, warnings := range map[string]int{"": 0, `notify: {alertmanager: {url: "http://alertmanager"}}`: 1} {
			w := newWorld(t, policy.Enforce, policyFile, rt.InJob(rt.NoSecret()))
			w.Refuse("list Episode", refusal)
			core, logged := observer.New(zap.InfoLevel)
			ctx, replica := logging.WithLogger(context.Background(), zap.New(core).Sugar()), w.replica()
			for range 3 {
				report := replica.Sweep(ctx, ct.Home)
				assert.Empty(t, slices.Concat(report.Errors, report.Warnings))
			}
			assert.Equal(t, []string{"patch Job/etl/status FailureTarget"}, w.Actions())
			assert.Equal(t, warnings, logged.Len())
		}
	}
}

func TestSweepsPruneByAgeAndNumber(t *testing.T) {
	for policyFile, want := range map[string][]string{
		"":                       {"job/0", "job/1", "job/2"},
		"history: {keep: 30h}":   {"job/0", "job/1"},
		"history: {episodes: 1}": {"job/0"},
		// Nobody has been told that they have ended.
		"history: {episodes: 1}\nnotify: {slack: {urlFile: /url}}": {"job/0", "job/1", "job/2"},
	} {
		w := newWorld(t, policy.Observe, policyFile, nil)
		for _, days := range []int{0, 1, 2, 15} {
			e := episodetest.Observed(ct.Home, fmt.Sprint("job/", days), ct.Start.AddDate(0, 0, -20))
			e.Status.Outcome, e.Status.Ended = episode.Healed, ct.Start.AddDate(0, 0, -days)
			require.NoError(t, w.store.Save(t.Context(), e))
		}
		w.sweep()
		var kept []string
		for _, e := range w.episodes() {
			kept = append(kept, e.Spec.Workload)
		}
		assert.ElementsMatch(t, want, kept, policyFile)
	}
}

func TestARefusalWhoseEventsExpireHasNotHealed(t *testing.T) {
	set := ct.StatefulSet("db", 1)
	set.Status.Replicas, set.Status.ReadyReplicas = 0, 0
	set.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("kube-controller-manager", "status", ct.Ago(time.Hour))}
	refusal := ct.Warning(set, "FailedCreate", `Error creating: pods "db-0" is forbidden: exceeded quota: team, `+
		`requested: requests.memory=64Mi, used: requests.memory=0, limited: requests.memory=16Mi`, rt.Long, 0)
	w := newWorld(t, policy.Observe, "", ct.Scene{set, refusal})
	w.sweep()

	w.removeAll(kube.Events)
	w.Advance(10 * time.Minute)
	findings := w.sweep().Findings
	require.Len(t, findings, 1)
	require.EqualValues(t, "replicas-unavailable", findings[0].Cause)
	assert.EqualValues(t, "replicas-refused", w.only().Spec.Cause)
	assert.True(t, w.only().IsOpen())
}
