package input_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/input"
	"github.com/unstick/unstick/internal/kube"
)

// twin returns the object of the same name in another input.
func twin[T kube.Object](t *testing.T, in *input.Input, obj T) T {
	t.Helper()
	other, err := kube.Get[T](t.Context(), in.Snapshot, kube.KindOf(obj), obj.GetNamespace(), obj.GetName())
	require.NoError(t, err)
	return other
}

// Each pair was printed by kubectl from one cluster at one moment.
var described = [][2]string{
	{recordings + "describe.txt.gz", recordings + "cluster.json.gz"},
	{lab + "describe.txt", lab + "all.yaml.gz"},
}

func TestDescribedPodsAgreeWithTheirObjects(t *testing.T) {
	for _, pair := range described {
		text, whole := soundFiles(t, pair[0]), soundFiles(t, pair[1])
		assert.Len(t, pods(t, text), strings.Count(contents(t, pair[0]), "\nQoS Class:"))
		assert.WithinDuration(t, whole.Snapshot.Now(), text.Snapshot.Now(), time.Second)
		for _, got := range pods(t, text) {
			t.Run(got.Name, func(t *testing.T) {
				want := twin(t, whole, got)
				assert.Equal(t, want.Labels, got.Labels)
				assert.Equal(t, want.Spec.NodeName, got.Spec.NodeName)
				assert.Equal(t, want.Spec.NodeSelector, got.Spec.NodeSelector)
				assert.Equal(t, want.Status.Phase, got.Status.Phase)
				assert.Equal(t, want.DeletionTimestamp != nil && !kube.Finished(want), got.DeletionTimestamp != nil, "kubectl hides the deletion of a finished pod")
				assert.True(t, want.Status.StartTime.Equal(got.Status.StartTime))
				assert.Empty(t, got.Spec.RestartPolicy, "the text does not show it")
				assertSameOwner(t, want, got)
				assertSameContainers(t, slices.Concat(want.Spec.InitContainers, want.Spec.Containers), slices.Concat(got.Spec.InitContainers, got.Spec.Containers))
				assert.Equal(t, states(want), states(got))
				assert.Equal(t, mounted(want), mounted(got))
				require.Len(t, got.Status.Conditions, len(want.Status.Conditions))
				for i, condition := range want.Status.Conditions {
					assert.Equal(t, corev1.PodCondition{Type: condition.Type, Status: condition.Status}, got.Status.Conditions[i])
				}
				assertSameEvents(t, eventsAbout(t, whole, want, ""), eventsAbout(t, text, got, ""))
			})
		}
	}
}

func assertSameOwner(t *testing.T, want, got kube.Object) {
	t.Helper()
	require.Len(t, got.GetOwnerReferences(), len(want.GetOwnerReferences()))
	for i, owner := range want.GetOwnerReferences() {
		other := got.GetOwnerReferences()[i]
		assert.Equal(t, []string{owner.APIVersion, owner.Kind, owner.Name}, []string{other.APIVersion, other.Kind, other.Name})
		assert.EqualValues(t, "text:"+owner.Kind+"/"+want.GetNamespace()+"/"+owner.Name, other.UID)
	}
}

func assertSameContainers(t *testing.T, want, got []corev1.Container) {
	t.Helper()
	words := func(c corev1.Container) []string {
		return strings.Fields(strings.Join(slices.Concat([]string{c.Name, c.Image}, c.Command, []string{"--"}, c.Args), " "))
	}
	require.Len(t, got, len(want))
	for i := range want {
		assert.Equal(t, words(want[i]), words(got[i]))
	}
}

