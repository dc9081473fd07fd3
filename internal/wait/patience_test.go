package wait_test

import (
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	kt "github.com/unstick/unstick/internal/kube/kubetest"
)

const done, failed, timedOut = finding.WaitDone, finding.WaitFailed, finding.WaitTimedOut

func TestWhatMayArriveFailsAtTheFirstAttemptAfterThePatience(t *testing.T) {
	secret := deployment("api", kt.MissingSecret(newPod("api-1"), "db")...)
	forDays := deployment("api", kt.MissingSecret(kt.Pod("api-1", 72*time.Hour, kt.Restart(corev1.RestartPolicyAlways)), "db")...)
	image := deployment("api", kt.MissingImage(newPod("api-1"), "main", "reg.example.com/api:2")...)
	down := deployment("api", kt.FailingPull(newPod("api-1"), "main", "reg.example.com/api:2", "503 Service Unavailable")...)
	lookup := func(answer string) kt.Scene {
		why := `failed to do request: Head "https://reg.exmaple.com:5000/v2/api/manifests/2": dial tcp: lookup ` + answer
		return deployment("api", kt.FailingPull(newPod("api-1"), "main", "reg.exmaple.com:5000/api:2", why)...)
	}
	lookupFails := func(answer string) row {
		return row{scene: lookup(answer), steps: []step{again(lookup(answer), 90*s, 4)}, want: timedOut, after: timeout}
	}
	mistyped := lookup("reg.exmaple.com on 10.0.0.2:53: no such host")
	env := deployment("api", kt.BadConfig(newPod("api-1"), "main", `secret "db" not found`)...)
	starting := deployment("api", newPod("api-1"))
	pulling := starting.With(kt.Of("main", kt.Normal(starting[0], "Pulling", `Pulling image "big"`, 0)))
	pullsAgain := kt.Of("main", kt.Normal(image[0], "Pulling", `Pulling image "reg.example.com/api:2"`, -75*s))
	runAll(t, map[string]row{
		"a Secret that never comes": {
			scene: secret, steps: []step{again(secret, 32*s, 7), again(secret, 64*s, 8)}, want: failed, after: 64 * s,
			says:  []string{` 0:00  deployment/api: volume "creds" needs Secret "db"`, `Fix Create Secret "db"`},
			omits: []string{"What unstick would do"},
		},
		"one that comes after the last attempt within the patience": {
			scene: secret, steps: []step{again(secret, 59*s, 7), at(125*s, set(available(secret)))}, want: done, after: 125 * s,
		},
		"one that was missing long before the wait gets the patience too": {
			scene: forDays, steps: []step{again(forDays, 10*s, 99), at(130*s, set(available(forDays)))}, want: done, after: 130 * s,
		},
		"a Secret in env": {scene: env, steps: []step{again(env, 55*s, 5), again(env, 68*s, 6)}, want: failed, after: 68 * s},
		"an image": {
			scene: image, steps: []step{again(image, 40*s, 3), again(image, 90*s, 4)}, want: failed, after: 90 * s,
			says: []string{"does not exist in its registry (image-unavailable)"},
		},
		"an image whose pull has begun": {
			scene: image, steps: []step{again(image, 40*s, 3), at(75*s, set(pullsAgain)), at(400*s, set(available(image)))},
			want: done, after: 400 * s, says: []string{"but the kubelet is pulling the image again"},
		},
		"a registry that is down": {
			scene: down, steps: []step{again(down, 90*s, 4), again(down, 170*s, 5)}, want: timedOut, after: timeout,
			says: []string{" 0:00  deployment/api: ", "(image-pull-failing)"},
		},
		"a registry that DNS does not know": {
			scene: mistyped, steps: []step{again(mistyped, 40*s, 3), again(mistyped, 90*s, 4)}, want: failed, after: 90 * s,
			says: []string{`registry "reg.exmaple.com:5000" cannot be found in DNS`},
		},
		"one that it learns of in time": {
			scene: mistyped, steps: []step{again(mistyped, 40*s, 3), at(95*s, set(available(mistyped)))}, want: done, after: 95 * s,
		},
		"a resolver that is down":    lookupFails("reg.exmaple.com on 10.0.0.2:53: server misbehaving"),
		"a mirror that DNS has lost": lookupFails("mirror.example.com on 10.0.0.2:53: no such host"),
		"a slow pull":                {scene: pulling, want: timedOut, after: timeout, says: []string{" 0:15  deployment/api: the kubelet is still pulling"}},
		"a name that is not valid": {
			scene: starting, steps: []step{at(3*s, set(podOf(starting, kt.Waiting("main", "InvalidImageName", ""))))},
			want: failed, after: 3 * s, says: []string{"(image-invalid)"},
		},
		"an image that may yet be loaded onto the node": {
			scene: starting.With(podOf(starting, kt.Waiting("main", "ErrImageNeverPull", ""))),
			steps: []step{at(50*s, set(available(starting)))}, want: done, after: 50 * s,
		},
	})
}

