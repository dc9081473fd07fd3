package input_test

import (
	"regexp"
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
	describedHeader = "  Type  Reason  Age  From  Message\n  ----  ------  ----  ----  -------\n"
	noConfigMap     = `MountVolume.SetUp failed for volume "conf" : configmap "conf" not found`
	mountRow        = "Warning  FailedMount  88s (x18 over 22m)  kubelet  " + noConfigMap
)

// subjects lists all but the Events, with the state of each pod.
func subjects(t *testing.T, in *input.Input) string {
	t.Helper()
	var all []string
	for _, obj := range everything(t, in) {
		words := kube.KindOf(obj).Name + " " + obj.GetNamespace() + "/" + obj.GetName()
		if pod, ok := obj.(*corev1.Pod); ok {
			words += " " + gist(pod)
		}
		if kube.KindOf(obj) != kube.Events {
			assert.NotEmpty(t, obj.GetAnnotations()[kube.FromText], "without this, %s could be acted on", words)
			all = append(all, words)
		}
	}
	return strings.Join(all, "; ")
}

func TestWaysToPasteOneEvent(t *testing.T) {
	const dated = 22 * time.Minute
	for text, age := range map[string]time.Duration{
		"Events:\n" + describedHeader + "  " + mountRow: dated,
		describedHeader + mountRow:                      dated,
		mountRow:                                        dated,
		strings.Join(strings.Fields(mountRow), " "):     dated,
		strings.ReplaceAll(mountRow, "  ", "\t"):        dated,
		"All I get is `" + mountRow + "` and no more.":  dated,
		"```" + mountRow + "```":                        dated,
		"```" + mountRow + "\n```":                      dated,
		"57:  " + mountRow:                              dated,
		"out/pod.txt:57:  " + mountRow:                  dated,
		"- " + mountRow:                                 dated,
		"│   " + mountRow + "     │":                    dated,
		"22m  1m  18  kubelet, node-2    Warning  FailedMount  " + noConfigMap:                   dated,
		"LAST SEEN  TYPE  REASON  KIND  MESSAGE\n22m  Warning  FailedMount  Pod  " + noConfigMap: dated,
		"Warning  FailedMount  kubelet  " + noConfigMap:                                          0,
		"Warning FailedMount " + noConfigMap:                                                     0,
		noConfigMap:                                                                              0,
		"It says `" + noConfigMap + "`, why?":                                                    0,
		`level=warn msg="` + strings.ReplaceAll(noConfigMap, `"`, `\"`) + `"`:                    0,
		"  reason: FailedMount\n  message: '" + noConfigMap + "'":                                0,
	} {
		in := sound(t, text+"\n")
		require.Equal(t, "Pod default/NAME Pending ContainerCreating", subjects(t, in), text)
		event := eventAbout(t, in, onlyPod(t, in), "FailedMount")
		assert.Equal(t, noConfigMap, event.Message, text)
		assert.Equal(t, noon.Add(-age), event.FirstTimestamp.Time, text)
	}
}

