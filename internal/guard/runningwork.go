package guard

import (
	"context"
	"slices"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
)

// runningWork protects a pod whose main work runs or has succeeded, while something beside it is stuck.
func runningWork(_ context.Context, r *request) *finding.Remedy {
	s, d := r.Subject, r.Diagnosis
	if s.Pod == nil || !slices.Contains([]analyzer.FailureClass{analyzer.Blocked, analyzer.Crashing, analyzer.Outdated}, d.Class) {
		return nil
	}
	// With a known sidecar stuck, any work counts. With work stuck, the other may be an unknown sidecar.
	stuck := s.Find(func(c *facts.Container) bool { return c.Name == d.Container })
	workIsStuck := stuck != nil && stuck.IsWork()
	busy := s.Find(func(c *facts.Container) bool {
		if c.IsInitContainer() {
			return c != stuck && c.Running()
		}
		matters := c.IsWork() && (c == s.Main() || !workIsStuck)
		return matters && c != stuck && (c.Running() || c.Succeeded())
	})
	switch {
	case busy == nil:
		return nil
	case busy.Running():
		return r.explain("the work in container %q is running", busy.Name)
	default:
		return r.explain("the work in container %q has succeeded", busy.Name)
	}
}
