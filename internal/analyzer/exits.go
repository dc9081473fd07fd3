package analyzer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

// mostExits keeps the evidence small enough for an annotation.
const mostExits = 10

// exits lists how containers ended in the pods that a remedy may remove, once for each distinct way.
func exits(s *facts.Subject, d *Diagnosis) []finding.Exit {
	pods := slices.Clone(d.FinishedPods)
	if s.Pod != nil {
		pods = []*corev1.Pod{s.Pod}
	}
	slices.Reverse(pods)
	pods = append(pods, s.Siblings.All[:min(len(s.Siblings.All), mostExits)]...)
	var list []finding.Exit
	seen := map[finding.Exit]bool{}
	for _, pod := range pods[:min(len(pods), 100*mostExits)] {
		for i, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			c := facts.Container{Status: status}
			ended := c.LastExit()
			if ended == nil || ended.ExitCode < 0 || ended.ExitCode == 0 && i < len(pod.Status.InitContainerStatuses) {
				continue
			}
			exit := finding.Exit{Container: status.Name, Code: ended.ExitCode, Reason: ended.Reason, Message: text.Cut(ended.Message, longestMessage)}
			if !seen[exit] {
				seen[exit] = true
				exit.Pod = pod.Name
				list = append(list, exit)
			}
			if len(list) == mostExits {
				return list
			}
		}
	}
	return list
}