// states returns, by container, the part of its status that describe prints.
func states(pod *corev1.Pod) map[string]corev1.ContainerStatus {
	printed := func(state corev1.ContainerState) corev1.ContainerState {
		state = *state.DeepCopy()
		if state.Waiting != nil {
			state.Waiting.Message = ""
		}
		if state.Running != nil {
			state.Running.StartedAt.Time = state.Running.StartedAt.UTC()
		}
		if ended := state.Terminated; ended != nil {
			ended.ContainerID, ended.StartedAt.Time, ended.FinishedAt.Time = "", ended.StartedAt.UTC(), ended.FinishedAt.UTC()
		}
		return state
	}
	states := map[string]corev1.ContainerStatus{}
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		states[s.Name] = corev1.ContainerStatus{Ready: s.Ready, RestartCount: s.RestartCount, State: printed(s.State), LastTerminationState: printed(s.LastTerminationState)}
	}
	return states
}

// mounted lists what a pod's volumes need.
func mounted(pod *corev1.Pod) (needs []string) {
	need := func(what string, optional *bool) {
		if optional != nil && *optional {
			what += "?"
		}
		needs = append(needs, what)
	}
	for _, v := range pod.Spec.Volumes {
		switch {
		case v.Secret != nil:
			need(v.Name+" secret "+v.Secret.SecretName, v.Secret.Optional)
		case v.ConfigMap != nil:
			need(v.Name+" configmap "+v.ConfigMap.Name, v.ConfigMap.Optional)
		case v.PersistentVolumeClaim != nil:
			need(v.Name+" claim "+v.PersistentVolumeClaim.ClaimName, nil)
		case v.HostPath != nil:
			need(v.Name+" path "+v.HostPath.Path+" "+string(*v.HostPath.Type), nil)
		case v.Projected != nil:
			for _, source := range v.Projected.Sources {
				if source.Secret != nil {
					need(v.Name+" secret "+source.Secret.Name, source.Secret.Optional)
				} else if source.ConfigMap != nil {
					need(v.Name+" configmap "+source.ConfigMap.Name, source.ConfigMap.Optional)
				}
			}
		}
	}
	return needs
}

func assertSameEvents(t *testing.T, want, got []*corev1.Event) {
	t.Helper()
	for _, event := range want {
		at := slices.IndexFunc(got, func(e *corev1.Event) bool {
			return e.Reason == event.Reason && e.Type == event.Type && e.Message == strings.TrimSpace(event.Message)
		})
		require.GreaterOrEqual(t, at, 0, event.Message)
		// Events that read the same are one in text.
		first, _ := span(event)
		for _, same := range want {
			if earlier, _ := span(same); same.Message == event.Message && earlier.Before(first) {
				first = earlier
			}
		}
		assert.WithinDuration(t, first, got[at].FirstTimestamp.Time, time.Minute+5*time.Second, event.Message)
	}
}

func TestDescribedJobsAgreeWithTheirObjects(t *testing.T) {
	for _, pair := range described {
		text, whole := soundFiles(t, pair[0]), soundFiles(t, pair[1])
		jobs := all[*batchv1.Job](t, text, kube.Jobs)
		assert.Len(t, jobs, strings.Count(contents(t, pair[0]), "\nPods Statuses:"))
		for _, got := range jobs {
			t.Run(got.Name, func(t *testing.T) {
				want := twin(t, whole, got)
				facts := func(j *batchv1.Job) batchv1.Job {
					return batchv1.Job{
						Spec: batchv1.JobSpec{
							Parallelism: j.Spec.Parallelism, Completions: j.Spec.Completions, CompletionMode: j.Spec.CompletionMode,
							Suspend: j.Spec.Suspend, BackoffLimit: j.Spec.BackoffLimit, ActiveDeadlineSeconds: j.Spec.ActiveDeadlineSeconds,
						},
						Status: batchv1.JobStatus{Active: j.Status.Active, Succeeded: j.Status.Succeeded, Failed: j.Status.Failed, Ready: j.Status.Ready},
					}
				}
				outcome := func(j *batchv1.Job) batchv1.JobConditionType {
					for _, c := range j.Status.Conditions {
						if c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed {
							return c.Type
						}
					}
					return ""
				}
				assert.Equal(t, facts(want), facts(got))
				assert.Equal(t, outcome(want), outcome(got))
				assert.True(t, want.Status.StartTime.Equal(got.Status.StartTime))
				assertSameOwner(t, want, got)
				assertSameContainers(t, want.Spec.Template.Spec.Containers, got.Spec.Template.Spec.Containers)
				assertSameEvents(t, eventsAbout(t, whole, want, ""), eventsAbout(t, text, got, ""))
			})
		}
	}
}

