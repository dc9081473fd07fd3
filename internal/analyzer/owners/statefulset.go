package owners

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

var statefulSet = Handler{
	Name: "StatefulSet", RecognisedBy: "owner `StatefulSet`", Remedy: "`delete-pod` for `rollout-blocked`; `patch-template` on opt-in",
	Runs:   func(s *facts.Subject) bool { return s.OwnedBy(kube.StatefulSets) },
	Choose: chooseForStatefulSet,
}

func chooseForStatefulSet(s *facts.Subject, d *analyzer.Diagnosis) analyzer.Plan {
	if d.Class != analyzer.Outdated {
		return recreatedUnchanged(s, d)
	}
	if inner := d.Inner; inner != nil && inner.Field.Part == analyzer.ImageField && !inner.NodeLocal {
		if equality.Semantic.DeepEqual(inner.Field.Of(&s.Pod.Spec), inner.Field.Of(&s.StatefulSet.Spec.Template.Spec)) {
			return analyzer.NoRemedy("the new template has the same image, so the pod's successor would be stuck too")
		}
	}
	plan := analyzer.NewPlan(finding.DeletePod, s.Pod)
	plan.Delete = []kube.Object{s.Pod}
	return plan
}
