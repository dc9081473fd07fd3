package manifests

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

// permission is one verb on one resource.
type permission struct{ verb, group, resource string }

func permissions(role rbacv1.ClusterRole) (granted []permission) {
	for _, rule := range role.Rules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					granted = append(granted, permission{verb, group, resource})
				}
			}
		}
	}
	return granted
}

func (p permission) reads() bool { return slices.Contains([]string{"get", "list", "watch"}, p.verb) }

func TestNoRoleReachesSecrets(t *testing.T) {
	for _, role := range all[rbacv1.ClusterRole](t, render(t, shipped("base")), "ClusterRole") {
		for _, p := range permissions(role) {
			assert.NotContains(t, []string{"secrets", "configmaps", "pods/exec", "nodes/proxy"}, p.resource, role.Name)
			assert.NotContains(t, p.verb+p.group+p.resource, "*", role.Name)
			if role.Name == "unstick-observe" && !p.reads() && p.group != "unstick.dev" {
				assert.Equal(t, permission{"create", "", "events"}, p)
			}
		}
	}
}

func TestEveryGrantedWritePassesAnAdmissionPolicy(t *testing.T) {
	rendered := render(t, shipped("base"))
	verbs := map[admissionv1.OperationType]string{admissionv1.Create: "create", admissionv1.Update: "patch", admissionv1.Delete: "delete"}
	var guarded, granted []permission
	for _, policy := range all[admissionv1.ValidatingAdmissionPolicy](t, rendered, "ValidatingAdmissionPolicy") {
		for _, rule := range policy.Spec.MatchConstraints.ResourceRules {
			for _, resource := range rule.Resources {
				for _, operation := range rule.Operations {
					verb := verbs[operation]
					if (resource == "episodes" || resource == "leases") && operation == admissionv1.Update {
						verb = "update" // These are replaced whole.
					}
					guarded = append(guarded, permission{verb, rule.APIGroups[0], resource})
				}
			}
		}
	}
	for _, role := range all[rbacv1.ClusterRole](t, rendered, "ClusterRole") {
		// RBAC alone limits the budget's Lease, by name.
		role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
			return slices.Equal(rule.Resources, []string{"leases"}) && slices.Equal(rule.ResourceNames, []string{"unstick-budget"})
		})
		granted = append(granted, slices.DeleteFunc(permissions(role), permission.reads)...)
	}
	assert.ElementsMatch(t, granted, guarded)
}

func TestOverlaysBindWhatTheySayAndNoMore(t *testing.T) {
	const (
		unstick = " to unstick/unstick"
		lease   = "lease everywhere" + unstick
	)
	for name, test := range map[string]struct {
		dir  string
		want []string
	}{
		"an installation": {shipped("knative"), []string{"cluster everywhere" + unstick, lease}},
		"an enrolment": {
			userOverlay(t, "team", "enrol/streaming", "logs"),
			[]string{"observe in team" + unstick, "enforce in team" + unstick, "logs in team" + unstick, "source in team to team/unstick-source"},
		},
		"observe-only": {userOverlay(t, "team", "enrol/access", "observe-only"), []string{"observe in team" + unstick}},
		"cluster-wide": {
			shipped("cluster-wide"),
			[]string{"cluster everywhere" + unstick, lease, "observe everywhere" + unstick, "enforce everywhere" + unstick, "source everywhere to unstick/unstick-source"},
		},
		"cluster-wide with components": {
			userOverlay(t, "", "cluster-wide-sweep-only", "observe-only", "foundationdb", "everywhere"),
			[]string{"cluster everywhere" + unstick, lease, "observe everywhere" + unstick, "foundationdb everywhere" + unstick},
		},
	} {
		rendered := render(t, test.dir)
		var got []string
		for _, kind := range []string{"RoleBinding", "ClusterRoleBinding"} {
			for _, binding := range all[rbacv1.RoleBinding](t, rendered, kind) {
				scope := " everywhere"
				if kind == "RoleBinding" {
					scope = " in " + binding.Namespace
				}
				if binding.RoleRef.Name == "cluster-episodes" || binding.RoleRef.Name == "unstick" {
					assert.Equal(t, " in unstick", scope, name)
					continue
				}
				for _, subject := range binding.Subjects {
					got = append(got, strings.TrimPrefix(binding.RoleRef.Name, "unstick-")+scope+" to "+subject.Namespace+"/"+subject.Name)
				}
			}
		}
		assert.ElementsMatch(t, test.want, got, name)
	}
}
