package check

import "testing"

func TestABudgetThatNeverAllowsAnEviction(t *testing.T) {
	const never = "warning drain-blocked"
	budget := func(spec string) string {
		return doc("policy/v1", "PodDisruptionBudget", "b, namespace: shop", "spec: {selector: {matchLabels: {app: web}}, "+spec+"}")
	}
	web := func(replicas string) string { return controller("Deployment", "web", "replicas: "+replicas, app("")) }
	hpa := func(target, most string) string {
		return doc("autoscaling/v2", "HorizontalPodAutoscaler", "h",
			"spec: {scaleTargetRef: {kind: Deployment, name: "+target+"}, maxReplicas: "+most+"}")
	}
	one := budget("minAvailable: 1")
	rows{
		"none unavailable":     {budget("maxUnavailable: 0"), never},
		"0%":                   {budget("maxUnavailable: 0%") + web("3"), never},
		"1% is rounded up":     {budget("maxUnavailable: 1%") + web("1"), ""},
		"100% available":       {budget("minAvailable: 100%") + web("1") + hpa("web", "9"), never},
		"all of them":          {one + web("null"), never},
		"one to spare":         {one + web("2"), ""},
		"67% of three":         {budget("minAvailable: 67%") + web("3"), never},
		"66% of three":         {budget("minAvailable: 66%") + web("3"), ""},
		"two workloads":        {one + web("1") + controller("StatefulSet", "db", "", app("")), ""},
		"an autoscaler":        {one + web("1") + hpa("web", "2"), ""},
		"that cannot add one":  {one + web("5") + hpa("web", "1"), never},
		"another's autoscaler": {one + web("1") + hpa("other", "2"), never},
		"KEDA":                 {one + web("1") + doc("keda.sh/v1alpha1", "ScaledObject", "s", "spec: {scaleTargetRef: {name: web}}"), ""},
		"pods from elsewhere":  {one, ""},
		"another namespace":    {one + controller("Deployment", "web, namespace: other", "", app("")), ""},
		"scaled to zero":       {budget("maxUnavailable: 0") + web("0"), ""},
		"a DaemonSet":          {budget("maxUnavailable: 0") + controller("DaemonSet", "web", "", app("")), ""},
		"no selector":          {doc("policy/v1", "PodDisruptionBudget", "b", "spec: {maxUnavailable: 0}"), ""},
	}.run(t)
}

func TestPodsThatEndDoNotLoosenABudget(t *testing.T) {
	budget := doc("policy/v1", "PodDisruptionBudget", "web", "spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}")
	hook := doc("batch/v1", "Job", "hook", "spec: {template: {metadata: {labels: {app: web}}, spec: {"+app("")+"}}}")
	test := doc("v1", "Pod", "test, labels: {app: web}", "spec: {restartPolicy: Never, "+app("")+"}")
	rows{
		"a hook":       {budget + deployment(app("")) + hook, "warning drain-blocked"},
		"a test":       {budget + deployment(app("")) + test, "warning drain-blocked"},
		"two replicas": {budget + controller("Deployment", "web", "replicas: 2", app("")) + hook, ""},
	}.run(t)
}
