package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

var volumeSourceMissing = analyzer.CauseSpec{
	Name: messages.VolumeSourceMissing, Grace: 5 * time.Minute, Action: policy.Remedy, Config: true,
	Remedies: failJobOrPod,
}

var volumeRefused = analyzer.CauseSpec{
	Name: messages.VolumeRefused, Grace: 5 * time.Minute, Action: policy.Remedy, Config: true,
	Remedies: failJobOrPod,
}

var volumeFailing = analyzer.CauseSpec{
	Name: messages.VolumeFailing, Grace: 15 * time.Minute, Action: policy.Explain,
	Remedies: failJobOrPod,
}

// mountRetry is a little over the kubelet's longest pause between two tries of one volume.
const mountRetry = 130 * time.Second

func mountFailure(cause finding.Cause) detectFunc {
	return func(s *facts.Subject) *analyzer.Diagnosis {
		if !beforeSandbox(s) || len(s.EventsWith(sandboxFailed)) > 0 {
			return nil
		}
		all := classify(s, messages.Mount, nil, s.EventsWith("FailedMount", "FailedAttachVolume", "FailedMapVolume")...)
		attached := s.LastSeen("SuccessfulAttachVolume")
		all = slices.DeleteFunc(all, func(event classifiedEvent) bool {
			return event.Reason == "FailedAttachVolume" && event.Last.Before(attached) || !specAgrees(s.Pod, &event)
		})
		newest := latestSpecific(all)
		if newest == nil {
			return nil
		}
		// Several volumes may fail. One that the kubelet has stopped naming has been mounted.
		for _, event := range slices.Backward(all) {
			ofVolume := slices.DeleteFunc(slices.Clone(all), func(other classifiedEvent) bool { return other.Volume != event.Volume })
			current := latestSpecific(ofVolume)
			stillFailing := newest.Last.Sub(current.Last) <= mountRetry
			if current.Cause == cause && stillFailing && current.Generic == newest.Generic {
				return mountDiagnosis(s, current, ofVolume)
			}
		}
		return nil
	}
}

func mountDiagnosis(s *facts.Subject, event *classifiedEvent, history []classifiedEvent) *analyzer.Diagnosis {
	d := event.diagnosis(facts.Latest(event.onset(history), s.Pod.CreationTimestamp.Time))
	d.LastAttempt = lastMount(&event.Event)
	if source := sourceOf(&s.Pod.Spec, event.Volume); event.Cause == messages.VolumeSourceMissing && d.Dependency == "" && source != "" {
		// The kubelet names a missing key, but not what it is missing from.
		d.Dependency = source
		kind, _, _ := strings.Cut(source, " ")
		d.Summary = strings.Replace(d.Summary, "its "+kind, source, 1)
	}
	if event.Cause == messages.ClaimMissing {
		d.Absent = event.Missing
	}
	if claim := repeatedClaim(s.Pod); event.Generic && claim != "" {
		// The kubelet goes by the PersistentVolume, so it mounts one of the two and waits for the other.
		d.Summary += fmt.Sprintf("; two of the pod's volumes name PersistentVolumeClaim %q", claim)
		d.Fix = "list the claim as one volume, and mount that volume twice"
	}
	d.Field = analyzer.SpecField{Part: analyzer.VolumeField, Name: event.Volume}
	return d
}

func repeatedClaim(pod *corev1.Pod) string {
	seen := map[string]bool{}
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim == nil {
			continue
		}
		name := v.PersistentVolumeClaim.ClaimName
		if seen[name] {
			return name
		}
		seen[name] = true
	}
	return ""
}

// sourceOf names the Secret or ConfigMap behind a volume, if it has one.
func sourceOf(spec *corev1.PodSpec, volume string) string {
	for _, v := range spec.Volumes {
		switch {
		case v.Name != volume:
		case v.Secret != nil:
			return fmt.Sprintf("Secret %q", v.Secret.SecretName)
		case v.ConfigMap != nil:
			return fmt.Sprintf("ConfigMap %q", v.ConfigMap.Name)
		}
	}
	return ""
}

// beforeSandbox reports whether the kubelet has the pod and has never come as far as its images.
// A warning about a mount or a sandbox outlives its cause by an hour, and a running pod
// gets FailedMount too when its Secret is deleted.
func beforeSandbox(s *facts.Subject) bool {
	return s.OnNode() && !s.Started() &&
		facts.Condition(s.Pod, corev1.PodReadyToStartContainers).Status != corev1.ConditionTrue &&
		s.Find(func(c *facts.Container) bool { return !facts.OrdinaryWait(c.Waiting()) }) == nil &&
		len(s.EventsWith("Pulling", "Pulled", "Created", "Started")) == 0
}

// specAgrees reports whether the pod needs the Secret or ConfigMap that a message says it
// lacks. Anyone who may create Events can write such a message.
func specAgrees(pod *corev1.Pod, event *classifiedEvent) bool {
	if event.Cause != messages.VolumeSourceMissing || event.Volume == "" || len(pod.Spec.Volumes) == 0 && pod.Spec.RestartPolicy == "" {
		return true
	}
	i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == event.Volume })
	if i < 0 {
		// A claim's volume goes by the name of its PersistentVolume, whose driver may need a Secret.
		return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil })
	}
	switch v := pod.Spec.Volumes[i]; {
	case v.Secret != nil:
		return !ptr.Deref(v.Secret.Optional, false) && cmp.Or(event.Missing.Name, v.Secret.SecretName) == v.Secret.SecretName
	case v.ConfigMap != nil:
		return !ptr.Deref(v.ConfigMap.Optional, false) && cmp.Or(event.Missing.Name, v.ConfigMap.Name) == v.ConfigMap.Name
	default:
		return v.EmptyDir == nil && v.HostPath == nil
	}
}
