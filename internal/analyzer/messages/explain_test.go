package messages

const (
	runc     = `failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: unable to start container process: `
	subPath  = runc + `error during container init: error mounting "/var/lib/kubelet/pods/6f55/volume-subpaths/conf/main/0" to rootfs at "/etc/app.conf": `
	rejected = `Pod was rejected: `
	classOf  = `failed to provision volume with StorageClass "fast": `
	class    = `StorageClass "fast"`
)

var startExamples = []example{
	{runc + `exec: "serve": executable file not found in $PATH: unknown`, NotStarting, `"serve"`, image, 0},
	{runc + `exec: "/bin/serve": stat /bin/serve: no such file or directory: unknown`, NotStarting, `"/bin/serve"`, image, 0},
	{runc + `exec: "/run.sh": permission denied: unknown`, NotStarting, `may not run "/run.sh"`, image, 0},
	{`exec /serve: exec format error`, NotStarting, "platform", image, 0},
	{subPath + `mount /proc/self/fd/6: not a directory: unknown`, NotStarting, `subPath of volume "conf" and`, "", 0},
	{subPath + `mount /proc/self/fd/6: no such file or directory: unknown`, NotStarting, `volume "conf" has gone`, "", 0},
	{runc + `container init was OOM-killed (memory limit too low?): unknown`, NotStarting, "too low", "", 0},
	{runc + `error running prestart hook #0: nvidia-container-cli: initialization error: nvml error: driver not loaded`, NotStarting, "driver not loaded", node, 0},
	{`failed to create shim task: ttrpc: closed`, NotStarting, "does not answer", node, 0},
	{runc + `mkdir /run/x: no space left on device`, NotStarting, "out of space", node, 0},
	{runc + `fork/exec /proc/self/exe: resource temporarily unavailable`, NotStarting, "overloaded", node, 0},
	{runc + `a new complaint`, NotStarting, "a new complaint", "", 0},
}

var devicesExamples = []example{
	{`Failed to prepare dynamic resources: prepare dynamic resources: DRA driver gpu.example.com is not registered`, NotStarting, "not running", `DRA driver "gpu.example.com"`, transient},
	{`Failed to prepare dynamic resources: a new complaint`, NotStarting, "a new complaint", node, 0},
}

var rejectExamples = []example{
	{rejected + `Allocate failed due to no healthy devices present; cannot allocate unhealthy devices example.com/gpu, which is unexpected`, NotStarting, "device for example.com/gpu", node, 0},
	{`Pod Allocate failed due to requested number of devices unavailable for example.com/gpu. Requested: 1, Available: 0, which is unexpected`, NotStarting, "device for example.com/gpu", node, 0},
	{rejected + `Allocate failed due to not enough cpus available to satisfy request, which is unexpected`, NotStarting, "not enough cpus", node, 0},
	{rejected + `forbidden sysctl: "net.core.somaxconn" not allowlisted`, NotStarting, "net.core.somaxconn", "", 0},
	{rejected + `Node didn't have enough resource: cpu, requested: 500, used: 1900, capacity: 2000`, NotStarting, "free cpu", node, 0},
	{rejected + `Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector`, NotStarting, "NodeAffinity", node, 0},
	{`The node was low on resource: ephemeral-storage. Threshold quantity: 1Gi, available: 7Ki. `, NotStarting, "low on ephemeral-storage", node, 0},
	{rejected + `The node had condition: [DiskPressure]. `, NotStarting, "DiskPressure", node, 0},
	{`Usage of EmptyDir volume "tmp" exceeds the limit "1Gi". `, NotStarting, `"1Gi"`, "", 0},
	{rejected + `a new complaint`, NotStarting, "a new complaint", node, 0},
}

var killExamples = []example{
	{`error killing pod: failed to "KillPodSandbox" for "6f55" with KillPodSandboxError: "rpc error: code = Unknown desc = failed to destroy network for sandbox \"9f2c\": plugin type=\"calico\" failed (delete): connection is unauthorized"`, NotStarting, "disconnect the pod: connection is unauthorized", node, 0},
	{`error killing pod: failed to "KillContainer" for "main" with KillContainerError: "rpc error: code = DeadlineExceeded desc = context deadline exceeded"`, NotStarting, "deadline exceeded", node, 0},
}

var provisionExamples = []example{
	{`storageclass.storage.k8s.io "fast" not found`, Unschedulable, "does not exist", class, 0},
	{`no persistent volumes available for this claim and no storage class is set`, Unschedulable, "names no StorageClass", "", 0},
	{`Waiting for a volume to be created either by the external provisioner 'disk.example.com' or manually by the system administrator.`, Unschedulable, "has not provisioned", `storage driver "disk.example.com"`, generic},
	{`waiting for first consumer to be created before binding`, Unschedulable, "waits for a pod", "", transient | generic},
	{classOf + `rpc error: code = ResourceExhausted desc = the pool is full`, Unschedulable, "no room for the claim's volume: the pool is full", class, 0},
	{classOf + `rpc error: code = InvalidArgument desc = Volume capabilities MULTI_NODE_MULTI_WRITER not supported`, Unschedulable, "does not offer", "", 0},
	{classOf + `a new complaint`, Unschedulable, "a new complaint", class, 0},
}

var scaleUpExamples = []example{
	{`Failed to schedule pod, incompatible with nodepool "default", incompatible requirements, label "team" does not have known values`, Unschedulable, `label "team"`, "", 0},
	{`Failed to schedule pod, all available instance types exceed limits for nodepool: "default"`, Unschedulable, "limits", "", 0},
	{`Failed to schedule pod, incompatible with nodepool "arm", did not tolerate arch=arm64:NoSchedule`, Unschedulable, "did not tolerate", "", 0},
	{`pod didn't trigger scale-up: 1 max node group size reached`, Unschedulable, "maximum", "", 0},
	{`pod didn't trigger scale-up: 2 in backoff after failed scale-up`, Unschedulable, "has failed", "", 0},
	{`Node scale up in zones z1 associated with this pod failed: GCE quota exceeded. Pod is at risk of not being scheduled.`, Unschedulable, "quota exceeded", "", 0},
	{`pod didn't trigger scale-up: 3 Insufficient memory`, Unschedulable, "3 Insufficient memory", "", 0},
}
