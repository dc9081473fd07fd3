package airflowtasks

import "github.com/unstick/unstick/internal/kube"

// Needs declares the annotations that tie a worker pod to its task instance.
func (Analyzer) Needs() []kube.Need {
	return []kube.Need{{
		Kind: kube.Pods, Verbs: []string{"get", "list"},
		Annotations: []string{"dag_id", "task_id", "run_id", "try_number", "map_index"},
	}}
}