func TestACrashFailsOnlyInARunThatBeganAfterThePatience(t *testing.T) {
	api := deployment("api", newPod("api-1"))
	longRun := podOf(api, kt.Waiting("main", "CrashLoopBackOff", ""), kt.Restarted("main", 2, 1, 50*s, -80*s))
	retrying := job("load", kt.Pod("load-1", 0, kt.Restart(corev1.RestartPolicyOnFailure)))
	probe := kt.Spec("main", func(c *corev1.Container) { c.ReadinessProbe = &corev1.Probe{} })
	runAll(t, map[string]row{
		"for ever": {
			scene: api, before: func(c *cluster) { c.SetLog("api-1", "main", "no database\n") },
			steps: crashes(api, 3*s, 15*s, 38*s, 82*s), want: failed, after: 82 * s, says: []string{"exit code 1", "no database"},
		},
		"three times": {scene: api, steps: append(crashes(api, 3*s, 15*s, 38*s), at(90*s, set(available(api)))), want: done, after: 90 * s},
		"at the end of a run that began in time": {
			scene: api, steps: append(crashes(api, 3*s), at(80*s, set(longRun)), at(110*s, set(available(api)))), want: done, after: 110 * s,
		},
		"within a Job's backoffLimit": {
			scene: retrying, want: done, after: 330 * s,
			steps: append(crashes(retrying, 3*s, 15*s, 38*s, 82*s, 165*s), at(330*s, set(ended(retrying, batchv1.JobComplete, "")))),
		},
		"a slow start is no crash": {
			scene: api.With(podOf(api, probe, kt.Running("main", 0), unready)), want: timedOut, after: timeout, says: []string{"(probe-failing)"},
		},
	})
}

func TestAPodWithNoNodeFailsOnlyIfNoneIsComing(t *testing.T) {
	pending := func(why string) kt.Scene { return deployment("api", kt.Unschedulable(newPod("api-1"), why)...) }
	full := pending("0/3 nodes are available: 3 Insufficient cpu.")
	never := func(scene kt.Scene) row { return row{scene: scene, want: timedOut, after: timeout} }
	tainted := pending("0/4 nodes are available: 1 node(s) had untolerated taint(s), 3 Insufficient cpu.")
	node := func(taint string, age time.Duration) *corev1.Node {
		node := &corev1.Node{ObjectMeta: kt.Meta("Node", "n4", age)}
		node.Namespace, node.Spec.Taints = "", []corev1.Taint{{Key: taint, Effect: corev1.TaintEffectNoSchedule}}
		return node
	}
	ordered := kt.Normal(newPod("other"), "TriggeredScaleUp", "pod triggered scale-up", 20*s)
	leaving := edited(full, func(pod *corev1.Pod) {
		pod.Name, pod.UID, pod.Status, pod.Spec.NodeName = "api-0", "old", corev1.PodStatus{}, kt.Node
		pod.DeletionTimestamp = new(kt.Ago(-120 * s))
	})
	runAll(t, map[string]row{
		"no room":                        {scene: full, want: failed, after: 60 * s, says: []string{"too little free cpu"}},
		"no such node":                   {scene: pending(kt.NoNodeMatches), want: failed, after: 60 * s},
		"its predecessor is still there": {scene: full.With(leaving), want: failed, after: 180 * s},
		"the autoscaler adds one":        never(full.With(kt.Normal(full[0], "TriggeredScaleUp", "pod triggered scale-up", 0))),
		"Karpenter adds one":             never(full.With(kt.Normal(full[0], "Nominated", "Pod should schedule on: nodeclaim/a", 0))),
		"one is starting": never(pending(
			"0/4 nodes are available: 1 node(s) had untolerated taint {node.kubernetes.io/not-ready: }, 3 Insufficient cpu.")),
		"its volume is being made":       never(pending("0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.")),
		"the control plane has room":     {scene: tainted.With(node("node-role.kubernetes.io/control-plane", s)), want: failed, after: 60 * s},
		"a reserved node has":            {scene: tainted.With(node("dedicated", time.Hour)), want: failed, after: 60 * s},
		"a node that is not ready has":   never(tainted.With(node(corev1.TaintNodeNotReady, time.Hour))),
		"a new node waits for its agent": never(tainted.With(node("example.com/setup", s))),
		"one may be starting":            {scene: tainted, before: forbid("nodes"), want: timedOut, after: timeout, says: []string{"nodes cannot be read"}},
		"one is ordered for another pod": never(full.With(ordered)),
		"and this one does not fit on it": {
			scene: full.With(ordered, kt.Normal(full[0], "NotTriggerScaleUp", "pod didn't trigger scale-up", 0)), want: failed, after: 60 * s,
		},
		"it waits in a queue":            never(pending("queue resource quota insufficient")),
		"the autoscaler cannot be heard": {scene: full, before: forbid("events"), want: timedOut, after: timeout, says: []string{"warning: "}},
	})
}

