package input_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/input"
	"github.com/unstick/unstick/internal/kube"
)

// kubectl 1.34 printed the files kinds-* from one cluster within a few seconds.
const labKinds = lab + "kinds-"

// shownByAll returns what every table and description of an object shows.
func shownByAll(obj kube.Object) string {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return fmt.Sprint(*o.Spec.Replicas, o.Status.UpdatedReplicas, o.Status.ReadyReplicas, o.Status.AvailableReplicas)
	case *appsv1.ReplicaSet:
		return fmt.Sprint(*o.Spec.Replicas, o.Status.Replicas, kube.OwnerOf(o).Name)
	case *appsv1.StatefulSet:
		return fmt.Sprint(*o.Spec.Replicas, o.Status.ReadyReplicas)
	case *appsv1.DaemonSet:
		s := o.Status
		return fmt.Sprint(s.DesiredNumberScheduled, s.CurrentNumberScheduled, s.NumberReady, s.UpdatedNumberScheduled, s.NumberUnavailable)
	case *batchv1.Job:
		has := func(want batchv1.JobConditionType) bool {
			return slices.ContainsFunc(o.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == want })
		}
		return fmt.Sprint(o.Status.Succeeded, ptr.Deref(o.Spec.Completions, -1), ptr.Deref(o.Spec.Suspend, false),
			has(batchv1.JobComplete), has(batchv1.JobFailed), kube.OwnerOf(o) != nil)
	case *batchv1.CronJob:
		return fmt.Sprint(o.Spec.Schedule, *o.Spec.Suspend, o.Status.LastScheduleTime != nil)
	case *corev1.PersistentVolumeClaim:
		return fmt.Sprint(o.Status.Phase, "|", o.Spec.VolumeName, "|", ptr.Deref(o.Spec.StorageClassName, ""), o.DeletionTimestamp != nil)
	case *policyv1.PodDisruptionBudget:
		return fmt.Sprint(o.Spec.MinAvailable, o.Spec.MaxUnavailable, o.Status.DisruptionsAllowed)
	case *corev1.Node:
		return fmt.Sprint(o.Spec.Unschedulable, o.Status.Conditions[len(o.Status.Conditions)-1].Status)
	case *corev1.Namespace:
		return fmt.Sprint(o.Status.Phase, o.DeletionTimestamp != nil)
	}
	return ""
}

func byName(t *testing.T, in *input.Input) map[string]kube.Object {
	t.Helper()
	objects := map[string]kube.Object{}
	for _, obj := range everything(t, in) {
		objects[strings.Join([]string{kube.KindOf(obj).Name, obj.GetNamespace(), obj.GetName()}, "/")] = obj
	}
	return objects
}

func TestTablesAndDescriptionsOfEachKindAgreeWithTheirObjects(t *testing.T) {
	whole := byName(t, soundFiles(t, labKinds+"all.yaml.gz"))
	for _, form := range []string{"tables", "wide", "describe"} {
		shown, compared := byName(t, soundFiles(t, labKinds+form+".txt.gz")), map[string]bool{}
		for name, want := range whole {
			if shownByAll(want) == "" || strings.HasPrefix(name, "Namespace//kube-") || name == "Namespace//default" {
				continue
			}
			require.Contains(t, shown, name, form)
			assert.Equal(t, shownByAll(want), shownByAll(shown[name]), "%s in %s", name, form)
			assert.NotEmpty(t, shown[name].GetAnnotations()[kube.FromText])
			compared[kube.KindOf(want).Name] = true
		}
		assert.Len(t, compared, 10, form)
	}
}

func TestARowMeansTheSameWithoutItsHeader(t *testing.T) {
	for _, form := range []string{"tables", "wide"} {
		var header string
		for line := range strings.Lines(contents(t, labKinds+form+".txt.gz")) {
			switch {
			case strings.HasPrefix(line, "$"):
			case strings.HasPrefix(line, "NAME"):
				header = line
			case line != "\n":
				want := everything(t, paste(header+line))
				require.Len(t, want, 1, line)
				// Only a header tells labels from a selector.
				want[0].SetLabels(nil)
				assert.Equal(t, want, everything(t, sound(t, line)), line)
			}
		}
	}
}

func TestWhatOnlyADescriptionShows(t *testing.T) {
	shown := byName(t, soundFiles(t, labKinds+"describe.txt.gz"))
	whole := byName(t, soundFiles(t, labKinds+"all.yaml.gz"))

	assert.True(t, shown["Deployment/shop/paused"].(*appsv1.Deployment).Spec.Paused)
	web := shown["Deployment/shop/web"].(*appsv1.Deployment)
	assert.False(t, web.Spec.Paused)
	assert.Contains(t, web.Status.Conditions, appsv1.DeploymentCondition{Type: "Progressing", Status: "False", Reason: "ProgressDeadlineExceeded"})
	for _, name := range []string{"StatefulSet/shop/db", "StatefulSet/shop/cache"} {
		want, got := whole[name].(*appsv1.StatefulSet).Spec.UpdateStrategy, shown[name].(*appsv1.StatefulSet).Spec.UpdateStrategy
		assert.Equal(t, want, got)
	}
	const claim, namespace, node = "PersistentVolumeClaim/shop/data", "Namespace//old", "Node//localhost"
	assert.Equal(t, []string{"kubernetes.io/pvc-protection"}, shown[claim].GetFinalizers())
	assert.WithinDuration(t, whole[claim].GetDeletionTimestamp().Time, shown[claim].GetDeletionTimestamp().Time, 5*time.Second)
	assert.Equal(t, whole[namespace].(*corev1.Namespace).Status, shown[namespace].(*corev1.Namespace).Status)
	assert.WithinDuration(t, whole[namespace].GetDeletionTimestamp().Time, shown[namespace].GetDeletionTimestamp().Time, 10*time.Second)
	assert.Equal(t, "kubelet is posting ready status", shown[node].(*corev1.Node).Status.Conditions[3].Message)
	assert.Equal(t, []corev1.Taint{{Key: "node.kubernetes.io/unschedulable", Effect: "NoSchedule"}}, shown[node].(*corev1.Node).Spec.Taints)
}

