package owners

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

// Every version of the executor notices a Failed worker. From provider 10.2 on, one that is
// deleted while Pending leaves its task queued.
var airflowWorker = Handler{
	Name: "Airflow worker", RecognisedBy: "label `airflow-worker`, and no owner", Remedy: "`fail-pod`, and `delete-pod` 10m later",
	RetainsFailedPods: true,
	OwnerProfile:      facts.OwnerProfile{Main: "base", Worker: true},
	Workload:          func(*corev1.Pod) string { return AirflowWorkload },
	Runs:              func(s *facts.Subject) bool { return IsAirflowWorker(s.Object) },
	Choose:            failPod,
}

const (
	// AirflowWorkerLabel is what the executor finds its pods by.
	AirflowWorkerLabel = "airflow-worker"
	// AirflowWorkload is the one workload that all workers of a namespace count as.
	AirflowWorkload = "airflow/workers"
)

// AirflowWorkers selects the pods that have AirflowWorkerLabel.
var AirflowWorkers, _ = labels.Parse(AirflowWorkerLabel)

// IsAirflowWorker reports whether a pod was made by Airflow's Kubernetes executor.
func IsAirflowWorker(pod kube.Object) bool {
	return pod.GetLabels()[AirflowWorkerLabel] != "" && kube.OwnerOf(pod) == nil
}

var airflowOperator = Handler{
	Name: "KubernetesPodOperator", RecognisedBy: "label `kubernetes_pod_operator`, and no owner", Remedy: "`fail-pod`, and `delete-pod` 10m later if `base` never ended",
	RetainsFailedPods: true,
	OwnerProfile:      facts.OwnerProfile{Main: "base", Helpers: []string{"airflow-xcom-sidecar"}, AwaitsMain: true},
	Workload:          func(pod *corev1.Pod) string { return "airflow/dag/" + pod.Labels["dag_id"] },
	Runs:              func(s *facts.Subject) bool { return len(s.Owners) == 0 && label(s, "kubernetes_pod_operator") != "" },
	Choose:            failPod,
}
