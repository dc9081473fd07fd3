package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/kube"
)

// dryRun reports why admission would deny a workload's pod. It returns the pod as admitted,
// or else as it was given.
func (c *checker) dryRun(ctx context.Context, w *workload, pod *corev1.Pod) (_ *corev1.Pod, admitted bool) {
	skip := func(why string) { c.report.note(w.place(nil), w.String()+" was not dry-run: "+why) }
	switch {
	case c.live.broken:
		return pod, false
	case w.awaitsImage():
		skip("its image is yet to be filled in")
		return pod, false
	case len(rest.IsValidPathSegmentName(w.namespace)) > 0:
		skip("its namespace is no valid name")
		return pod, false
	}

	trial := pod.DeepCopy()
	var leftOut []kube.Kind
	for {
		needs := admissionNeeds(trial)
		result, err := c.live.cluster.dryRun(ctx, trial)
		if err == nil {
			// Admission has found them, which also helps a user who may not read them.
			for _, need := range needs {
				c.live.answers[need] = present
			}
			c.noteInjected(w, result)
			return result, true
		}
		meaning := messages.Read(messages.Admit, err.Error(), messages.Context{Namespace: w.namespace}, c.policy.Messages)
		missing := slices.IndexFunc(needs, func(need objectKey) bool {
			return meaning.Dependency == reference{kind: need.kind, name: need.name}.String()
		})
		if missing < 0 {
			c.refused(w, err, meaning, leftOut)
			return pod, false
		}
		// Admission stops at the first missing object, which the input may bring. checkReferences reports it if not.
		c.live.answers[needs[missing]] = absent
		leftOut = append(leftOut, needs[missing].kind)
		leaveOut(&trial.Spec, needs[missing].kind)
	}
}

// admissionNeeds returns the objects without which the API server admits no such pod.
func admissionNeeds(pod *corev1.Pod) []objectKey {
	spec := &pod.Spec
	return slices.DeleteFunc([]objectKey{
		keyOf(kube.ServiceAccounts, pod.Namespace, cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount)),
		keyOf(priorityClasses, "", spec.PriorityClassName),
		keyOf(runtimeClasses, "", ptr.Deref(spec.RuntimeClassName, "")),
	}, func(need objectKey) bool { return need.name == "" || slices.Contains(builtIn[need.kind], need.name) })
}

// leaveOut takes from a pod its ServiceAccount or one of its classes.
func leaveOut(spec *corev1.PodSpec, kind kube.Kind) {
	switch kind {
	case kube.ServiceAccounts:
		spec.ServiceAccountName, spec.DeprecatedServiceAccount = "", ""
	case priorityClasses:
		spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = "", nil, nil
	case runtimeClasses:
		spec.RuntimeClassName, spec.Overhead = nil, nil
	}
}

func (c *checker) noteInjected(w *workload, admitted *corev1.Pod) {
	var added []string
	written := containersOf(&w.template.Spec)
	for _, container := range containersOf(&admitted.Spec) {
		if !slices.ContainsFunc(written, func(own corev1.Container) bool { return own.Name == container.Name }) {
			added = append(added, fmt.Sprintf("%q", container.Name))
		}
	}
	if len(added) > 0 {
		c.report.note(w.place(nil), fmt.Sprintf("the cluster injects %s into the pods of %s", strings.Join(added, ", "), w))
	}
}
