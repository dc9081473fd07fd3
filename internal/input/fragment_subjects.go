package input

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
)

// eventKinds tells from an Event's reason what kind of object it is about.
var eventKinds = map[string]string{
	"FailedScheduling": "Pod", "Scheduled": "Pod", "NotTriggerScaleUp": "Pod", "TriggeredScaleUp": "Pod", "Nominated": "Pod",
	"FailedMount": "Pod", "FailedAttachVolume": "Pod", "FailedMapVolume": "Pod", "SuccessfulAttachVolume": "Pod",
	"FailedCreatePodSandBox": "Pod", "NetworkNotReady": "Pod", "SandboxChanged": "Pod",
	"Pulling": "Pod", "Pulled": "Pod", "InspectFailed": "Pod", "ErrImageNeverPull": "Pod", "FailedToRetrieveImagePullSecret": "Pod",
	"Created": "Pod", "Started": "Pod", "Failed": "Pod", "BackOff": "Pod", "Unhealthy": "Pod", "FailedPostStartHook": "Pod",
	"Killing": "Pod", "FailedKillPod": "Pod",

	"ProvisioningFailed": "PersistentVolumeClaim", "ExternalProvisioning": "PersistentVolumeClaim",
	"Provisioning": "PersistentVolumeClaim", "ProvisioningSucceeded": "PersistentVolumeClaim",
	"FailedBinding": "PersistentVolumeClaim", "VolumeMismatch": "PersistentVolumeClaim",
	"WaitForFirstConsumer": "PersistentVolumeClaim", "WaitForPodScheduled": "PersistentVolumeClaim",

	// These are no Events, but the conditions and errors that bareMessages names so.
	"ProgressDeadlineExceeded": "Deployment", "EvictionRefused": "PodDisruptionBudget",
	"NamespaceDeletionDiscoveryFailure": "Namespace", "NamespaceFinalizersRemaining": "Namespace", "NamespaceContentRemaining": "Namespace",

	// Every workload's controller uses these. The source or the message tells which it was.
	"FailedCreate": "Job", "SuccessfulCreate": "Job",
}

func knownReasons() string { return strings.Join(slices.Sorted(maps.Keys(eventKinds)), "|") }

var controllerKinds = map[string]string{
	"replicaset-controller": "ReplicaSet", "statefulset-controller": "StatefulSet", "daemonset-controller": "DaemonSet",
	"job-controller": "Job", "cronjob-controller": "CronJob",
}

// bareMessages tell a message of Kubernetes from prose, and give the reason of its Event. The first that matches wins.
var bareMessages = []struct {
	reason string
	start  func() *regexp.Regexp
}{
	{"FailedCreate", lazy.Regexp(`[Cc]reate (?:Pod|Claim) \S+ .*in StatefulSet \S+ failed|Error creating(?: job)?: ` +
		`|pods "[^"]+" is forbidden: (?:error looking|exceeded quota|failed quota|violates|unable to validate|m..imum |no PriorityClass)`)},
	{"FailedScheduling", lazy.Regexp(`\d+/\d+ nodes are available|no nodes available to schedule|pod has unbound \w* ?PersistentVolumeClaims`)},
	{"FailedMount", lazy.Regexp(`MountVolume\.\w+ failed|Unable to (?:attach or )?mount volumes`)},
	{"FailedAttachVolume", lazy.Regexp(`AttachVolume\.\w+ failed|Multi-Attach error`)},
	{"FailedCreatePodSandBox", lazy.Regexp(`Failed (?:to )?create pod sandbox`)},
	{"NetworkNotReady", lazy.Regexp(`network is not ready: `)},
	{"Failed", lazy.Regexp(`Failed to pull image "|Error: (?:ErrImagePull|ImagePullBackOff|InvalidImageName|(?:secret|configmap)s? "[^"]+" not found)` +
		`|(?:Error: )?(?:couldn't find key \S+ in|container has runAsNonRoot|failed to create containerd task|failed to start container)`)},
	{"InspectFailed", lazy.Regexp(`Failed to apply default image tag`)},
	{"ErrImageNeverPull", lazy.Regexp(`Container image "[^"]+" is not present with pull policy of Never`)},
	{"BackOff", lazy.Regexp(`Back-off pulling image|[Bb]ack-off (?:\w+ )?restarting failed container`)},
	{"Unhealthy", lazy.Regexp(`(?:Readiness|Liveness|Startup) probe (?:failed|errored)`)},
	{"ProvisioningFailed", lazy.Regexp(`storageclass\.storage\.k8s\.io "[^"]+" not found|[Ff]ailed to provision volume with StorageClass`)},
	{"ExternalProvisioning", lazy.Regexp(`[Ww]aiting for a volume to be created`)},
	{"FailedBinding", lazy.Regexp(`no persistent volumes available for this claim`)},
	{"ProgressDeadlineExceeded", lazy.Regexp(`deployment "[^"]+" exceeded its progress deadline|ReplicaSet "[^"]+" has timed out progressing`)},
	{"EvictionRefused", lazy.Regexp(`Cannot evict pod as it would violate`)},
	{"NamespaceDeletionDiscoveryFailure", lazy.Regexp(`Discovery failed for some groups`)},
	{"NamespaceFinalizersRemaining", lazy.Regexp(`Some content in the namespace has finalizers remaining`)},
	{"NamespaceContentRemaining", lazy.Regexp(`Some resources are remaining: `)},
}