func TestOwnersAreDescribedAndLinked(t *testing.T) {
	in := soundFiles(t, lab+"describe.txt")

	cronJob := only[*batchv1.CronJob](t, in, kube.CronJobs)
	assert.Equal(t, "* * * * *", cronJob.Spec.Schedule)
	assert.Equal(t, batchv1.ForbidConcurrent, cronJob.Spec.ConcurrencyPolicy)
	assert.Equal(t, "10m", cronJob.Annotations["unstick/grace"])
	assert.Equal(t, "first line\nStatus: second line", cronJob.Annotations["note"])
	jobs, _ := in.Snapshot.List(t.Context(), kube.Jobs, kube.Query{Owner: cronJob.UID})
	require.Len(t, jobs, 1)
	assert.Equal(t, jobs[0].GetUID(), cronJob.Status.Active[0].UID)

	deployment := only[*appsv1.Deployment](t, in, kube.Deployments)
	assert.Equal(t, deployment.UID, kube.OwnerOf(only[*appsv1.ReplicaSet](t, in, kube.ReplicaSets)).UID)
	assert.Equal(t, "migrate", deployment.Spec.Template.Spec.InitContainers[0].Name)
	assert.Equal(t, new(int32(1)), only[*appsv1.StatefulSet](t, in, kube.StatefulSets).Spec.Replicas)
	assert.Equal(t, map[string]string{"app": "agent"}, only[*appsv1.DaemonSet](t, in, kube.DaemonSets).Spec.Selector.MatchLabels)
}

func TestTerminatingGivesTheDeadline(t *testing.T) {
	text := contents(t, pastes+"describe-current.txt")
	for status, want := range map[string]time.Duration{
		"Terminating (lasts 9m)":                                -9 * time.Minute,
		"Terminating (lasts <invalid>)":                         30 * time.Second,
		"Terminating (expires Fri, 25 Dec 2026 12:10:00 +0000)": 10 * time.Minute,
	} {
		in := sound(t, edit(t, text, "Pending\n", status+"\nTermination Grace Period:  30s\n"))
		assert.Equal(t, noon, in.Snapshot.Now())
		assert.Equal(t, noon.Add(want), onlyPod(t, in).DeletionTimestamp.Time, status)
		assert.Equal(t, corev1.PodPending, onlyPod(t, in).Status.Phase)
	}
}

func TestEventsInADescription(t *testing.T) {
	head := upTo(t, contents(t, pastes+"describe-current.txt"), "  Normal   Scheduled")
	in := sound(t, head+`  Warning  FailedScheduling  <unknown>                 pod has unbound claims
  Warning  FailedMount  1m (x3 over 20m)  kubelet, node-2  MountVolume.SetUp failed for volume "nfs" : mount failed: exit status 32
Mounting command: mount
Output: mount.nfs: Connection timed out

  Warning  BackOff  5s  kubelet  spec.containers{report}: Back-off restarting failed container
Can anyone help?
`)
	pod := onlyPod(t, in)
	unscheduled := eventAbout(t, in, pod, "FailedScheduling")
	assert.Equal(t, "pod has unbound claims", unscheduled.Message)
	assert.True(t, unscheduled.LastTimestamp.IsZero())

	mount := eventAbout(t, in, pod, "FailedMount")
	assert.True(t, strings.HasSuffix(mount.Message, "32\nMounting command: mount\nOutput: mount.nfs: Connection timed out"), mount.Message)
	assert.Equal(t, corev1.EventSource{Component: "kubelet", Host: "node-2"}, mount.Source)
	assert.EqualValues(t, 3, mount.Count)

	backOff := eventAbout(t, in, pod, "BackOff")
	assert.Equal(t, "Back-off restarting failed container", backOff.Message)
	assert.Equal(t, "spec.containers{report}", backOff.InvolvedObject.FieldPath)
}

