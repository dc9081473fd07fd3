package owners

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// patchTemplate plans the reordering that cures a cause, if the policy has opted in.
func patchTemplate(s *facts.Subject, d *analyzer.Diagnosis) (analyzer.Plan, bool) {
	holder, template := templateOwner(s)
	if d.Reorder == nil || holder == nil || !ptr.Deref(s.Settings(d.Cause.Name).PatchTemplate, false) {
		return analyzer.Plan{}, false
	}
	var order []string
	for _, c := range template.InitContainers {
		order = append(order, c.Name)
	}
	sidecar, waiter := slices.Index(order, d.Reorder.Sidecar), slices.Index(order, d.Reorder.Before)
	switch {
	case sidecar < 0 || waiter < 0:
		return analyzer.NoRemedy("the two containers are not both in the template, so something injects them"), true
	case sidecar < waiter:
		return analyzer.NoRemedy("the template is already in the right order"), true
	case ptr.Deref(template.InitContainers[sidecar].RestartPolicy, "") != corev1.ContainerRestartPolicyAlways:
		return analyzer.NoRemedy("%q is no longer a native sidecar in the template", d.Reorder.Sidecar), true
	}
	plan := analyzer.NewPlan(finding.PatchTemplate, holder)
	plan.Order = slices.Insert(slices.Delete(order, sidecar, sidecar+1), waiter, d.Reorder.Sidecar)
	return plan, true
}

// templateOwner returns the owner from whose template the pod's successors will come.
func templateOwner(s *facts.Subject) (kube.Object, *corev1.PodSpec) {
	switch {
	case s.CronJob != nil:
		return s.CronJob, &s.CronJob.Spec.JobTemplate.Spec.Template.Spec
	case s.Deployment != nil:
		return s.Deployment, &s.Deployment.Spec.Template.Spec
	case s.StatefulSet != nil:
		return s.StatefulSet, &s.StatefulSet.Spec.Template.Spec
	default:
		return nil, nil
	}
}

// superseded reports whether the field that a cause names has changed in the template of a Forbid
// CronJob since this Job was made from it: the cure is waiting behind the Job that it blocks.
func superseded(s *facts.Subject, d *analyzer.Diagnosis) bool {
	if d.Field.Part == analyzer.NoField || d.Transient || s.FromText != "" || !s.BlocksSchedule() {
		return false
	}
	if s.Settings(d.Cause.Name).ExplainIsSet || facts.Succeeded(s.Job) > 0 {
		return false
	}
	edited := facts.ChangedAt(s.CronJob, "")
	if s.CronJob.Generation <= 1 || !edited.IsZero() && edited.Before(s.Job.CreationTimestamp.Time) {
		return false
	}
	// Kueue and webhooks add to a Job what its template lacks, so only a value that the template has can be a change.
	template, run := d.Field.Of(&s.CronJob.Spec.JobTemplate.Spec.Template.Spec), d.Field.Of(&s.Job.Spec.Template.Spec)
	added := func(toleration corev1.Toleration) bool {
		return !slices.ContainsFunc(run.Tolerations, func(had corev1.Toleration) bool { return had.MatchToleration(&toleration) })
	}
	tolerates := slices.ContainsFunc(template.Tolerations, added)
	template.Tolerations = nil
	return tolerates || !equality.Semantic.DeepDerivative(template, run)
}

// recreatedUnchanged is the remedy under a controller that answers a lost pod with the same pod.
func recreatedUnchanged(s *facts.Subject, d *analyzer.Diagnosis) analyzer.Plan {
	if plan, ok := patchTemplate(s, d); ok {
		return plan
	}
	if d.Reorder != nil && !s.OwnedBy(kube.DaemonSets) {
		return analyzer.NoRemedy("only a change to the template helps; the policy key causes.%s.patchTemplate lets unstick make it", d.Cause.Name)
	}
	return analyzer.NoRemedy("its %s would only replace the pod with an identical one", s.Top().Kind)
}