// findMessage returns the message in a line of prose or of a log, up to the quotation mark that closes it.
func findMessage(line string) (reason, message string) {
	line = strings.ReplaceAll(line, `\"`, `"`)
	for _, known := range bareMessages {
		at := known.start().FindStringIndex(line)
		if at == nil {
			continue
		}
		before, message := line[:at[0]], line[at[0]:]
		if strings.Count(before, "`")%2 == 1 {
			message, _, _ = strings.Cut(message, "`")
		} else if quote := before[max(len(before)-1, 0):]; (quote == `"` || quote == `'`) && strings.Contains(message, quote) {
			message = message[:strings.LastIndex(message, quote)]
		}
		if known.reason == "Failed" && !strings.HasPrefix(message, "Failed to pull") {
			message = "Error: " + strings.TrimPrefix(message, "Error: ")
		}
		return known.reason, strings.TrimSpace(message)
	}
	return "", ""
}

const nameExpr = `[a-z0-9][a-z0-9.-]*`

// namesInMessages find an Event's object, by kind, in a group "name". Any may find its namespace.
var namesInMessages = []struct {
	kind string
	expr func() *regexp.Regexp
}{
	{"Pod", lazy.Regexp(`^Successfully assigned (?:(?P<namespace>\S+)/)?(?P<name>` + nameExpr + `) to `)},
	{"Pod", lazy.Regexp(`\bpod[ =]"?(?P<name>` + nameExpr + `)_(?P<namespace>[a-z0-9-]+)\(`)},
	{"Deployment", lazy.Regexp(`^deployment "(?P<name>` + nameExpr + `)"`)},
	{"Deployment", lazy.Regexp(`^ReplicaSet "(?P<name>` + nameExpr + `)-\w+"`)},
	{"StatefulSet", lazy.Regexp(` in StatefulSet (?P<name>` + nameExpr + `)`)},
	{"ReplicaSet", lazy.Regexp(`(?:pods "|Created pod: )(?P<name>` + nameExpr + `-` + hashExpr + `)-[a-z0-9]{0,5}(?:"|$)`)},
	{"", lazy.Regexp(`(?:pods "|Created pod: )(?P<name>` + nameExpr + `)-[a-z0-9]{0,5}(?:"|$)`)},
	{"PersistentVolumeClaim", lazy.Regexp(`for claim "?(?P<namespace>[a-z0-9-]+)/(?P<name>` + nameExpr + `)`)},
	{"", lazy.Regexp(`(?:Secret|ConfigMap|service account) (?P<namespace>[a-z0-9-]+)/`)},
}

// hashExpr is a pod template's hash. That of a CronJob's run is a time, whose eight digits are left out.
const hashExpr = `(?:[b-df-hj-np-tv-z2-9]{9,10}|[2-9]*[b-df-hj-np-tv-z][b-df-hj-np-tv-z2-9]{4,9})`

// subjectInEvent returns as much of an Event's object as the row tells. The kind is empty if it is not one that is read.
func subjectInEvent(event *corev1.Event) identity {
	id := identity{kind: eventKinds[event.Reason]}
	isWorkload := id.kind == kube.Jobs.Name
	stated := cmp.Or(event.InvolvedObject.Kind, controllerKinds[event.Source.Component])
	if strings.HasPrefix(event.Message, "Error creating job") {
		stated = kube.CronJobs.Name
	}
	if id.kind == "" && strings.HasPrefix(event.Source.Component, "kubelet") && event.Type == corev1.EventTypeWarning {
		id.kind = kube.Pods.Name
	}
	id.kind = cmp.Or(stated, id.kind)
	for _, rule := range namesInMessages {
		match := rule.expr().FindStringSubmatch(event.Message)
		if match == nil {
			continue
		}
		if at := rule.expr().SubexpIndex("namespace"); at > 0 {
			id.namespace = cmp.Or(id.namespace, match[at])
		}
		if isWorkload && stated == "" && id.name == "" {
			id.kind = cmp.Or(rule.kind, id.kind)
		}
		if at := rule.expr().SubexpIndex("name"); at > 0 && (rule.kind == id.kind || rule.kind == "" && isWorkload) {
			id.name = cmp.Or(id.name, match[at])
		}
	}
	return id
}

// inTrouble reports whether a row shows something that is not ready, and so may be what a fragment is about.
func inTrouble(obj kube.Object) bool {
	switch obj := obj.(type) {
	case *corev1.Pod:
		statuses := obj.Status.ContainerStatuses
		ready := len(statuses) > 0 && !slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return !s.Ready })
		return !ready && !kube.Finished(obj)
	case *corev1.PersistentVolumeClaim:
		return obj.Status.Phase != corev1.ClaimBound
	case *appsv1.ReplicaSet:
		return obj.Status.Replicas < ptr.Deref(obj.Spec.Replicas, 0)
	case *appsv1.StatefulSet:
		return obj.Status.ReadyReplicas < ptr.Deref(obj.Spec.Replicas, 0)
	case *appsv1.DaemonSet:
		return obj.Status.NumberUnavailable > 0
	case *batchv1.Job:
		return len(obj.Status.Conditions) == 0
	}
	return false
}