func TestAnnotationsOldAndNew(t *testing.T) {
	for file, annotations := range map[string]string{
		"describe-old.txt":     "Annotations:\tunstick/ignore=true\n\t\tnote=a: b",
		"describe-current.txt": "Annotations:      note: a: b\n                  unstick/ignore: true",
	} {
		text := contents(t, pastes+file)
		_, rest, _ := strings.Cut(text, "<none>")
		pod := onlyPod(t, sound(t, upTo(t, text, "Annotations:")+annotations+rest))
		assert.Equal(t, "true", pod.Annotations["unstick/ignore"])
		assert.Equal(t, "a: b", pod.Annotations["note"])
	}
}

func TestADescriptionWithoutEventsSaysSo(t *testing.T) {
	text := upTo(t, contents(t, pastes+"describe-current.txt"), "Events:")
	assert.Contains(t, onlyPod(t, sound(t, text+"That is all.\n")).Annotations[kube.FromText], "Events")
	assert.NotContains(t, onlyPod(t, sound(t, text+"Events:  <none>\n")).Annotations[kube.FromText], "Events")
}

func TestADamagedDescriptionIsNamedAndItsNeighboursAreRead(t *testing.T) {
	text := contents(t, pastes+"describe-current.txt")
	named := func(name string) string { return strings.ReplaceAll(text, "report-7x2kq", name) }
	b := named("b")
	for name, tc := range map[string]struct{ text, want string }{
		"cut in the head":   {upTo(t, b, "Priority"), ":61: the description of b is cut short"},
		"cut in the middle": {upTo(t, b, "Volumes:"), ":96: the description of Pod b is cut short"},
		"cut at Events":     {upTo(t, b, "  Normal "), "cut short or damaged in its Events"},
		"cut in an Event":   {upTo(t, b, " over 25m") + "\n", ":116: this row of Events is cut short"},
		"state lost":        {edit(t, b, "    State:          Waiting\n", ""), "lacks its State"},
		"bad date":          {edit(t, b, "Fri, 25 Dec 2026 11:35:00 +0000", "12/25/26"), `:65: Start Time is "12/25/26"`},
		"bad phase":         {edit(t, b, "Pending", "Pendig"), `Status is "Pendig"`},
	} {
		t.Run(name, func(t *testing.T) {
			in := paste(named("a") + "\n\n" + tc.text + "\n\n" + named("c"))
			assert.Contains(t, problem(t, in), tc.want)
			assert.Equal(t, []string{"a", "c"}, podNames(t, in))
		})
	}
}

func TestASnippedDescriptionIsNamedAndItsEventsAreRead(t *testing.T) {
	text := contents(t, pastes+"describe-current.txt")
	for _, damaged := range []string{
		edit(t, text, "Conditions:", "...\nConditions:"),
		strings.ReplaceAll(strings.ReplaceAll(text, "\n    ", "\n"), "\n  ", "\n"),
	} {
		in := paste(damaged + "\n\n" + strings.ReplaceAll(text, "report-7x2kq", "whole"))
		assert.Regexp(t, `:\d+: the description of Pod report-7x2kq is cut short or damaged`, problem(t, in))
		assert.Equal(t, "Pod etl/report-7x2kq Pending ContainerCreating; Pod etl/whole Pending ContainerCreating", subjects(t, in))
		assert.Contains(t, pods(t, in)[0].Annotations[kube.FromText], "Events alone")
	}
}

func TestADescriptionCutBeforeItsEndGivesNoPod(t *testing.T) {
	text := contents(t, pastes+"describe-current.txt")
	for end := range strings.Index(text, "Tolerations:") {
		in := paste(text[:end])
		require.NotEmpty(t, in.Problems, text[:end])
		require.Empty(t, pods(t, in), text[:end])
	}
	assert.Contains(t, problem(t, paste(upTo(t, text, `-creds" not found`))), ":57: this row of Events is cut short")
}