func TestAClaimFailsOnlyIfItHasNoStorageClass(t *testing.T) {
	unbound := func(class, reason, message string) kt.Scene {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: kt.Meta("PersistentVolumeClaim", "data", 0)}
		claim.Spec.StorageClassName, claim.Status.Phase = &class, corev1.ClaimPending
		pod := kt.First[*corev1.Pod](kt.MissingClaim(newPod("api-1"), "data"))
		pending := kt.Unschedulable(pod, "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.")
		return kt.Scene{kt.Warning(claim, reason, message, 0, 0), claim}.With(deployment("api", pending...)...)
	}
	missing := unbound("fats", "ProvisioningFailed", `storageclass.storage.k8s.io "fats" not found`)
	none := unbound("", "FailedBinding", "no persistent volumes available for this claim and no storage class is set")
	slow := unbound("fast", "ProvisioningFailed", "rpc error: code = DeadlineExceeded")
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "fats", UID: "fats"}}
	class.APIVersion, class.Kind = "storage.k8s.io/v1", "StorageClass"
	tries := func(scene kt.Scene) []step { return []step{again(scene, 55*s, 5), again(scene, 70*s, 6)} }
	runAll(t, map[string]row{
		"a mistyped one":             {scene: missing, steps: tries(missing), want: failed, after: 70 * s, says: []string{`StorageClass "fats"`}},
		"with no right to list them": {scene: missing, before: forbid("storageclasses"), steps: tries(missing), want: failed, after: 70 * s},
		"no default one":             {scene: none, steps: tries(none), want: failed, after: 70 * s},
		"one that has come":          {scene: missing.With(class), steps: tries(missing), want: timedOut, after: timeout},
		"one that may have come": {
			scene: missing, before: forbid("storageclasses"), steps: tries(missing)[:1], want: timedOut, after: timeout,
		},
		"a slow provisioner": {scene: slow, steps: tries(slow), want: timedOut, after: timeout},
	})
}

func TestANativeSidecarThatCrashes(t *testing.T) {
	pod := func(restart corev1.RestartPolicy, when time.Duration, main kt.PodChange) *corev1.Pod {
		return kt.Pod("load-1", 0, kt.Restart(restart), kt.Native("proxy"), main,
			kt.Waiting("proxy", "CrashLoopBackOff", ""), kt.Restarted("proxy", 4, 1, s, -when))
	}
	scene := func(owned bool, restart corev1.RestartPolicy, main kt.PodChange, want finding.WaitOutcome, after time.Duration) row {
		r := row{scene: kt.Scene{pod(restart, 0, main)}, want: want, after: after}
		if owned {
			r.scene = job("load", r.scene...)
		}
		r.steps = []step{at(80*s, set(podOf(r.scene, kt.Restarted("proxy", 5, 1, s, -80*s))))}
		return r
	}
	held, working := kt.Waiting("main", "PodInitializing", ""), kt.Running("main", 0)
	runAll(t, map[string]row{
		"and holds up a Job":            scene(true, corev1.RestartPolicyNever, held, failed, 80*s),
		"within the Job's backoffLimit": scene(true, corev1.RestartPolicyOnFailure, held, timedOut, timeout),
		"beside a Job that works":       scene(true, corev1.RestartPolicyNever, working, timedOut, timeout),
		"beside a pod that works":       scene(false, corev1.RestartPolicyNever, working, timedOut, timeout),
		"and holds up a pod":            scene(false, corev1.RestartPolicyNever, held, failed, 80*s),
	})
}