func TestTheTablesOfOlderVersions(t *testing.T) {
	for text, want := range map[string]string{
		"NAME  DESIRED  CURRENT  UP-TO-DATE  AVAILABLE  AGE\nweb  3  4  2  1  5d\n":                              "3 2 1 1",
		"NAME  COMPLETIONS  DURATION  AGE\nload  1/1  9s  5d\n":                                                  "1 1 false true false false",
		"NAME  COMPLETIONS  DURATION  AGE\nload  0/1        5d\n":                                                "0 1 false false false false",
		"NAME  SCHEDULE  SUSPEND  ACTIVE  LAST SCHEDULE  AGE\nsync  @hourly  False  0  5m  5d\n":                 "@hourlyfalse true",
		"NAME STATUS VOLUME CAPACITY ACCESS MODES STORAGECLASS AGE\ndata Pending gp2 5d\n":                       "Pending||gp2false",
		"NAME STATUS VOLUME CAPACITY ACCESS MODES STORAGECLASS AGE\ndata Pending disk-1 0 5d\n":                  "Pending|disk-1|false",
		"NAME STATUS VOLUME CAPACITY ACCESS MODES STORAGECLASS AGE\ndata Bound disk-1 1Gi RWO,ROX standard 5d\n": "Bound|disk-1|standardfalse",
	} {
		objects := everything(t, sound(t, text))
		require.Len(t, objects, 1, text)
		assert.Equal(t, want, shownByAll(objects[0]), text)
	}
}

func TestRowsOfOtherKindsAndSentencesAreNotTakenForWorkloads(t *testing.T) {
	for _, text := range []string{
		"NAME  DESIRED  CURRENT  READY  AGE\nreplicationcontroller/web  2  0  0  5m\n",
		"$ kubectl get rc -n rs\nNAME  DESIRED  CURRENT  READY  AGE\napi  1  1  1  5m\nweb  2  0  0  5m\n",
		"$ kubectl get rollouts | grep web\nweb  2  2  2  0  5m\n",
		"NAME  READY  AGE\nissuer  False  5m\n",
		"NAME  WORKERS  AGE\ntraining  0/4  5m\n",
		"NAME  STATUS  AGE\nbackup  Failed  5m\n",
		"step 1/2 5m\n",
		"still Terminating 5m later\n",
		"it is 1/2 Done\n",
		"Warning This may take a while\n",
		`Error from server (Forbidden): pods "a" is forbidden: User "b" cannot get resource "pods"` + "\n",
		"Name:  disk-1\nLabels:  <none>\nStorageClass:  gp2\nStatus:  Terminating (lasts 5m)\nClaim:  shop/data\nEvents:  <none>\n",
	} {
		in := paste(text)
		assert.Empty(t, everything(t, in), text)
		assert.Regexp(t, "nothing to judge|nothing in it", problem(t, in), text)
	}
}

func TestACommandDoesNotHideATableThatItMayHavePrinted(t *testing.T) {
	for _, above := range []string{
		"$ kubectl get -f web.yaml\n", "$ kubectl get $kind\n", "From `kubectl get deploy`:\n", "I ran kubectl get Deployments.\n",
		"$ kubectl get pods\n" + podsHeader,
	} {
		assert.Equal(t, "Deployment default/web", subjects(t, sound(t, above+"NAME  READY  UP-TO-DATE  AVAILABLE  AGE\nweb  0/1  0  0  5m\n")), above)
	}
}

func TestACutRowOfAnyKindIsNamed(t *testing.T) {
	for _, text := range []string{
		"NAME  READY  UP-TO-DATE  AVAILABLE  AGE\na  0/1  0  0  5m\nb  0/1  0\n",
		"NAME  STATUS  AGE\na  Active  5m\nb  Termin",
	} {
		in := paste(text)
		assert.Regexp(t, ":3: this row of the table of .* is cut short", problem(t, in))
		assert.Len(t, everything(t, in), 1)
	}
}

func TestRowsAreLinkedByTheirNames(t *testing.T) {
	in := sound(t, podsHeader+"web-6f9c7d8b5-x2k4p  0/1  Pending  0  5m\ndb-0  0/1  Pending  0  5m\nweb-debug  0/1  Pending  0  5m\n"+
		"api-6f9c7d8b5-x2k4p  0/1  Pending  0  5m\n\nNAME  READY  UP-TO-DATE  AVAILABLE  AGE\nweb  0/1  1  0  9d\n\nNAME  READY  AGE\ndb  0/1  9d\n")
	owners := map[string]string{}
	for _, obj := range everything(t, in) {
		if owner := kube.OwnerOf(obj); owner != nil {
			owners[obj.GetName()] = string(owner.UID)
		}
	}
	assert.Equal(t, map[string]string{
		"web-6f9c7d8b5-x2k4p": "text:ReplicaSet/default/web-6f9c7d8b5",
		"web-6f9c7d8b5":       "text:Deployment/default/web",
		"db-0":                "text:StatefulSet/default/db",
	}, owners)
}
