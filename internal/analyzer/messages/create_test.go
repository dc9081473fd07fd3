package messages

const (
	ofPod   = ` (pod: "load-x7k2p_batch(6f556189-9473-4d6f-aeeb-2c14a659359d)", container: timeout)`
	genSpec = `failed to generate container "9f2c" spec: `
	creates = `failed to create containerd container: `
)

var createExamples = []example{
	{`Error: secret "api-token" not found`, ContainerConfig, `container "main" needs Secret "api-token", which does not exist`, `Secret "api-token"`, 0},
	{`configmap "unavailable" not found`, ContainerConfig, `ConfigMap "unavailable"`, `ConfigMap "unavailable"`, 0},
	{`configmap "kube-root-ca.crt" not found`, NotStarting, "not yet published", `ConfigMap "kube-root-ca.crt"`, transient},
	{`couldn't find key timeout in Secret batch/db-login`, ContainerConfig, `key "timeout"`, `Secret "db-login"`, 0},
	{`Couldn't find key app.mode in ConfigMap batch/conf`, ContainerConfig, `key "app.mode"`, `ConfigMap "conf"`, 0},
	{`failed to sync configmap cache: timed out waiting for the condition`, NotStarting, "may well exist", node, transient},
	{`object "batch"/"db" not registered`, NotStarting, "may well exist", node, transient},
	{`secrets "db" is forbidden: no relationship found between node 'n1' and this object`, NotStarting, "does not yet let", node, transient},
	{`services have not yet been read at least once, cannot construct envvars`, NotStarting, "only just started", node, transient},
	{`Error: CreateContainerConfigError`, NotStarting, "does not say why", "", generic},

	{`container has runAsNonRoot and image will run as root` + ofPod, ContainerConfig, "must not run as root", image, 0},
	{`container has runAsNonRoot and image has non-numeric user (nobody), cannot verify user is non-root` + ofPod, ContainerConfig, `"nobody"`, image, 0},
	{`container's runAsUser breaks non-root policy` + ofPod, ContainerConfig, "told to run as root", "", 0},
	{genSpec + `failed to generate spec: no command specified`, ContainerConfig, "what to run", image, 0},
	{creates + `mount callback failed on /var/lib/containerd/tmpmounts/containerd-mount1: no users found`, ContainerConfig, "user or group", image, 0},
	{`unable to find user timeout: no matching entries in passwd file`, ContainerConfig, "user or group", image, 0},
	{`container create failed: time="2026-01-01T00:00:00Z" level=error msg="runc create failed: unable to start container process: exec: \"serve\": executable file not found in $PATH"`, ContainerConfig, `"serve"`, image, 0},
	{"container create failed: executable file `serve` not found in $PATH: No such file or directory", ContainerConfig, `"serve"`, image, 0},
	{creates + `get apparmor_parser version: exec: "apparmor_parser": executable file not found in $PATH`, NotStarting, "AppArmor", node, 0},
	{creates + `exec: "zfs": executable file not found in $PATH`, NotStarting, "zfs", "", 0},
	{`missing value for A, B, C`, ContainerConfig, "A, B, C", "", 0},
	{`missing value for POD_NAME`, ContainerConfig, "POD_NAME", "", 0},
	{"unable to provision SubPath `../etc`: must not contain '..'", ContainerConfig, "leads out", "", 0},
	{`grpc: error while marshaling: string field contains invalid UTF-8`, ContainerConfig, "not text", "", 0},
	{`set memory limit 1 too low; should be at least 12582912`, ContainerConfig, "too low", "", 0},

	{`failed to prepare subPath for volumeMount "data" of container "app"`, NotStarting, `subPath of volume "data"`, "", 0},
	{`cannot find volume "data" to mount into container "app"`, NotStarting, "has not mounted", "", 0},
	{genSpec + `failed to generate spec: failed to mkdir "/opt/x": mkdir /opt/x: read-only file system`, NotStarting, "/opt/x", node, 0},
	{genSpec + `failed to generate spec: failed to mkdir "/k/pods/6f55/volume-subpaths/conf/main/0": mkdir /k/pods/6f55/volume-subpaths/conf/main/0: file exists`, NotStarting, `subPath of volume "conf"`, node, 0},
	{`environment variable key "MODE" not found in file "/config/env"`, NotStarting, "env file", "", 0},
	{`failed to generate apparmor spec opts: apparmor profile not found k8s-deny-write`, NotStarting, "k8s-deny-write", node, 0},
	{`CDI device injection failed: unresolvable CDI devices nvidia.com/gpu=0`, NotStarting, "devices", node, 0},
	{`failed to reserve container name "main_load_batch_6f55_0": name "main_load_batch_6f55_0" is reserved for "9f2c"`, NotStarting, "still busy", node, transient},
	{`Kubelet may be retrying requests that are timing out in CRI-O due to system load: error reserving ctr name k8s_main for id 9f2c: name is reserved`, NotStarting, "still busy", node, transient},
	{creates + `error unpacking image: content digest sha256:732c: not found`, NotStarting, "image store", node, 0},
	{creates + `parent snapshot sha256:732c does not exist: not found`, NotStarting, "image store", node, 0},
	{creates + `mkdir /var/lib/containerd/x: no space left on device`, NotStarting, "out of space", node, 0},
	{creates + `fork/exec /usr/bin/runc: resource temporarily unavailable`, NotStarting, "overloaded", node, 0},
	{`Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?`, NotStarting, "does not answer", node, 0},
	{`context deadline exceeded`, NotStarting, "in time", node, 0},
}
