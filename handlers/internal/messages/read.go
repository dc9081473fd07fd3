package messages

import (
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

// Read tells what a message means. It always answers.
func Read(stage Stage, message string, _ Context, _ []policy.Message) Meaning {
	causes := map[Stage]finding.Cause{Mount: VolumeFailing, Pull: ImagePullFailing, Create: NotStarting,
		Sandbox: SandboxFailing, Schedule: Unschedulable, Admit: PodsDelayed}
	return Meaning{Cause: causes[stage], Summary: text.Cut(text.Line(message), 200)}
}
