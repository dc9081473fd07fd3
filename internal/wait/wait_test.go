package wait_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	kt "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/wait"
)

func TestAProgressDeadlineFailsOnlyItsOwnRollout(t *testing.T) {
	api := deployment("api", newPod("api-1"))
	own := kt.First[*appsv1.ReplicaSet](api).Name
	stale := func(edit func(*appsv1.Deployment)) row {
		d := edited(api, func(d *appsv1.Deployment) { d.Status.Conditions = deadline(own, -100*s) })
		edit(d)
		return row{scene: api.With(d), steps: []step{at(20*s, set(available(api)))}, want: done, after: 20 * s}
	}
	passed := edited(api, func(d *appsv1.Deployment) { d.Status.Conditions = deadline(own, 30*s) })
	runAll(t, map[string]row{
		"its own":               {scene: api, steps: []step{at(30*s, set(passed))}, want: failed, after: 30 * s, says: []string{"progress deadline"}},
		"with no right to more": {scene: api.With(passed), before: forbid("replicasets"), want: failed},
		"of an old generation":  stale(func(d *appsv1.Deployment) { d.Status.ObservedGeneration = 1 }),
		"of the ReplicaSet that was rolled back": stale(func(d *appsv1.Deployment) {
			d.Status.Conditions, d.Status.AvailableReplicas = deadline("api-5d8f", -100*s), 1
		}),
		"that a change to the spec has not cured": {
			scene: api.With(edited(api, func(d *appsv1.Deployment) {
				d.Status.Conditions, d.ManagedFields = deadline(own, -100*s), []metav1.ManagedFieldsEntry{kt.Written("helm", "", kt.Ago(0))}
			})),
			want: failed, after: 60 * s, says: []string{"progress deadline"},
		},
		"from before the spec was changed": stale(func(d *appsv1.Deployment) {
			d.ManagedFields = []metav1.ManagedFieldsEntry{kt.Written("helm", "", kt.Ago(s))}
		}),
	})
}

func TestAJobEndsByItsOwnWord(t *testing.T) {
	load := job("load", kt.Pod("load-1", 0, kt.Running("main", 0)))
	fleeting := load.But(kt.Each(func(job *batchv1.Job) { job.Spec.TTLSecondsAfterFinished = new(int32(0)) }))
	crashed := podOf(load, kt.Exited("main", 3, -10*s))
	stopped := podOf(load, kt.Exited("main", 1, -13*s), deleting(12*s))
	stopped.Name, stopped.UID = "load-2", "load-2"
	complete, exceeded := ended(load, batchv1.JobComplete, ""), ended(load, batchv1.JobFailureTarget, "BackoffLimitExceeded")
	fleetingFailure := ended(fleeting, batchv1.JobFailed, "BackoffLimitExceeded")
	logged := func(c *cluster) { c.SetLog("load-1", "main", "no such table\n") }
	suspended := kt.Job("load", 0)
	suspended.Spec.Suspend = new(true)
	image := job("load", kt.MissingImage(kt.Pod("load-1", 0), "main", "reg.example.com/load:2")...)
	proxied := job("load", kt.Pod("load-1", 0, kt.Exited("main", 0, 0), kt.Running("istio-proxy", 0)))
	runAll(t, map[string]row{
		"after long work":  {scene: load, steps: []step{at(500*s, set(complete))}, want: done, after: 500 * s},
		"after a retry":    {scene: load, steps: []step{at(10*s, set(crashed)), at(200*s, set(complete))}, want: done, after: 200 * s},
		"after its turn":   {scene: kt.Scene{suspended}, steps: []step{at(200*s, set(complete))}, want: done, after: 200 * s, says: []string{"suspended"}},
		"not at a target":  {scene: load.With(ended(load, batchv1.JobSuccessCriteriaMet, "")), want: timedOut, after: timeout},
		"not with a proxy": {scene: proxied, want: failed, after: 60 * s, says: []string{"(sidecar-outlives)"}},
		"with a failure": {
			scene: load, before: logged, steps: []step{at(10*s, set(crashed, exceeded))}, want: failed, after: 10 * s,
			says: []string{`BackoffLimitExceeded; container "main" of Pod load-1 ended with exit code 3`, "no such table"},
		},
		"and stops its other pods": {
			scene: load.With(crashed, exceeded, stopped), want: failed, says: []string{"load-1 ended with exit code 3", "Failed (BackoffLimitExceeded)"},
		},
		"before the wait": {scene: load.With(crashed, exceeded), before: logged, want: failed, says: []string{"exit code 3", "no such table"}},
		"with a log that may not be read": {
			scene: load.With(crashed, exceeded), before: forbid("log"), want: failed, says: []string{"exit code 3", "no right"},
		},
		"at its deadline": {
			scene: image, steps: []step{at(20*s, remove(image[0]), set(ended(image, batchv1.JobFailed, "DeadlineExceeded")))},
			want: failed, after: 20 * s, says: []string{`DeadlineExceeded; before that, image "reg.example.com/load:2" does not exist`},
		},
		"and is removed at once": {scene: fleeting, steps: []step{at(10*s, set(complete), remove(complete, load[0]))}, want: done, after: 10 * s},
		"and is removed with its log": {
			scene: fleeting, before: logged, want: failed, after: 11 * s, says: []string{"exit code 3", "no such table"},
			steps: []step{at(10*s, set(crashed)), at(11*s, forbid("log"), set(fleetingFailure), remove(fleetingFailure, crashed))},
		},
		"and is removed before its pod's end is heard of": {
			scene: fleeting, want: failed, after: 11 * s, says: []string{"exit code 3"},
			steps: []step{at(10*s, set(fleetingFailure), remove(fleetingFailure)), at(11*s, set(crashed), remove(crashed))},
		},
		"and is removed while the watch has expired": {
			scene: fleeting, want: done, after: 20 * s,
			steps: []step{
				at(10*s, breakWatches(kube.ErrExpired)),
				at(20*s, set(complete, kt.Normal(complete, "Completed", "Job completed", -20*s)), remove(complete)),
			},
		},
	})
}

