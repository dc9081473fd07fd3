//go:build e2e

package lab

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Kubelet plays a node's kubelet, for more pods than a real one could hold.
type Kubelet struct {
	// Node takes only the pods that name it.
	Node    string
	objects Objects
}

// StartKubelet makes a node, and keeps it Ready until the test ends.
func (c *Cluster) StartKubelet() *Kubelet {
	c.t.Helper()
	k := &Kubelet{Node: "node-" + strings.ToLower(rand.Text()[:5]), objects: c.Objects("kubelet")}
	node := &corev1.Node{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: k.Node}, Spec: corev1.NodeSpec{Unschedulable: true},
	}
	require.NoError(c.t, k.objects.Create(context.Background(), node))
	var beating sync.WaitGroup
	beating.Go(func() {
		wait.UntilWithContext(c.t.Context(), func(context.Context) {
			node.ResourceVersion = ""
			node.Status.Conditions = []corev1.NodeCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()},
			}
			assert.NoError(c.t, k.objects.UpdateStatus(context.Background(), node))
		}, 10*time.Second)
	})
	c.t.Cleanup(func() {
		beating.Wait()
		assert.NoError(c.t, k.objects.Delete(context.Background(), node))
	})
	return k
}

// FailPull writes what a kubelet writes when an attempt, counted from 1, does not find the image of a pod's
// only container. It returns the warning.
func (k *Kubelet) FailPull(ctx context.Context, pod *corev1.Pod, attempt int32) (*corev1.Event, error) {
	container := pod.Spec.Containers[0]
	answer := fmt.Sprintf("rpc error: code = NotFound desc = failed to pull and unpack image %[1]q: "+
		"failed to resolve reference %[1]q: %[1]s: not found", container.Image)
	pulling := k.event(pod, corev1.EventTypeNormal, "Pulling", fmt.Sprintf("Pulling image %q", container.Image))
	warning := k.event(pod, corev1.EventTypeWarning, "Failed", fmt.Sprintf("Failed to pull image %q: %s", container.Image, answer))
	if attempt > 1 {
		if err := k.repeat(ctx, pulling, attempt); err != nil {
			return nil, err
		}
		return warning, k.repeat(ctx, warning, attempt)
	}

	now := metav1.Now()
	pod.ResourceVersion, pod.Status.StartTime = "", &now
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: now},
		{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: now},
		{Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionTrue, LastTransitionTime: now},
		{Type: corev1.PodReady, Status: corev1.ConditionFalse, Reason: "ContainersNotReady", LastTransitionTime: now},
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: container.Name, Image: container.Image,
		State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: answer}},
	}}
	if err := k.objects.UpdateStatus(ctx, pod); err != nil {
		return nil, err
	}
	if err := k.objects.Create(ctx, pulling); err != nil {
		return nil, err
	}
	return warning, k.objects.Create(ctx, warning)
}

func (k *Kubelet) event(pod *corev1.Pod, eventType, reason, message string) *corev1.Event {
	return &corev1.Event{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name + "." + strings.ToLower(reason)},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID,
			FieldPath: "spec.containers{" + pod.Spec.Containers[0].Name + "}",
		},
		Type: eventType, Reason: reason, Message: message, Source: corev1.EventSource{Component: "kubelet", Host: k.Node},
		FirstTimestamp: metav1.Now(), LastTimestamp: metav1.Now(), Count: 1,
	}
}

func (k *Kubelet) repeat(ctx context.Context, event *corev1.Event, count int32) error {
	patch := fmt.Appendf(nil, `{"count":%d,"lastTimestamp":%q}`, count, time.Now().UTC().Format(time.RFC3339))
	return convert(event, func(*unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return k.objects.holding(event).Patch(ctx, event.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	})
}
