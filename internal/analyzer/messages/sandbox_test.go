package messages

const (
	sandbox = `Failed to create pod sandbox: rpc error: code = Unknown desc = `
	cni     = sandbox + `failed to setup network for sandbox "9f2c": plugin type="cni" name="net" failed (add): `
)

var sandboxExamples = []example{
	{`plugin type="istio-cni" failed (add): unable to push CNI event (status code 500): no ztunnel connection`, SandboxFailing, "ztunnel", node, 0},
	{`hcsshim::CreateComputeSystem 9f2c: The container operating system does not match the host operating system.`, SandboxFailing, "version of Windows", node, 0},
	{`network is not ready: container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized`, SandboxFailing, "not ready", node, transient},
	{cni + `add cmd: failed to assign an IP address to container`, SandboxFailing, "no free IP", node, transient},
	{cni + `failed to allocate for range 0: no IP addresses available in range set: 10.4.0.1-10.4.0.254`, SandboxFailing, "no free IP", node, transient},
	{cni + `unable to allocate IP via local cilium agent: [POST /ipam][502] postIpamFailure range is full`, SandboxFailing, "no free IP", node, transient},
	{cni + `failed to find plugin "bridge" in path [/opt/cni/bin]`, SandboxFailing, `"bridge"`, node, 0},
	{cni + `Multus: error loading k8s delegates: cannot find a network-attachment-definition (vlan7) in namespace (batch): not found`, SandboxFailing, `"vlan7"`, `NetworkAttachmentDefinition "vlan7"`, 0},
	{cni + `unable to create endpoint: [PUT /endpoint/{id}][429] putEndpointIdTooManyRequests`, SandboxFailing, "limiting", node, transient},
	{cni + `error getting ClusterInformation: connection is unauthorized: Unauthorized`, SandboxFailing, "token", node, 0},
	{cni + `stat /var/lib/calico/nodename: no such file or directory: check that the calico/node container is running`, SandboxFailing, "agent", node, 0},
	{cni + `loadFlannelSubnetEnv failed: open /run/flannel/subnet.env: no such file or directory`, SandboxFailing, "agent", node, 0},
	{cni + `add cmd: Error received from AddNetwork gRPC call: desc = "transport: Error while dialing: dial tcp 127.0.0.1:50051: connect: connection refused"`, SandboxFailing, "agent", node, 0},
	{cni + `failed to set bridge addr: "cni0" already has an IP address different from 10.244.1.1/24`, SandboxFailing, "bridge", node, 0},
	{cni + `failed to get pod annotation: timed out waiting for annotations: context deadline exceeded`, SandboxFailing, "OVN", node, 0},
	{cni + `a new complaint`, SandboxFailing, "cannot connect the pod: a new complaint", node, 0},
	{sandbox + `failed to get sandbox runtime: no runtime for "runsc" is configured`, SandboxFailing, `"runsc"`, node, 0},
	{sandbox + `failed to get sandbox image "registry.k8s.io/pause:3.9": failed to pull image: registry.k8s.io/pause:3.9: not found`, SandboxFailing, "pause:3.9", node, 0},
	{`Failed to create pod sandbox: failed to construct FQDN from pod hostname and cluster domain, FQDN a.b.svc.cluster.local is too long (64 characters is the max, 70 characters requested)`, SandboxFailing, "host name", "", 0},
	{sandbox + `runc create failed: unable to start container process: container init was OOM-killed (memory limit too low?): unknown`, SandboxFailing, "memory limit", "", 0},
	{sandbox + `error during container init: open /proc/sys/net/core/rmem_max: no such file or directory: unknown`, SandboxFailing, "sysctl", "", 0},
	{`Failed to create pod sandbox: open /run/systemd/resolve/resolv.conf: no such file or directory`, SandboxFailing, "resolv.conf", node, 0},
	{sandbox + `failed to reserve sandbox name "load_batch_6f55_0": name "load_batch_6f55_0" is reserved for "9f2c"`, SandboxFailing, "still busy", node, transient},
	{sandbox + `failed to create shim task: mkdir /sys/fs/cgroup/x: no space left on device`, SandboxFailing, "out of space", node, 0},
	{sandbox + `failed to create shim task: mkdir /sys/fs/cgroup/x: cannot allocate memory`, SandboxFailing, "overloaded", node, 0},
	{sandbox + `failed to create containerd task: ttrpc: closed: unknown`, SandboxFailing, "does not answer", node, 0},
	{`Failed to create pod sandbox: rpc error: code = DeadlineExceeded desc = context deadline exceeded`, SandboxFailing, "in time", node, 0},
	{sandbox + `a new complaint`, SandboxFailing, `on node "n1": a new complaint`, node, 0},
}