func TestAWorkloadThatIsNotThere(t *testing.T) {
	api := deployment("api", newPod("api-1"))
	d := kt.First[*appsv1.Deployment](api)
	successor := edited(kt.Scene{available(api)}, func(d *appsv1.Deployment) { d.UID = "another" })
	hook := analyzer.Key{Kind: kube.Jobs, Namespace: kt.Home, Name: "migrate"}
	load := job("load", kt.Pod("load-1", 0))
	runAll(t, map[string]row{
		"absent":         {workloads: []wait.Workload{{Key: hook}}, want: finding.WaitError, says: []string{"does not exist"}},
		"an absent hook": {workloads: []wait.Workload{{Key: hook, Hook: true}}, want: finding.WaitSkipped},
		"forbidden":      {scene: api, before: forbid("deployments"), want: finding.WaitError, says: []string{"no right"}},
		"deleted":        {scene: api, steps: []step{at(10*s, remove(d))}, want: failed, after: 10 * s, says: []string{"was deleted"}},
		"a deleted Job":  {scene: load, steps: []step{at(10*s, remove(load[1]))}, want: failed, after: 10 * s, says: []string{"was deleted"}},
		"replaced":       {scene: api, steps: []step{at(10*s, remove(d), set(successor))}, want: failed, after: 10 * s},
	})
}

func TestAWatchThatFails(t *testing.T) {
	api := deployment("api", newPod("api-1"))
	full := deployment("api", kt.Unschedulable(newPod("api-1"), kt.NoNodeMatches)...)
	broken, finish := at(10*s, breakWatches(errors.New("connection reset"))), at(20*s, set(available(api)))
	runAll(t, map[string]row{
		"is resumed": {
			scene: api, steps: []step{broken, finish, at(40*s, breakWatches(nil))}, want: done, after: 40 * s, says: []string{"will be resumed"},
		},
		"is listed again if it has expired": {scene: api, steps: []step{at(10*s, breakWatches(kube.ErrExpired)), finish}, want: done, after: 20 * s},
		"is an error if it is forbidden":    {scene: api, steps: []step{at(10*s, breakWatches(errForbidden))}, want: finding.WaitError, after: 10 * s},
		"in silence causes no failure":      {scene: full, steps: []step{at(10*s, silenceWatches), finish}, want: done, after: 60 * s},
		"in silence causes no timeout":      {scene: api, steps: []step{at(10*s, silenceWatches), finish}, want: done, after: timeout},
		"with the whole cluster is an error": {
			scene: full, steps: []step{broken, at(11*s, failReads)}, want: finding.WaitError, after: timeout, says: []string{"is not known"},
		},
	})
}

