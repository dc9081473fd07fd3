package causes

import (
	"cmp"
	"fmt"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

// SidecarOutlives is the cause of a pod whose work has ended, and whose sidecar has not.
const SidecarOutlives finding.Cause = "sidecar-outlives"

var sidecarOutlives = analyzer.CauseSpec{
	Name: SidecarOutlives, Grace: 2 * time.Minute, UploadGrace: 30 * time.Minute, Action: policy.Remedy,
	Remedies: []finding.Action{finding.CompleteJob, finding.FailPod},
}

func detectSidecarOutlives(s *facts.Subject) *analyzer.Diagnosis {
	work := cmp.Or(s.Main(), s.Find((*facts.Container).IsWork))
	if s.OwnerProfile.Supervised || work == nil {
		return nil
	}
	var (
		d        = &analyzer.Diagnosis{Class: analyzer.WorkDone}
		sidecars []string
	)
	for i := range s.Containers {
		switch c := &s.Containers[i]; {
		case c.IsInitContainer():
		case c.IsWork() || c.OwnerManaged:
			if !s.Ended(c) {
				return nil
			}
			d.Since = facts.Latest(d.Since, s.StatusTime(c.LastExit().FinishedAt))
			if !c.Succeeded() {
				d.Class, work = analyzer.WorkFailed, c
			}
		case !s.Ended(c):
			if c.Role == policy.Uploader {
				d.MinGrace = time.Duration(*s.Settings(SidecarOutlives).UploadGrace)
			}
			// The kubelet stops a native sidecar itself, once the others have ended.
			if !c.Native {
				sidecars = append(sidecars, c.Name)
			}
		}
	}
	if len(sidecars) == 0 || d.Since.IsZero() {
		return nil
	}
	d.Container, d.Message = work.Name, work.LastExit().Message
	d.Summary = fmt.Sprintf("%s %s, but sidecar %s keeps the pod running", named(work), Ending(work.LastExit()), quoted(sidecars))
	if failed := s.Find(func(c *facts.Container) bool { return c.IsSidecar() && c.Failed() }); failed != nil {
		d.Summary += fmt.Sprintf("; sidecar %q failed: it %s", failed.Name, Ending(failed.LastExit()))
		d.Commands = []string{logsCommand(s, failed)}
	}
	d.Fix = makeNative(sidecars)
	if d.Class == analyzer.WorkFailed {
		d.Commands = append([]string{logsCommand(s, work)}, d.Commands...)
	}
	return d
}

func makeNative(sidecars []string) string {
	return fmt.Sprintf("make %s a native sidecar: an init container with restartPolicy: Always", quoted(sidecars))
}
