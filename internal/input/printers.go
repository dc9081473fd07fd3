package input

import (
	"slices"

	"github.com/unstick/unstick/internal/kube"
)

// printer is how kubectl prints one kind.
type printer struct {
	kind string

	// uniqueKeys tell the kind of a description, which kubectl does not print.
	uniqueKeys []string
	// requiredKeys and lastKeys tell a whole description from one that was cut.
	requiredKeys, lastKeys []string
	description            mapping
	descriptionLacks       string

	// headers are the columns between NAME and AGE, today's and older ones. Only some versions print those that end in "?".
	headers    []string
	cells      map[string]cell
	columns    mapping
	tableLacks string

	// infer, if set, fills in what follows from a description or a row without being shown.
	infer func(*partialObject, sections)
}

func printerOf(kind string) *printer {
	return printers[slices.IndexFunc(printers, func(p *printer) bool { return p.kind == kind })]
}

func (p *printer) plural() string {
	if p.kind == kube.Pods.Name {
		return kube.Pods.Resource
	}
	return p.kind + "s"
}

const (
	ownerDescriptionLacks = "kubectl describe does not show the restart policy or the whole status"
	workloadTableLacks    = "conditions, Events, whether a rollout is paused or under way, or since when pods are missing"
)

// printers are tried in this order, on a description and on a row without its header.
var printers = []*printer{
	{
		kind:       "CronJob",
		uniqueKeys: []string{"Schedule"}, lastKeys: []string{"Active Jobs"},
		description: append(jobSpec("spec.jobTemplate.spec."), mapping{
			{"Schedule", "spec.schedule", scalar},
			{"Time Zone", "spec.timeZone", scalar},
			{"Concurrency Policy", "spec.concurrencyPolicy", scalar},
			{"Suspend", "spec.suspend", scalar},
			{"Starting Deadline Seconds", "spec.startingDeadlineSeconds", seconds},
			{"Last Schedule Time", "status.lastScheduleTime", scalar},
		}...),
		descriptionLacks: ownerDescriptionLacks,
		headers:          []string{"SCHEDULE TIMEZONE? SUSPEND ACTIVE LASTSCHEDULE"},
		cells: map[string]cell{
			"SCHEDULE": {expr: `(?:\w*TZ=\S+ )?(?:@every \S+|@\w+|[\d*?]\S*(?: +\S+){4})`},
			"SUSPEND":  {expr: `(?i:True|False)|<unset>`}, "ACTIVE": number, "LASTSCHEDULE": {expr: ageExpr + `|<none>`},
		},
		columns:    mapping{{"SCHEDULE", "spec.schedule", scalar}, {"TIMEZONE", "spec.timeZone", scalar}, {"SUSPEND", "spec.suspend", scalar}},
		tableLacks: "the concurrency policy, Events or when a run last succeeded",
		infer:      typed(inferCronJob),
	},
	{
		kind:       "Job",
		uniqueKeys: []string{"Parallelism", "Pods Statuses"}, requiredKeys: []string{"Pods Statuses"},
		description: append(jobSpec("spec."), mapping{
			{"Suspend", "spec.suspend", scalar},
			{"Start Time", "status.startTime", scalar},
			{"Completed At", "status.completionTime", scalar},
			{"Completed Indexes", "status.completedIndexes", scalar},
			{"Pods Statuses/Active|Pods Statuses/Running", "status.active", scalar},
			{"Pods Statuses/Ready", "status.ready", scalar},
			{"Pods Statuses/Succeeded", "status.succeeded", scalar},
			{"Pods Statuses/Failed", "status.failed", scalar},
		}...),
		descriptionLacks: ownerDescriptionLacks,
		headers:          []string{"STATUS COMPLETIONS DURATION", "COMPLETIONS DURATION"},
		cells: map[string]cell{
			"STATUS":      {expr: `(?i:Running|Complete|Failed|Suspended|Terminating|FailureTarget|SuccessCriteriaMet)`},
			"COMPLETIONS": {expr: `\d{1,9}/\d{1,9}(?: of \d{1,9})?`}, "DURATION": {ageExpr, "?"},
		},
		columns: mapping{
			{"COMPLETIONS/1", "status.succeeded", scalar},
			{"COMPLETIONS", "spec.completions", matching(`/(\d+)$`)},
			{"COMPLETIONS/3", "spec.parallelism", scalar},
		},
		tableLacks: "Events, or how many pods are active or have failed",
		infer:      typed(inferJob),
	},
	{
		kind:       "Deployment",
		uniqueKeys: []string{"StrategyType"},
		description: append(workload(), mapping{
			{"StrategyType", "spec.strategy.type", scalar},
			{"MinReadySeconds", "spec.minReadySeconds", scalar},
			{"Replicas/updated", "status.updatedReplicas", scalar},
			{"Replicas/available", "status.availableReplicas", scalar},
			{"Replicas/unavailable", "status.unavailableReplicas", scalar},
		}...),
		descriptionLacks: ownerDescriptionLacks,
		headers:          []string{"READY UPTODATE AVAILABLE", "DESIRED CURRENT UPTODATE AVAILABLE"},
		columns: append(replicaColumns(),
			field{"UPTODATE", "status.updatedReplicas", scalar},
			field{"AVAILABLE", "status.availableReplicas", scalar}),
		tableLacks: workloadTableLacks,
		infer:      typed(inferDeployment),
	},
	{
		kind:       "DaemonSet",
		uniqueKeys: []string{"Node-Selector"},
		description: append(workload(), mapping{
			{"Desired Number of Nodes Scheduled", "status.desiredNumberScheduled", scalar},
			{"Current Number of Nodes Scheduled", "status.currentNumberScheduled", scalar},
			{"Number of Nodes Scheduled with Up-to-date Pods", "status.updatedNumberScheduled", scalar},
			{"Number of Nodes Scheduled with Available Pods", "status.numberAvailable", scalar},
			{"Number of Nodes Misscheduled", "status.numberMisscheduled", scalar},
		}...),
		descriptionLacks: ownerDescriptionLacks,
		headers:          []string{"DESIRED CURRENT READY UPTODATE AVAILABLE NODESELECTOR"},
		cells:            map[string]cell{"READY": number, "NODESELECTOR": {expr: `<none>|\S+=\S*`}},
		columns: mapping{
			{"DESIRED", "status.desiredNumberScheduled", scalar},
			{"CURRENT", "status.currentNumberScheduled", scalar},
			{"READY", "status.numberReady", scalar},
			{"UPTODATE", "status.updatedNumberScheduled", scalar},
			{"AVAILABLE", "status.numberAvailable", scalar},
			{"NODESELECTOR", "spec.template.spec.nodeSelector", labels},
		},
		tableLacks: workloadTableLacks,
		infer:      typed(inferDaemonSet),
	},
	{
		kind:       "StatefulSet",
		uniqueKeys: []string{"Update Strategy", "Volume Claims"}, lastKeys: []string{"Volume Claims"},
		description: append(workload(), mapping{
			{"Update Strategy", "spec.updateStrategy.type", scalar},
			{"Update Strategy/Partition", "spec.updateStrategy.rollingUpdate.partition", scalar},
			{"Pods Status/Running", "status.readyReplicas", scalar},
		}...),
		descriptionLacks: runningPodsLack,
		headers:          []string{"READY"},
		columns:          replicaColumns(),
		tableLacks:       workloadTableLacks,
		infer:            typed(inferStatefulSet),
	},
	{
		kind:             "ReplicaSet",
		uniqueKeys:       []string{"Replicas"},
		description:      append(workload(), field{"Pods Status/Running", "status.readyReplicas", scalar}),
		descriptionLacks: runningPodsLack,
		headers:          []string{"DESIRED CURRENT READY"},
		cells:            map[string]cell{"READY": number},
		columns:          replicaColumns(),
		tableLacks:       workloadTableLacks,
		infer:            typed(inferReplicaSet),
	},
	{
		kind:       "Pod",
		uniqueKeys: []string{"Node", "Containers", "Priority", "Service Account"}, requiredKeys: []string{"Status", "Containers"},
		lastKeys:         []string{"Tolerations"},
		description:      describedPod,
		descriptionLacks: "kubectl describe does not show the restart policy or when conditions changed",
		columns:          mapping{{"NODE", "spec.nodeName", scalar}, {"IP", "status.podIP", scalar}},
		tableLacks:       "containers, volumes, exit codes or the restart policy",
		infer:            typed(inferPod),
	},
	{
		kind:             "Namespace",
		description:      mapping{{"Status", "status.phase", scalar}, {"Conditions", "status.conditions", conditions}},
		lastKeys:         []string{"Status"},
		descriptionLacks: "kubectl describe does not show when a namespace was deleted",
		headers:          []string{"STATUS"},
		cells:            map[string]cell{"STATUS": {expr: `(?i:Active|Terminating)`}},
		columns:          mapping{{"STATUS", "status.phase", scalar}},
		tableLacks:       "when a namespace was deleted, or what is left in it",
		infer:            typed(inferNamespace),
	},
	{
		kind:       "PersistentVolumeClaim",
		uniqueKeys: []string{"Volume", "Used By", "Mounted By"}, requiredKeys: []string{"Status"}, lastKeys: []string{"Used By", "Mounted By"},
		description:      append(claim(), field{"Finalizers", "metadata.finalizers", bracketed}, field{"Conditions", "status.conditions", conditions}),
		descriptionLacks: "kubectl describe does not show when a claim was created, or its StorageClass's binding mode",
		headers:          []string{"STATUS VOLUME CAPACITY ACCESSMODES STORAGECLASS VOLUMEATTRIBUTESCLASS?"},
		cells: map[string]cell{
			"STATUS": {expr: `(?i:Pending|Bound|Lost|Terminating)`}, "VOLUME": {`\S+`, "??"}, "CAPACITY": {`\d[\d.]*[A-Za-z]{0,2}`, "?"},
			"ACCESSMODES": {`R[WOXP,R]+`, "?"}, "STORAGECLASS": {`[^\s<]+`, "?"}, "VOLUMEATTRIBUTESCLASS": {expr: `<unset>|[a-z]\S*`},
		},
		columns:    claim(),
		tableLacks: "Events, finalizers, or whether a claim waits for its first consumer",
		infer:      typed(inferClaim),
	},
	{
		kind:       "PodDisruptionBudget",
		uniqueKeys: []string{"Min available", "Max unavailable"}, requiredKeys: []string{"Status"},
		description: mapping{
			{"Min available", "spec.minAvailable", intOrPercent},
			{"Max unavailable", "spec.maxUnavailable", intOrPercent},
			{"Selector", "spec.selector", selector},
			{"Status/Allowed disruptions", "status.disruptionsAllowed", scalar},
			{"Status/Current", "status.currentHealthy", scalar},
			{"Status/Desired", "status.desiredHealthy", scalar},
			{"Status/Total", "status.expectedPods", scalar},
		},
		descriptionLacks: "kubectl describe does not show whether a drain waits for a disruption budget",
		headers:          []string{"MINAVAILABLE MAXUNAVAILABLE ALLOWEDDISRUPTIONS"},
		cells:            map[string]cell{"MINAVAILABLE": {expr: `N/A|\d+%?`}, "MAXUNAVAILABLE": {expr: `N/A|\d+%?`}, "ALLOWEDDISRUPTIONS": number},
		columns: mapping{
			{"MINAVAILABLE", "spec.minAvailable", intOrPercent},
			{"MAXUNAVAILABLE", "spec.maxUnavailable", intOrPercent},
			{"ALLOWEDDISRUPTIONS", "status.disruptionsAllowed", scalar},
		},
		tableLacks: "which pods a budget covers",
	},
	{
		kind:       "Node",
		uniqueKeys: []string{"Taints", "Unschedulable"}, lastKeys: []string{"Conditions"},
		description: mapping{
			{"Unschedulable", "spec.unschedulable", scalar},
			{"Taints", "spec.taints", taints},
			{"Conditions", "status.conditions", conditions},
		},
		descriptionLacks: "kubectl describe does not show when a node was cordoned, or the state of its pods",
		headers:          []string{"STATUS ROLES"},
		cells:            map[string]cell{"STATUS": {expr: `(?i:(?:Ready|NotReady|Unknown)(?:,SchedulingDisabled)?)`}},
		tableLacks:       "taints, or since when a node is cordoned or not ready",
		infer:            typed(inferNode),
	},
}