func TestSeveralWorkloads(t *testing.T) {
	api := deployment("api", newPod("api-1"))
	load := job("load", kt.Pod("load-1", 0, kt.Running("main", 0))).But(func(obj kube.Object) { obj.SetNamespace("batch") })
	both, complete := api.With(available(api)).With(load...), at(30*s, set(ended(load, batchv1.JobComplete, "")))
	changed := edited(kt.Scene{available(api)}, func(d *appsv1.Deployment) { d.Generation++ })
	runAll(t, map[string]row{
		"all must be done":           {scene: both, steps: []step{complete}, want: done, after: 30 * s, says: []string{"job/load in batch: complete", "2 done"}},
		"one that is done stays so":  {scene: both, steps: []step{at(10*s, set(kt.First[*appsv1.Deployment](api))), complete}, want: done, after: 30 * s},
		"unless it is changed again": {scene: both, steps: []step{at(10*s, set(changed)), complete}, want: timedOut, after: timeout},
		"Ctrl-C":                     {scene: api, steps: []step{at(7*s, func(c *cluster) { c.interrupt() })}, want: finding.WaitUnfinished, after: 7 * s},
	})
}

func TestALongWaitCostsNoMoreRequestsAndOneLineForEachChange(t *testing.T) {
	secret := deployment("api", kt.MissingSecret(newPod("api-1"), "db")...)
	running := podOf(secret, kt.Running("main", -20*s))
	var early int
	c, progress := row{
		scene: secret, want: done, after: 500 * s,
		steps: []step{
			at(2*s, func(c *cluster) { early = c.Reads() }), again(secret, 16*s, 6), at(20*s, set(running)), at(500*s, set(available(secret))),
		},
	}.run(t)
	assert.Equal(t, early, c.Reads())
	assert.Equal(t, ` 0:00  deployment/api: 1 of 1 pod updated, 0 available
 0:00  deployment/api: volume "creds" needs Secret "db", which does not exist (volume-source-missing)
 8:20  deployment/api: rolled out
`, progress)
}

func TestAPodIsDoneWhenItHasEndedIfItCan(t *testing.T) {
	once := kt.Scene{kt.Pod("once", 0, kt.Running("main", 0))}
	runAll(t, map[string]row{
		"a server":  {scene: kt.Scene{newPod("web", kt.Running("main", 0))}, want: done},
		"a success": {scene: once, steps: []step{at(90*s, set(podOf(once, kt.Exited("main", 0, -90*s))))}, want: done, after: 90 * s},
		"a failure": {
			scene: once, steps: []step{at(90*s, set(podOf(once, kt.Exited("main", 137, -90*s))))}, want: failed, after: 90 * s,
			says: []string{"OOMKilled", "Raise the container's memory limit"},
		},
		"a failure beside a container that runs on": {
			scene: once, steps: []step{at(9*s, set(podOf(once, kt.Exited("main", 3, -9*s), kt.Running("helper", 0))))}, want: failed, after: 9 * s,
			says: []string{"exit code 3"},
		},
		"a deletion that it takes well": {
			scene: once, steps: []step{at(9*s, set(podOf(once, deleting(9*s)), podOf(once, deleting(9*s), kt.Exited("main", 0, -9*s))))},
			want: failed, after: 9 * s, says: []string{"was deleted"},
		},
		"a server that its node has shut down": {
			scene: kt.Scene{edited(kt.Scene{newPod("web")}, func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded })}, want: failed,
		},
		"an eviction": {
			scene: kt.Scene{edited(once, func(pod *corev1.Pod) { pod.Status.Phase, pod.Status.Reason = corev1.PodFailed, "Evicted" })},
			want:  failed, says: []string{"Evicted"},
		},
	})
}