func TestEventsAloneShowTheirObjectAndItsState(t *testing.T) {
	const (
		scheduled = "Normal  Scheduled  23m  default-scheduler  Successfully assigned etl/a to n\n"
		started   = "Normal  Started  10s  kubelet  Started container main\n"
		refused   = ` is forbidden: error looking up service account shop/web: serviceaccount "web" not found`
	)
	for text, want := range map[string]string{
		scheduled + mountRow:                        "Pod etl/a Pending ContainerCreating",
		scheduled + mountRow + "\n" + started:       "",
		"$ kubectl describe po -n x b\n" + mountRow: "Pod x/b Pending ContainerCreating",
		scheduled + mountRow + "\n" + strings.Replace(scheduled, "etl/a", "etl/b", 1) + started: "Pod etl/a Pending ContainerCreating",

		"Warning  FailedScheduling  30m  default-scheduler  0/1 nodes are available":               "Pod default/NAME Pending",
		"Warning  FailedScheduling  30m  default-scheduler  0/1 nodes are available\n" + scheduled: "",
		`Normal  BackOff  1m (x9 over 9m)  kubelet  Back-off pulling image "a"`:                    "Pod default/NAME Pending ImagePullBackOff",
		"Error: couldn't find key DSN in Secret shop/db":                                           "Pod shop/NAME Pending CreateContainerConfigError",
		"Back-off restarting failed container main in pod a_etl(1234)":                             "Pod etl/a Running CrashLoopBackOff",
		"Warning  Unhealthy  1m (x9 over 9m)  kubelet  Readiness probe failed: 503":                "Pod default/NAME Running running",
		"Warning  FailedMount  pod/a  " + noConfigMap:                                              "Pod default/a Pending ContainerCreating",

		`Error creating: pods "web-6f9c7d8b5-"` + refused:                                                                          "ReplicaSet shop/web-6f9c7d8b5",
		`Error creating: pods "sync-29971176-"` + refused:                                                                          "Job shop/sync-29971176",
		`Warning  FailedCreate  1m  daemonset-controller  Error creating: pods "a-"` + refused:                                     "DaemonSet shop/a",
		`create Pod db-0 in StatefulSet db failed error: pods "db-0"` + refused:                                                    "StatefulSet shop/db",
		`storageclass.storage.k8s.io "fast" not found`:                                                                             "PersistentVolumeClaim default/NAME",
		`error: deployment "web" exceeded its progress deadline`:                                                                   "Deployment default/web",
		"Discovery failed for some groups, 1 failing: metrics.k8s.io/v1beta1":                                                      "Namespace /NAME",
		"Normal  Started  9m  kubelet  Started container m\nWarning  Unhealthy  9m (x2 over 9m)  kubelet  Readiness probe failed":  "",
		"Normal  Started  9m  kubelet  Started container m\nWarning  Unhealthy  4m (x60 over 9m)  kubelet  Readiness probe failed": "Pod default/NAME Running running",
		"Warning  SyncLoadBalancerFailed  1m  service-controller  no subnet":                                                       "",

		"1m  Warning  BackOff  pod/a  Back-off restarting failed container":                                                   "Pod default/a Running CrashLoopBackOff",
		"1m  Warning  BackOff  pod/a  Back-off restarting failed container\n9s  Normal  Killing  pod/a  Stopping container m": "",
		"50m  Warning  Unhealthy  pod/a  Readiness probe failed\n1m  Normal  Started  pod/b  Started container m":             "",
	} {
		in := paste(text + "\n")
		assert.Equal(t, want, subjects(t, in), text)
		assert.NotEmpty(t, in.Command, text)
	}
}

func TestRealEventsAloneShowWhatIsStuckAndNothingElse(t *testing.T) {
	const want = "Job shop/import; Job shop/sync-29971176; PersistentVolumeClaim shop/scratch; PersistentVolumeClaim shop/spare; " +
		"PersistentVolumeClaim shop/unclassed; DaemonSet shop/agent; Pod shop/cart-59f8bd5b98-cm8wj Running running; " +
		"ReplicaSet shop/web-5c7b46fc99; StatefulSet shop/db"
	var asYAML string
	for _, item := range strings.Split(contents(t, labKinds+"all.yaml.gz"), "\n- ")[1:] {
		if strings.Contains(item, "\n  kind: Event\n") {
			asYAML += "- " + regexp.MustCompile(`(?s)\nkind: List.*`).ReplaceAllString(item, "") + "\n"
		}
	}
	for _, text := range []string{contents(t, labKinds+"events.txt.gz"), asYAML} {
		assert.ElementsMatch(t, strings.Split(want, "; "), strings.Split(subjects(t, sound(t, text)), "; "))
	}
}

func TestAFragmentBelongsToTheOneRowInTrouble(t *testing.T) {
	const healthy, stuck = "a  1/1  Running  0  1h\n", "b  0/1  ContainerCreating  0  1h\n"
	in := sound(t, podsHeader+healthy+stuck+"\nThe message: "+noConfigMap+"\n")
	require.Equal(t, []string{"a", "b"}, podNames(t, in))
	assert.Equal(t, noon.Add(-time.Hour), eventAbout(t, in, pods(t, in)[1], "FailedMount").FirstTimestamp.Time)

	in = sound(t, podsHeader+stuck+"c"+stuck[1:]+"\n"+mountRow+"\n")
	assert.Equal(t, []string{"NAME", "b", "c"}, podNames(t, in), "it may be about either")
}

func TestAMessageInProseAddsNothingToFullerInput(t *testing.T) {
	for _, text := range []string{podYAML("a"), contents(t, pastes+"describe-current.txt"), contents(t, pastes+"events-and-pods-tables.txt")} {
		assert.Equal(t, everything(t, sound(t, text)), everything(t, sound(t, "Last week it was: 0/3 nodes are available\n\n"+text)))
	}
	dir := t.TempDir()
	write(t, dir, "pod.yaml", podYAML("a"))
	write(t, dir, "README.md", "Look for:\n\n    "+mountRow+"\n")
	assert.Equal(t, []string{"a"}, podNames(t, soundFiles(t, dir)))
}

