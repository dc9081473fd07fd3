package input_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/input"
	"github.com/unstick/unstick/internal/kube"
)

const (
	podsHeader   = "NAME  READY  STATUS  RESTARTS  AGE\n"
	eventsHeader = "LAST SEEN  TYPE  REASON  OBJECT  MESSAGE\n"
)

// gist spells out a pod's phase and the states of its init containers and containers.
func gist(pod *corev1.Pod) string {
	words := []string{string(pod.Status.Phase) + pod.Status.Reason}
	for i, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		word := "?"
		switch {
		case s.State.Waiting != nil:
			word = s.State.Waiting.Reason
		case s.State.Running != nil:
			word = "running"
		case s.State.Terminated != nil:
			word = fmt.Sprintf("%s(%d)", s.State.Terminated.Reason, s.State.Terminated.ExitCode)
		}
		if i < len(pod.Status.InitContainerStatuses) {
			word = "init:" + word
		}
		if s.RestartCount > 0 {
			word += fmt.Sprintf("*%d", s.RestartCount)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestARowSaysNoMoreThanItsStatus(t *testing.T) {
	for row, want := range map[string]string{
		"0/1 Pending 0":                        "Pending",
		"0/2 ContainerCreating 0":              "Pending ContainerCreating ContainerCreating",
		"0/2 ImagePullBackOff 0":               "Pending ImagePullBackOff ?",
		"1/2 CrashLoopBackOff 7 (2m ago)":      "Running CrashLoopBackOff*7 running",
		"2/2 Running 0":                        "Running running running",
		"0/1 Completed 0":                      "Succeeded Completed(0)",
		"1/2 NotReady 0":                       "Running Completed(0) running",
		"0/1 Error 0":                          "Failed Error(-1)",
		"0/1 OOMKilled 3":                      "Running OOMKilled(-1)*3",
		"1/2 Error 0":                          "Running Error(-1) running",
		"0/1 ExitCode:3 0":                     "Failed (3)",
		"0/1 Evicted 0":                        "FailedEvicted",
		"0/1 Terminating 0":                    " ?",
		"0/1 Init:1/3 0":                       "Pending init:Completed(0) init:? init:PodInitializing PodInitializing",
		"0/1 Init:CrashLoopBackOff 6 (9s ago)": "Pending init:CrashLoopBackOff*6 PodInitializing",
		"0/1 Init:Error 0":                     "Failed init:Error(-1) PodInitializing",
	} {
		pod := onlyPod(t, sound(t, podsHeader+"a "+row+" 3h10m\n"))
		assert.Equal(t, want, gist(pod), row)
		assert.Equal(t, noon.Add(-190*time.Minute), pod.CreationTimestamp.Time)
		assert.Empty(t, pod.Spec.NodeName)
		assert.Equal(t, strings.Contains(row, "Terminating"), pod.DeletionTimestamp != nil)
	}
	pod := onlyPod(t, sound(t, podsHeader+"a  0/1  CrashLoopBackOff  3 (2m ago)  9m\n"))
	assert.Equal(t, noon.Add(-2*time.Minute), pod.Status.ContainerStatuses[0].LastTerminationState.Terminated.FinishedAt.Time)
}

func TestRealTablesAgreeWithTheirObjects(t *testing.T) {
	text, whole := soundFiles(t, lab+"tables.txt"), soundFiles(t, lab+"all.yaml.gz")
	require.Equal(t, podNames(t, whole), podNames(t, text))
	for _, got := range pods(t, text) {
		want := twin(t, whole, got)
		assert.Equal(t, want.Status.Phase, got.Status.Phase, got.Name)
		assert.Equal(t, want.Spec.NodeName, got.Spec.NodeName, got.Name)
		assert.Equal(t, len(want.Spec.SchedulingGates) > 0, len(got.Spec.SchedulingGates) > 0, got.Name)
		assertSameOwner(t, want, got)
		assert.Len(t, eventsAbout(t, text, got, ""), len(eventsAbout(t, whole, want, "")), "three tables tell each Event of %s", got.Name)
	}
}

func TestWaysToListPods(t *testing.T) {
	for name, text := range map[string]string{
		"grep":        "etl   a   0/1   Pending   0   5m\n",
		"get all":     "$ kubectl get all -n etl\n" + podsHeader + "pod/a  0/1  Pending  0  5m\n\nNAME  READY  UP-TO-DATE  AVAILABLE  AGE\ndeployment.apps/web  0/1  1  0  5m\n",
		"watch":       "$ k get po -w --namespace=etl | head -n 9\n" + podsHeader + "a  0/1  Running  0  4m\na  0/1  Pending  0  5m\n",
		"deletion":    "EVENT  NAMESPACE  " + podsHeader + "ADDED  etl  b  0/1  Pending  0  5m\nADDED  etl  a  0/1  Pending  0  5m\nDELETED  etl  b  0/1  Pending  0  5m\n",
		"wide":        "NAMESPACE NAME READY STATUS RESTARTS AGE IP NODE NOMINATED NODE READINESS GATES\netl a 0/1 Pending 0 5m <none> <none> <none> <none>\n",
		"blank label": "NAMESPACE  NAME  READY  STATUS  RESTARTS  AGE  APP\n...\netl  a  0/1  Pending  0  5m\n",
	} {
		t.Run(name, func(t *testing.T) {
			pod := onlyPod(t, sound(t, text))
			assert.EqualValues(t, "text:Pod/etl/a", pod.UID)
			assert.Equal(t, "Pending", gist(pod))
			assert.Empty(t, pod.Spec.NodeName)
		})
	}
}

func TestWaysToListEvents(t *testing.T) {
	const message = "Back-off restarting failed container"
	for name, tc := range map[string]struct {
		text  string
		first time.Duration
		count int32
	}{
		"get events":     {eventsHeader + "30s  Warning  BackOff  pod/a  " + message, 30 * time.Second, 0},
		"grep":           {"30s  Warning  BackOff  pod/a  " + message, 30 * time.Second, 0},
		"kubectl events": {eventsHeader + "30s (x9 over 20m)  Warning  BackOff  Pod/a  " + message, 20 * time.Minute, 9},
		"wide": {"LAST SEEN  TYPE  REASON  OBJECT  SUBOBJECT  SOURCE  MESSAGE  FIRST SEEN  COUNT  NAME\n" +
			"30s  Warning  BackOff  pod/a  spec.containers{main}  kubelet, node-2  " + message + "  20m  9  a.18f47c022d0fc791", 20 * time.Minute, 9},
		"1.9": {"LAST SEEN  FIRST SEEN  COUNT  NAME  KIND  SUBOBJECT  TYPE  REASON  SOURCE  MESSAGE\n" +
			"30s  20m  9  a.18f47c022d0fc791  Pod    Warning  BackOff  kubelet, node-2  " + message, 20 * time.Minute, 9},
		"1.5": {"LASTSEEN  FIRSTSEEN  COUNT  NAME  KIND  SUBOBJECT  TYPE  REASON  SOURCE  MESSAGE\n" +
			"30s  20m  9  a  Pod  spec.containers{main}  Warning  BackOff  {kubelet node-2}  " + message, 20 * time.Minute, 9},
	} {
		t.Run(name, func(t *testing.T) {
			in := sound(t, podsHeader+"a  0/1  CrashLoopBackOff  6  25m\n"+tc.text+"\n")
			event := eventAbout(t, in, onlyPod(t, in), "BackOff")
			assert.Equal(t, message, event.Message)
			assert.Equal(t, noon.Add(-tc.first), event.FirstTimestamp.Time)
			assert.Equal(t, noon.Add(-30*time.Second), event.LastTimestamp.Time)
			assert.Equal(t, tc.count, event.Count)
		})
	}
}

func TestAWarningStartsNoEarlierThanThePodHadANode(t *testing.T) {
	in := sound(t, podsHeader+"a  0/1  ContainerCreating  0  25m\n"+eventsHeader+
		"4m  Warning  FailedScheduling  pod/a  no nodes\n3m  Normal  Scheduled  pod/a  Successfully assigned etl/a to n\n9s  Warning  FailedMount  pod/a  no\n")
	assert.Equal(t, noon.Add(-25*time.Minute), eventAbout(t, in, onlyPod(t, in), "FailedScheduling").FirstTimestamp.Time)
	assert.Equal(t, noon.Add(-3*time.Minute), eventAbout(t, in, onlyPod(t, in), "FailedMount").FirstTimestamp.Time)
}

func TestEventsOfAnEarlierOrAbsentPodAreKeptApart(t *testing.T) {
	in := sound(t, podsHeader+"db-0  0/1  ContainerCreating  0  10m\n"+eventsHeader+
		"30m  Warning  FailedMount  pod/db-0  before\n10m  Warning  FailedMount  pod/db-0  since\n1m  Warning  FailedMount  pod/other  elsewhere\n")
	assert.Equal(t, "since", eventAbout(t, in, onlyPod(t, in), "FailedMount").Message)
	assert.Len(t, all[*corev1.Event](t, in, kube.Events), 3)
}

func TestADamagedRowIsNamedAndItsNeighboursAreRead(t *testing.T) {
	in := paste(podsHeader + "a  0/1  Pending  0  5m\nb  0/1  Pend\nc  0/1  Pending  0  5m\n")
	assert.Equal(t, "standard input:3: this row of the table of pods is cut short or damaged", problem(t, in))
	assert.Equal(t, []string{"a", "c"}, podNames(t, in))

	in = paste(eventsHeader + "1m  Warning  Failed\n1m  Warning  Failed  pod/a  whole\n")
	assert.Equal(t, "standard input:2: this row of Events is cut short or damaged", problem(t, in))
	assert.Equal(t, "whole", only[*corev1.Event](t, in, kube.Events).Message)
}

func TestTheNamespaceOfTextThatShowsNone(t *testing.T) {
	const (
		table    = podsHeader + "a  0/1  Pending  0  5m\n"
		prompt   = "$ kubectl -n prompted get pods\n"
		assigned = eventsHeader + "5m  Normal  Scheduled  pod/a  Successfully assigned assigned/a to n\n"
	)
	for _, tc := range []struct{ option, text, want string }{
		{"flag", "NAMESPACE  " + podsHeader + "shown  a  0/1  Pending  0  5m\n", "shown"},
		{"flag", prompt + table, "flag"},
		{"", prompt + table + assigned, "prompted"},
		{"", table + assigned, "assigned"},
		{"", prompt + "$ kubectl get pods\n" + table, "default"},
	} {
		in := input.Read([]string{"-"}, input.Options{Stdin: strings.NewReader(tc.text), Namespace: tc.option})
		assert.Equal(t, tc.want, onlyPod(t, in).Namespace)
	}
}
