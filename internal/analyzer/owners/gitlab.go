package owners

import (
	"cmp"

	"github.com/unstick/unstick/internal/analyzer/facts"
)

var gitLab = Handler{
	Name:              "GitLab runner",
	RecognisedBy:      "label `job.runner.gitlab.com/pod` or annotation `job.runner.gitlab.com/id`, and no owner",
	Remedy:            "`fail-pod`",
	RetainsFailedPods: true,
	OwnerProfile:      facts.OwnerProfile{Main: "build", Helpers: []string{"helper"}, Supervised: true},
	Runs: func(s *facts.Subject) bool {
		return len(s.Owners) == 0 && cmp.Or(label(s, "job.runner.gitlab.com/pod"), s.Annotation("job.runner.gitlab.com/id")) != ""
	},
	Choose: failPod,
}
