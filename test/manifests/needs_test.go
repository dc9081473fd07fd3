package manifests

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
)

func neededPermissions(need kube.Need) (needed []permission) {
	verbs := slices.Clone(need.Verbs)
	if need.WakeOn&kube.OnChange != 0 && !need.Optional {
		verbs = append(verbs, "list", "watch")
	}
	for _, verb := range verbs {
		needed = append(needed, permission{verb, need.Kind.Group, need.Kind.Resource})
	}
	return needed
}

func TestRolesGrantWhatTheAnalyzersNeed(t *testing.T) {
	byRole := map[string][]permission{}
	var anyRole []permission
	for _, role := range all[rbacv1.ClusterRole](t, render(t, shipped("base")), "ClusterRole") {
		byRole[role.Name] = permissions(role)
		anyRole = append(anyRole, permissions(role)...)
	}
	for _, need := range registry.Needs() {
		// A RoleBinding, which is how a namespace is enrolled, grants nothing outside namespaces.
		role := "unstick-observe"
		if !registry.Kinds().Namespaced(need.Kind) {
			role = "unstick-cluster"
		}
		for _, p := range neededPermissions(need) {
			if need.Optional {
				assert.True(t, slices.Contains(anyRole, p), "grant %v in config/base/optional-roles.yaml", p)
			} else {
				assert.True(t, slices.Contains(byRole[role], p), "grant %v to %s in config/base/roles.yaml", p, role)
			}
		}
	}
}

func TestRolesGrantNoReadThatNothingNeeds(t *testing.T) {
	// These are for the mode, the budget and explain, which are no analyzers.
	needed := []permission{
		{"get", "", "namespaces"}, {"list", "", "namespaces"}, {"get", kube.Leases.Group, "leases"}, {"get", "", "pods/log"},
	}
	for _, verb := range []string{"get", "list", "watch"} {
		needed = append(needed, permission{verb, kube.Episodes.Group, kube.Episodes.Resource})
	}
	for _, need := range registry.Needs() {
		needed = append(needed, neededPermissions(need)...)
	}
	for _, role := range all[rbacv1.ClusterRole](t, render(t, shipped("base")), "ClusterRole") {
		for _, p := range permissions(role) {
			assert.True(t, !p.reads() || slices.Contains(needed, p), "%s grants %v, which no Need declares", role.Name, p)
		}
	}
}
