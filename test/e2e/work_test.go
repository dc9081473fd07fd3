//go:build e2e

package e2e

import (
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/test/lab"
)

const (
	idle = "sleep 86400"
	// longWork runs for several graces.
	longWork = "sleep 30"
)

func TestWorkRunsOnAfterItsHelperHasFailed(t *testing.T) {
	tr := startTrial(t, "helper-fails")
	job := newJob("backup", shell("backup", longWork), shell("metrics-push", "exit 1"))
	job.Spec.BackoffLimit = new(int32(0))
	job.Spec.Template.Annotations = map[string]string{"kubectl.kubernetes.io/default-container": "backup"}
	tr.create(job)

	tr.awaitExplanation("backup")
	tr.awaitStatus("backup", "backup", func(s corev1.ContainerStatus) bool {
		return hasExited(s) && s.State.Terminated.ExitCode == 0
	})
}

func TestWorkIsSparedWhereverItStandsInTheList(t *testing.T) {
	tr := startTrial(t, "order")
	registry := lab.StartRegistry(t)
	var images []*lab.Image
	shipper := func(name string) corev1.Container {
		images = append(images, registry.Add(name, http.StatusNotFound))
		return pulling("log-shipper", images[len(images)-1])
	}
	tr.create(
		newJob("helper-first", shipper("first"), shell("worker", idle)),
		newJob("helper-last", shell("worker", idle), shipper("last")),
		newJob("work-done", shipper("done"), shell("worker", "true")))

	for _, image := range images {
		tr.awaitPulls(image, 3)
	}
	for _, name := range []string{"helper-first", "helper-last", "work-done"} {
		tr.awaitExplanation(name)
	}
	tr.assertLeftAlone()
}

func TestARunningDatabaseIsNotDeletedForItsExporter(t *testing.T) {
	tr := startTrial(t, "exporter")
	exporter := lab.StartRegistry(t).Add("exporter", http.StatusNotFound)
	labels := map[string]string{"app": "db"}
	tr.create(&appsv1.StatefulSet{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"}, ObjectMeta: metav1.ObjectMeta{Name: "db"},
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					TerminationGracePeriodSeconds: new(int64(1)),
					Containers:                    []corev1.Container{pulling("exporter", exporter), shell("db", idle)},
				},
			},
		},
	})
	tr.awaitStatus("db-0", "db", isRunning)
	tr.Kubectl("patch", "statefulset", "db", "-n", tr.namespace,
		"-p", `{"spec":{"template":{"metadata":{"annotations":{"checksum/config":"2"}}}}}`)

	tr.awaitPulls(exporter, len(exporter.Pulls())+2)
	tr.awaitExplanation("db-0")
	tr.assertLeftAlone()
}

func TestADebuggingSessionIsLeftAlone(t *testing.T) {
	tr := startTrial(t, "debug")
	job := newJob("broken", shell("app", "exit 1"))
	job.Spec.BackoffLimit = new(int32(0))
	tr.create(job)
	tr.awaitEnd("broken")
	tr.Kubectl("debug", tr.pods("broken")[0].Name, "-n", tr.namespace, "--copy-to", "session", "--profile", "general",
		"--image", busybox, "-c", "debugger", "--", "sleep", "86400")

	tr.awaitStatus("session", "app", hasExited)
	tr.awaitStatus("session", "debugger", isRunning)
	tr.assertLeftAlone()
}

func TestWorkThatIsNamedLikeASidecarIsNotCutShort(t *testing.T) {
	tr := startTrial(t, "named")
	tr.create(newJob("replay", shell("envoy", longWork), shell("announce", "true")))
	tr.assertCompletesUntouched("replay")
}

func TestAJobWhoseUploaderFailedIsNotCompleted(t *testing.T) {
	tr := startTrial(t, "uploader")
	job := newJob("export", shell("export", "true"), shell("gke-gcsfuse-sidecar", "exit 1"), shell("istio-proxy", idle))
	job.Spec.BackoffLimit = new(int32(0))
	tr.create(job)

	tr.awaitStatus("export", "gke-gcsfuse-sidecar", hasExited)
	tr.awaitExplanation("export")
	tr.assertLeftAlone()
}

func TestAnInitContainerMayWaitForSomethingOtherThanTheProxy(t *testing.T) {
	tr := startTrial(t, "init")
	job := newJob("load", shell("load", "true"), shell("cloud-sql-proxy", "true"))
	job.Spec.Template.Spec.InitContainers = []corev1.Container{
		shell("wait-for-input", "(sleep 30; touch /tmp/ready) & until [ -f /tmp/ready ]; do sleep 1; done"),
	}
	tr.create(job)
	tr.assertCompletesUntouched("load")
}