func TestThePatienceWaitsForWhateverElseMakesProgress(t *testing.T) {
	api := deployment("api", newPod("api-1"))
	secret := deployment("api", kt.MissingSecret(newPod("api-1"), "tls")...)
	image := deployment("api", kt.MissingImage(newPod("api-1"), "main", "reg.example.com/api:2")...)
	working := job("setup", kt.Pod("setup-1", 0, kt.Running("main", 0)))
	finished := at(180*s, set(ended(working, batchv1.JobComplete, "")))
	waiting := deployment("web", newPod("web-1", kt.Init("wait-for-api", "sh", "-c", "until nc -z api 80; do sleep 1; done"), kt.Running("wait-for-api", 0)))
	podless := kt.StatefulSet("db", 1)
	podless.Status.ReadyReplicas, podless.Status.Replicas = 0, 0
	queued := job("setup", kt.Unschedulable(kt.Pod("setup-2", 0), "0/3 nodes are available: 3 Insufficient cpu.")...)
	runAll(t, map[string]row{
		"a crash until the migration has run": {
			scene: api.With(working...), want: done, after: 330 * s,
			steps: append(crashes(api, 3*s, 15*s, 38*s, 82*s, 165*s), finished, at(330*s, set(available(api)))),
		},
		"a crash until the database has got its pod": {
			scene: api.With(podless), want: done, after: 200 * s,
			steps: append(crashes(api, 3*s, 15*s, 38*s, 82*s), at(200*s, set(available(api), kt.StatefulSet("db", 0)))),
		},
		"a Secret that the Job turns out not to make": {
			scene: secret.With(working...), steps: []step{again(secret, 64*s, 8), finished, again(secret, 200*s, 9), again(secret, 250*s, 10)},
			want: failed, after: 250 * s,
		},
		"an image does not wait for a Job": {
			scene: image.With(working...), steps: []step{again(image, 90*s, 4)}, want: failed, after: 90 * s, says: []string{"Job shop/setup is not done"},
		},
		"nor a Secret for the pod that waits for its own": {
			scene: secret.With(waiting...), steps: []step{again(secret, 64*s, 8)}, want: failed, after: 64 * s,
		},
		"a Job whose pods take turns": {scene: working.With(queued...), steps: []step{finished}, want: done, after: 180 * s},
	})
}

func TestPodsThatAreRefused(t *testing.T) {
	refusal := func(why string) kt.Scene {
		scene := deployment("api", newPod("api-1")).Without(kube.Pods).But(kt.Each(func(set *appsv1.ReplicaSet) { set.Status.Replicas = 0 }))
		return scene.With(kt.Warning(kt.First[*appsv1.ReplicaSet](scene), "FailedCreate", `Error creating: pods "api-" is forbidden: `+why, 0, 0))
	}
	account := refusal(`error looking up service account shop/api: serviceaccount "api" not found`)
	quota := refusal("exceeded quota: q, requested: pods=1, used: pods=9, limited: pods=9")
	ofOld := account.But(kt.Each(func(set *appsv1.ReplicaSet) { set.Annotations["deployment.kubernetes.io/revision"] = "1" }))
	noAccount := kt.MissingAccount(kt.Job("load", 0), "loader")
	runAll(t, map[string]row{
		"for a missing account": {scene: account, steps: []step{again(account, 41*s, 13), again(account, 82*s, 14)}, want: failed, after: 82 * s},
		"by a quota in use":     {scene: quota, steps: []step{again(quota, 82*s, 14)}, want: timedOut, after: timeout, says: []string{"quota"}},
		"to an old ReplicaSet":  {scene: ofOld, steps: []step{again(ofOld, 82*s, 14)}, want: timedOut, after: timeout},
		"to a Job":              {scene: noAccount, want: failed, after: 60 * s, says: []string{"(pods-refused)"}},
		"until its account came": {
			scene: noAccount, want: done, after: 130 * s,
			steps: []step{
				at(50*s, set(&corev1.ServiceAccount{ObjectMeta: kt.Meta("ServiceAccount", "loader", 0)})),
				at(130*s, set(ended(noAccount, batchv1.JobComplete, ""))),
			},
		},
	})
}