const runningPodsLack = "kubectl describe does not show the restart policy, or whether the running pods are Ready"

func workload() mapping {
	return mapping{
		{"Selector", "spec.selector", selector},
		{"Pod Template", "spec.template", podTemplate},
		{"Replicas/desired", "spec.replicas", scalar},
		{"Replicas/total|Replicas/current", "status.replicas", scalar},
		{"Conditions", "status.conditions", conditions},
	}
}

func replicaColumns() mapping {
	return mapping{
		{"DESIRED|READY/2", "spec.replicas", scalar},
		{"CURRENT", "status.replicas", scalar},
		{"READY/1", "status.readyReplicas", scalar},
	}
}

// jobSpec is what a Job and a CronJob's template have in common.
func jobSpec(prefix string) mapping {
	return mapping{
		{"Selector", prefix + "selector", selector},
		{"Pod Template", prefix + "template", podTemplate},
		{"Parallelism", prefix + "parallelism", scalar},
		{"Completions", prefix + "completions", scalar},
		{"Completion Mode", prefix + "completionMode", scalar},
		{"Backoff Limit", prefix + "backoffLimit", scalar},
		{"TTL Seconds After Finished", prefix + "ttlSecondsAfterFinished", seconds},
		{"Active Deadline Seconds", prefix + "activeDeadlineSeconds", seconds},
	}
}

func claim() mapping {
	return mapping{
		{"Status", "status.phase", phase},
		{"StorageClass", "spec.storageClassName", scalar},
		{"Volume", "spec.volumeName", scalar},
	}
}
