package kubetest

import (
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/unstick/unstick/internal/kube"
)

// Kinds that are not built in: one in a namespace, one in none, and a custom one in none.
var (
	Budgets = kube.Kind{Group: "policy", Version: "v1", Name: "PodDisruptionBudget", Resource: "poddisruptionbudgets"}
	Drivers = kube.Kind{Group: "storage.k8s.io", Version: "v1", Name: "CSIDriver", Resource: "csidrivers"}
	Widgets = kube.Kind{Group: "example.com", Version: "v1", Name: "Widget", Resource: "widgets"}
)

// NewKindNeeds returns the needs of an analyzer that brings these kinds along.
func NewKindNeeds() []kube.Need {
	verbs := []string{"get", "list", "watch"}
	return []kube.Need{
		{
			Kind: Budgets, Verbs: verbs, WakeOn: kube.OnWarning, Fields: []string{"status.disruptionsAllowed"},
			Info: kube.KindInfo{Object: &policyv1.PodDisruptionBudget{}, List: &policyv1.PodDisruptionBudgetList{}, ShortName: "pdb"},
		},
		{
			Kind: Drivers, Verbs: verbs, WakeOn: kube.OnWarning | kube.OnChange, Fields: []string{"spec.attachRequired"},
			Info: kube.KindInfo{Object: &storagev1.CSIDriver{}, List: &storagev1.CSIDriverList{}, ClusterScoped: true},
		},
		{
			Kind: Widgets, Verbs: verbs, WakeOn: kube.OnChange, Optional: true, Fields: []string{"spec.template", "status.ready"},
			Info: kube.KindInfo{Custom: true, ClusterScoped: true},
		},
	}
}
