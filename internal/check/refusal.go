package check

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
)

var notAuthorized = lazy.Regexp(`^pods is forbidden: User ".*" cannot create resource "pods"`)

// refused reports a failed dry run. A denial of the pod is a finding. A denial of this user, or of dry runs, is a note.
func (c *checker) refused(w *workload, err error, meaning messages.Meaning, leftOut []kube.Kind) {
	skipNamespace := func(why string) {
		c.report.note(Place{}, fmt.Sprintf("no pod was dry-run in namespace %q: %s", w.namespace, why))
	}
	status, answered := errors.AsType[*apierrors.StatusError](err)
	// A webhook chooses the status of its denial.
	byAdmission := apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) ||
		strings.Contains(err.Error(), " webhook ") || strings.HasPrefix(err.Error(), "ValidatingAdmissionPolicy ")
	switch {
	case !answered || apierrors.IsUnexpectedServerError(err):
		c.live.failed("create pods", err)
	case isAbsent(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == namespaces.Resource:
		c.live.answers[keyOf(namespaces, "", w.namespace)] = absent
		skipNamespace("it does not exist yet")
	case notAuthorized().MatchString(err.Error()):
		skipNamespace("you may not create pods there, which a dry run needs too")
	case strings.HasSuffix(err.Error(), "does not support dry run"):
		skipNamespace(err.Error())
	case !byAdmission:
		c.live.failed("create pods", err)
	default:
		p := &analyzer.Prediction{
			Cause: meaning.Cause, Summary: meaning.Summary, Fix: meaning.Fix, Certain: meaning.Cause == messages.PodsRefused,
		}
		if messages.IsPlainDenial(err.Error()) {
			p.Cause, p.Certain = messages.PodsRefused, true
		}
		if meaning.Transient && strings.Contains(err.Error(), "exceeded quota") && w.GetKind() != kube.Pods.Name {
			p.Summary += "; the pods that it replaces may be among those in use"
		}
		if why := c.mayBeAdmitted(w, err.Error(), leftOut); why != "" {
			p.Doubt(why)
		}
		p.Cause = causeFor(w.object, p.Cause)
		c.add(w.object, w.spec, p)
	}
}

var (
	podSecurity = lazy.Regexp(`violates PodSecurity "(\w+):([^"]*)"`)
	// byResources matches the refusals of a ResourceQuota and a LimitRange.
	byResources = lazy.Regexp(`forbidden: (\[?(minimum|maximum) \S+ usage per|\S+ max limit to|\w+ quota)`)
	byRequester = lazy.Regexp(`(?i)\b(directly|userInfo|username)\b`)
	// policyGroups are the API groups whose objects change what webhooks and policies admit.
	policyGroups = lazy.Regexp(`^(admissionregistration\.k8s\.io|security\.openshift\.io|(.*\.)?(kyverno\.io|gatekeeper\.sh))$`)
)

// mayBeAdmitted says why the real pod may be admitted although the dry run was not: the input changes the rule,
// or the dry run differed from the real thing in what the rule looks at.
func (c *checker) mayBeAdmitted(w *workload, message string, leftOut []kube.Kind) string {
	has := func(kind string) bool {
		return len(within(w.namespace, c.input.byKind[schema.GroupKind{Kind: kind}])) > 0
	}
	ownNamespace := c.input.find(namespaces, "", w.namespace)
	switch level := podSecurity().FindStringSubmatch(message); {
	case level != nil:
		const label = "pod-security.kubernetes.io/enforce"
		if slices.ContainsFunc(ownNamespace, func(o *object) bool { return o.GetLabels()[label] != level[1] }) {
			return "the Namespace in the input does not have that level"
		}
		if slices.Contains(leftOut, runtimeClasses) {
			return "its RuntimeClass, which may be exempt, does not exist yet"
		}
	case byResources().MatchString(message):
		if has("ResourceQuota") || has("LimitRange") {
			return "a ResourceQuota or LimitRange in the input may change that"
		}
		if slices.Contains(leftOut, priorityClasses) {
			return "it was dry-run without its PriorityClass, which does not exist yet"
		}
	case strings.HasPrefix(message, `Pod "`):
	case len(leftOut) > 0:
		return fmt.Sprintf("it was dry-run without its %s, which does not exist yet", leftOut[0].Name)
	case strings.Contains(message, "security context constraint") && c.input.hasBinding():
		return "a role binding in the input may grant it another"
	case byRequester().MatchString(message):
		return "that may hold for you and not for the controller"
	case slices.ContainsFunc(ownNamespace, isLabelled), c.input.hasGroup(policyGroups()):
		return "a policy or the Namespace's labels in the input may change that"
	}
	return ""
}

func (in *input) hasBinding() bool {
	return slices.ContainsFunc([]string{"RoleBinding", "ClusterRoleBinding"}, func(kind string) bool {
		return len(in.byKind[schema.GroupKind{Group: rbacv1.GroupName, Kind: kind}]) > 0
	})
}

func (in *input) hasGroup(groups *regexp.Regexp) bool {
	for kind := range in.byKind {
		if groups.MatchString(kind.Group) {
			return true
		}
	}
	return false
}

// isLabelled is true of a Namespace that a policy's selector may take out of its reach.
func isLabelled(o *object) bool { return len(o.GetLabels()) > 0 }
