package owners

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

var sparkApplications = kube.Kind{Group: "sparkoperator.k8s.io", Name: "SparkApplication", Resource: "sparkapplications"}

var sparkDriver = Handler{
	Name:         "Spark driver",
	RecognisedBy: "label `spark-role=driver`, and no owner or a `SparkApplication`",
	Remedy:       "`fail-pod`",
	Kinds: []kube.Kind{
		sparkApplications,
		{Group: "sparkoperator.k8s.io", Name: "ScheduledSparkApplication", Resource: "scheduledsparkapplications"},
	},
	RetainsFailedPods: true,
	OwnerProfile:      facts.OwnerProfile{Main: "spark-kubernetes-driver"},
	Runs: func(s *facts.Subject) bool {
		return label(s, "spark-role") == "driver" && (len(s.Owners) == 0 || s.OwnedBy(sparkApplications))
	},
	Choose: failPod,
}

var sparkExecutor = Handler{
	Name: "Spark executor", RecognisedBy: "label `spark-role=executor`", Remedy: "none",
	RetainsFailedPods: true,
	OwnerProfile:      facts.OwnerProfile{Main: "spark-kubernetes-executor"},
	Workload:          func(pod *corev1.Pod) string { return "spark/" + pod.Labels["spark-app-selector"] },
	Runs:              func(s *facts.Subject) bool { return label(s, "spark-role") == "executor" },
	Choose: func(*facts.Subject, *analyzer.Diagnosis) analyzer.Plan {
		return analyzer.NoRemedy("Spark counts a failed executor against its application, which may be making progress")
	},
}