func TestTheStatesOfContainersAlone(t *testing.T) {
	const states = `    State:          Running
      Started:      Fri, 25 Dec 2026 11:00:00 +0000
    Ready:          True
    Restart Count:  0
  app:
    Image:          app:1
    State:          Waiting
      Reason:       CrashLoopBackOff
    Last State:     Terminated
      Reason:       OOMKilled
      Exit Code:    137
      Started:      Fri, 25 Dec 2026 11:58:00 +0000
      Finished:     Fri, 25 Dec 2026 11:59:00 +0000
    Ready:          False
    Restart Count:  7
`
	for _, text := range []string{states, regexp.MustCompile(`(?m)^ +`).ReplaceAllString(states, "")} {
		in := sound(t, text)
		assert.Equal(t, "Pod default/NAME Running running CrashLoopBackOff*7", subjects(t, in))
		assert.Equal(t, "OOMKilled", onlyPod(t, in).Status.ContainerStatuses[1].LastTerminationState.Terminated.Reason)
	}
}

func TestARowOfPodsWithoutItsHeaderOrItsAge(t *testing.T) {
	for _, text := range []string{
		"shop  a  0/1  CrashLoopBackOff  12 (2m ago)  41m  app=a,tier=web",
		"shop  a  0/1  CrashLoopBackOff  12  41m  10.0.0.1  node-2  <none>  <none>  app=a,tier=web",
		"shop  a  0/1  CrashLoopBackOff  12",
		"I see `shop a 0/1 CrashLoopBackOff 12 41m` all day",
	} {
		in := sound(t, text+"\n")
		assert.Equal(t, "Pod shop/a Running CrashLoopBackOff*12", subjects(t, in), text)
		assert.Equal(t, strings.Contains(text, "node-2"), onlyPod(t, in).Spec.NodeName != "", text)
		assert.Equal(t, strings.Contains(text, "tier"), onlyPod(t, in).Labels["tier"] == "web", text)
	}
}

func TestTheCommandThatTellsTheRest(t *testing.T) {
	const get = "kubectl get pods,deploy,rs,sts,ds,jobs,cronjobs,pvc,events"
	for text, want := range map[string]string{
		podYAML("a"): "",
		mountRow:     get + " -A -o yaml",
		"$ kubectl describe pod a -n etl\n" + mountRow:                      get + " -n etl -o yaml",
		"Cannot evict pod as it would violate the pod's disruption budget.": get + ",pdb,nodes -A -o yaml",
		"NAME  STATUS  AGE\nold  Terminating  5m":                           get + ",namespaces -A -o yaml",
		"NAME  STATUS  ROLES  AGE  VERSION\nn  NotReady  <none>  5m  v1.3":  get + ",pdb,nodes -A -o yaml",
	} {
		assert.Equal(t, want, sound(t, text+"\n").Command, text)
	}
}

func TestARemarkAfterTheHeaderOfEventsIsPassedOver(t *testing.T) {
	const row = "22m  Warning  FailedMount  pod/a  " + noConfigMap
	description := contents(t, pastes+"describe-current.txt")
	for _, remark := range []string{"  <-- look here", " I see this", "\tname is wrong", " Veë Länâ", " ✅", ", № 6", " (snipped)"} {
		for _, tc := range []struct{ text, after string }{
			{description, "Message\n"},
			{description, "Events:\n"},
			{description, "-------\n"},
			{upTo(t, description, "Events:") + "Events:  <none>\n", "Events:  <none>\n"},
			{"Events:\n" + describedHeader + mountRow + "\n", "Message\n"},
			{eventsHeader + row + "\n", "MESSAGE\n"},
			{"LAST SEEN  TYPE  REASON  OBJECT  MESSAGE  HOST\n" + row + "  node-1\n", "HOST\n"},
		} {
			remarked := edit(t, tc.text, tc.after, strings.TrimSuffix(tc.after, "\n")+remark+"\n")
			require.Equal(t, everything(t, sound(t, tc.text)), everything(t, sound(t, remarked)), "%q after %q", remark, tc.after)
		}
	}
}

func TestAColumnAfterTheMessageIsNoRemark(t *testing.T) {
	in := sound(t, "LAST SEEN  TYPE  REASON  OBJECT  MESSAGE  HOST\n22m  Warning  FailedMount  pod/a  "+noConfigMap+"  node-1\n")
	assert.Equal(t, noConfigMap, eventAbout(t, in, onlyPod(t, in), "FailedMount").Message)
}