func TestOnlyThePresentRevisionCounts(t *testing.T) {
	invalid := kt.Waiting("main", "InvalidImageName", "")
	broken := deployment("api", newPod("api-1", invalid))
	secret := deployment("api", kt.MissingSecret(newPod("api-1"), "db")...)
	changed := func(scene kt.Scene, observed int64, revision string) *appsv1.Deployment {
		return edited(scene, func(d *appsv1.Deployment) {
			d.Generation, d.Status.ObservedGeneration, d.Annotations["deployment.kubernetes.io/revision"] = 3, observed, revision
		})
	}
	restored := edited(broken, func(set *appsv1.ReplicaSet) {
		set.Name, set.UID, set.Annotations["deployment.kubernetes.io/revision"] = "api-good", "good", "3"
	})
	finish := at(200*s, set(available(kt.Scene{changed(broken, 3, "3")})))

	db := kt.StatefulSet("db", 1)
	db.Status.ReadyReplicas = 0
	stateful := kt.MissingSecret(newPod("db-0"), "db").Under(db)
	mended := stateful.But(kt.Each(func(set *appsv1.StatefulSet) { set.Status.UpdateRevision, set.Status.UpdatedReplicas = "db-new", 0 }))
	parallel := mended.But(kt.Each(func(set *appsv1.StatefulSet) { set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement }))
	tooLarge := kt.Unschedulable(newPod("db-0"), "0/3 nodes are available: 3 Insufficient cpu.").Under(db).
		But(kt.Each(func(set *appsv1.StatefulSet) { set.Status.UpdateRevision, set.Status.UpdatedReplicas = "db-new", 0 }))
	attempt := []step{again(stateful, 64*s, 8)}

	agent := func(generation string) kt.Scene {
		set := &appsv1.DaemonSet{ObjectMeta: kt.Meta("DaemonSet", "agent", 0), Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 1}}
		set.Annotations[appsv1.DeprecatedTemplateGeneration], set.Spec.UpdateStrategy.Type = "2", appsv1.RollingUpdateDaemonSetStrategyType
		return kt.Scene{newPod("agent-1", invalid, kt.Label("pod-template-generation", generation))}.Under(set)
	}
	runAll(t, map[string]row{
		"the present one":            {scene: broken, want: failed},
		"before the fix is observed": {scene: broken.With(changed(broken, 2, "2")), steps: []step{finish}, want: done, after: 200 * s},
		"after it":                   {scene: broken.With(changed(broken, 3, "3")), steps: []step{finish}, want: done, after: 200 * s, omits: []string{"image"}},
		"at a rollback, before the Deployment has its new revision": {
			scene: broken.With(changed(broken, 3, "2"), restored), steps: []step{finish}, want: done, after: 200 * s,
		},
		"a fix during the wait": {
			scene: secret, steps: slices.Concat([]step{at(50*s, set(changed(secret, 3, "3"))), again(secret, 64*s, 8), finish}),
			want: done, after: 200 * s,
		},
		"a paused Deployment": {
			scene: broken.But(kt.Each(func(d *appsv1.Deployment) { d.Spec.Paused = true })), want: timedOut, after: timeout, says: []string{"paused"},
		},
		"a StatefulSet's pod":              {scene: stateful, steps: attempt, want: failed, after: 64 * s},
		"an old one that stops it":         {scene: mended, steps: attempt, want: failed, after: 64 * s, says: []string{"delete pod db-0"}},
		"an old one that will be replaced": {scene: parallel, steps: attempt, want: timedOut, after: timeout},
		"an old one that has no room":      {scene: tooLarge, want: failed, after: 60 * s, says: []string{"too little free cpu", "delete pod db-0"}},
		"an old one that is scaled away": {
			scene: tooLarge.But(kt.Each(func(set *appsv1.StatefulSet) { set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 1} })),
			want:  timedOut, after: timeout,
		},
		"a DaemonSet's pod":     {scene: agent("2"), want: failed},
		"a DaemonSet's old pod": {scene: agent("1"), want: timedOut, after: timeout},
	})
}
