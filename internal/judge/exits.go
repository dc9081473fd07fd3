package judge

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

// mostExits keeps the evidence small enough for an annotation.
const mostExits = 10

// exits lists how containers ended in the pods that a remedy may remove, once for each distinct way.
func exits(s *facts.Subject, d *causes.Diagnosis) []finding.Exit {
	pods := slices.Clone(d.Spent)
	if s.Pod != nil {
		pods = []*corev1.Pod{s.Pod}
	}
	slices.Reverse(pods)
	for _, member := range s.Crew[:min(len(s.Crew), mostExits)] {
		pods = append(pods, member.Pod)
	}
	var list []finding.Exit
	for _, pod := range pods[:min(len(pods), 100*mostExits)] {
		for i, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			c := facts.Container{Status: status}
			ended := c.LastExit()
			if ended == nil || ended.ExitCode < 0 || ended.ExitCode == 0 && i < len(pod.Status.InitContainerStatuses) {
				continue
			}
			exit := finding.Exit{Pod: pod.Name, Container: status.Name, Code: ended.ExitCode, Reason: ended.Reason, Message: text.Cut(ended.Message, longestMessage)}
			if !slices.ContainsFunc(list, func(seen finding.Exit) bool { seen.Pod = exit.Pod; return seen == exit }) {
				list = append(list, exit)
			}
			if len(list) == mostExits {
				return list
			}
		}
	}
	return list
}
