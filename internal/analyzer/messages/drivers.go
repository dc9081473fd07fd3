package messages

// The Mount stage's rows for storage drivers. A cloud's refusal of an identity is only
// explained: a new grant takes minutes to spread, and a node's identity may come late.

var cloudDiskRows = []row{
	{
		patterns: []pattern{
			"InvalidVolume.NotFound: The volume '{}' does not exist",                            // EBS
			"Could not find disk {...} Error 404: The resource '{}' was not found",              // GCE PD
			"code = NotFound desc = Volume not found, failed with error: {...}ResourceNotFound", // Azure Disk
		},
		cause:    VolumeRefused,
		summary:  "the disk behind $volume does not exist",
		fix:      "restore the disk and point the PersistentVolume at it, or create the claim afresh",
		commands: describePod, dependency: "$driver",
	},
	{
		// The EBS driver says this of a sound disk too, when it is the node's instance that it cannot find.
		patterns: []pattern{`code = NotFound desc = Volume "{}" not found`},
		summary:  "$driver finds either the disk behind $volume or the machine of $node missing",
		fix:      "check that both exist in the cloud; if the machine has gone, delete the Node",
		commands: describeNode, dependency: "$driver",
	},
	{
		patterns: []pattern{
			"InvalidVolume.ZoneMismatch", "is not in the same zone", "not in the same availability zone",
		},
		summary: "the disk behind $volume is in another zone than $node",
		fix:     "give the PersistentVolume a nodeAffinity for the disk's zone", commands: describeNode,
	},
	{
		patterns: []pattern{
			"UnauthorizedOperation", "AuthorizationFailed", "LinkedAuthorizationFailed", "NoCredentialProviders",
			"failed to refresh cached credentials", "Required '{}' permission",
		},
		summary: "the cloud refuses the identity of $driver for $volume",
		fix:     "grant the driver's role access to the disk and to its encryption key", commands: listAttachments,
		dependency: "$driver",
	},
	{
		patterns: []pattern{
			"failed to find device path", "failed to find disk on lun", "error when getting device path",
		},
		summary: "the disk behind $volume is attached but has not appeared on $node",
		fix:     "wait; if it lasts, detach the disk or replace $node", commands: listAttachments, dependency: "$node",
	},
}

var secretStoreRows = []row{
	{
		patterns: []pattern{`SecretProviderClass.secrets-store.csi.x-k8s.io "{name}" not found$`},
		cause:    VolumeRefused,
		summary:  `$volume needs SecretProviderClass "$name", which does not exist`,
		fix:      `create SecretProviderClass "$name" in $namespace, or correct the name`,
		commands: []command{inNamespace("get secretproviderclasses")}, dependency: `SecretProviderClass "$name"`,
		everyNode: true,
	},
	{
		patterns: []pattern{`error connecting to provider "{name}"`},
		summary:  `$volume needs the secrets provider "$name", which is not running on $node`,
		fix:      "wait if the node is new; else check the provider's DaemonSet", commands: podsOfNode,
		driver: secretsStoreDriver, dependency: "$driver", transient: true,
	},
	{
		patterns: []pattern{
			"secrets store objects {...} ResourceNotFoundException",    // AWS
			"secrets store objects {...}SecretNotFound",                // Azure
			"secrets store objects {...} not found or has no versions", // Google
		},
		cause:    VolumeRefused,
		summary:  "$volume needs a secret that the external store does not have",
		fix:      "create the secret in the store, or correct the objects of the SecretProviderClass",
		commands: describePod,
		driver:   secretsStoreDriver, dependency: "$driver",
	},
	{
		patterns: []pattern{"failed to mount secrets store objects for pod {}, err: {why...}$"},
		summary:  "$volume cannot be read from the external secret store: $why",
		fix:      "check the SecretProviderClass, and what the identity of the pod's ServiceAccount may read",
		commands: describePod,
		driver:   secretsStoreDriver, dependency: "$driver",
	},
}

const (
	secretsStoreDriver = "secrets-store.csi.k8s.io"
	gcsFuseDriver      = "gcsfuse.csi.storage.gke.io"
	longhornDriver     = "driver.longhorn.io"
)

var bucketRows = []row{
	{
		patterns: []pattern{"storage: bucket doesn't exist", "NoSuchBucket", "The specified bucket does not exist"},
		cause:    VolumeRefused,
		summary:  "the bucket behind $volume does not exist",
		fix:      "create the bucket, or correct its name in the volume", commands: describePod, dependency: "$driver",
	},
	{
		patterns: []pattern{
			"failed to find the sidecar container in Pod spec", "failed to inject the sidecar container",
		},
		summary:  "$volume needs the gcsfuse sidecar, which was not added to the pod",
		fix:      `annotate the pod's template with gke-gcsfuse/volumes: "true", and create the pod again`,
		commands: describePod,
		driver:   gcsFuseDriver, dependency: "$driver",
	},
	{
		patterns: []pattern{"does not have storage.{} access", "failed to prepare storage service"},
		summary:  "the pod's identity may not read the bucket behind $volume",
		fix:      "grant its ServiceAccount a role on the bucket, and check Workload Identity", commands: describePod,
		driver: gcsFuseDriver, dependency: "$driver",
	},
}

// NFS, EFS, SMB, Azure Files and CephFS.
var shareRows = []row{
	{
		// Longhorn and other provisioners export a claim only once its server has started.
		patterns: []pattern{
			"mounting {}/pvc-{} failed, reason given by server", "access denied by server while mounting {}/pvc-{}",
		},
		summary:  "the NFS server does not export $volume, which was provisioned on it",
		fix:      "check the provisioner's NFS server; one that is starting exports its volumes late",
		commands: describePod,
		driver:   "nfs", dependency: "$driver",
	},
	{
		// The EFS helper mounts through a local tunnel, which also turns away a role that is still spreading.
		patterns: []pattern{"access denied by server while mounting 127.0.0.1:{}"},
		summary:  "EFS refuses to mount $volume",
		fix:      "check the file system's policy, the access point and the driver's IAM role", commands: describePod,
		driver: "efs.csi.aws.com", dependency: "$driver",
	},
	{
		patterns: []pattern{`Failed to resolve "{}" - check that your file system ID is correct`},
		summary:  "the EFS name behind $volume does not resolve from $node",
		fix:      "check the file system's id, and that it has a mount target in the node's zone",
		commands: describePod,
		driver:   "efs.csi.aws.com", dependency: "$driver",
	},
	{
		// A server that has restarted says so too, until its own disks are mounted.
		patterns: []pattern{"mounting {share} failed, reason given by server: No such file or directory"},
		summary:  `$volume needs the NFS path "$share", which the server does not have`,
		fix:      "create and export that directory, or correct the volume's path", commands: describePod,
		driver: "nfs", dependency: "$driver",
	},
	{
		// Exports are reloaded, name nodes by DNS, and learn of a new node late.
		patterns: []pattern{"access denied by server while mounting {share}"},
		summary:  `the NFS server does not let $node mount "$share" for $volume`,
		fix:      "export that directory to the nodes' addresses, or correct the volume's path",
		commands: describePod, driver: "nfs", dependency: "$driver",
	},
	{
		// mount.nfs goes on to blame a mount option.
		patterns: []pattern{"rpc.statd is not running"},
		summary:  "$node cannot mount $volume, as rpc.statd is not running there",
		fix:      "start rpcbind and rpc-statd on $node, or add the mount option nolock",
		commands: describeNode, dependency: "$node",
	},
	{
		patterns: []pattern{"Output: {}: an incorrect mount option was specified$"}, cause: VolumeRefused,
		summary: "$volume has a mount option that NFS does not accept",
		fix:     "correct the mountOptions of the PersistentVolume and its StorageClass", commands: describePod,
		driver: "nfs", dependency: "$driver",
	},
	{
		patterns: []pattern{"Protocol not supported", "requested NFS version or transport protocol is not supported"},
		summary:  "$node and the server of $volume have no NFS version in common",
		fix:      "set a version that both support in mountOptions", commands: describePod, driver: "nfs",
		dependency: "$driver",
	},
	{
		patterns: []pattern{"Stale file handle", "transport endpoint is not connected"},
		summary:  "$node holds a dead mount of $volume",
		fix:      "unmount it on $node, or move the pod", commands: describeNode, dependency: "$node",
	},
	{
		// A key that is being rotated, a firewall rule and a domain controller that is down all end in this.
		patterns: []pattern{"mount error(13): Permission denied"},
		summary:  "the SMB server refuses the credentials of $volume",
		fix:      "correct the account or key in the volume's Secret, and check the server's network rules",
		commands: describePod,
		driver:   "smb", dependency: "$driver",
	},
	{
		patterns: []pattern{"mount error(2): No such file or directory"},
		summary:  "the SMB share behind $volume does not exist, or cannot be reached from $node",
		fix:      "check the share's name, that port 445 is open between the two, and whether the node runs in FIPS mode",
		commands: describePod, driver: "smb", dependency: "$driver",
	},
	{
		patterns: []pattern{"mount error(11#)"},
		summary:  "the SMB server of $volume cannot be reached from $node",
		fix:      "check the server, and that port 445 is open between the two", commands: describePod, driver: "smb",
		dependency: "$driver",
	},
	{
		patterns: []pattern{"could not get account key from secret", "couldn't get secret"},
		summary:  "the driver of $volume cannot read its credentials: $excerpt",
		fix:      "check the name and namespace of the Secret that the volume refers to", commands: describePod,
		dependency: "$driver",
	},
	{
		patterns: []pattern{
			"no mds server is up", "no mds (Metadata Server) is up", "rados: ret={}", "rbd: map failed",
		},
		summary:  "Ceph cannot serve $volume: $excerpt",
		fix:      "check the health of the Ceph cluster, and the driver's access to its monitors",
		commands: describePod,
		driver:   "ceph", dependency: "$driver",
	},
	{
		patterns: []pattern{
			"you might need a /sbin/mount.<type> helper program", "unknown filesystem type",
			"executable file not found", "iscsiadm: No such file or directory", "modprobe: FATAL",
		},
		summary:  "$node lacks a program or kernel module that $volume needs",
		fix:      "install the storage's client on $node, such as nfs-common, cifs-utils or open-iscsi",
		commands: describeNode, dependency: "$node",
	},
}

// Longhorn, iSCSI, and the file system on any block device.
var blockRows = []row{
	{
		patterns: []pattern{
			"is not ready for workloads", "hasn't been attached yet", "Waiting for volume share to be available",
		},
		summary: "Longhorn does not have $volume ready",
		fix:     "check the volume's replicas in Longhorn, and the free space on its disks", commands: listAttachments,
		driver: longhornDriver, dependency: "$driver", transient: true,
	},
	{
		patterns: []pattern{"iscsiadm", "failed to get any path for iscsi disk"},
		summary:  "$node cannot log in to the iSCSI target of $volume",
		fix:      "check the portal, the target's access list and its CHAP Secret, and iscsid on the node",
		commands: describePod,
		driver:   "iscsi", dependency: "$driver",
	},
	{
		patterns: []pattern{"already mounted or mount point busy", "is apparently in use by the system"},
		summary:  "something else on $node holds the device of $volume",
		fix:      "keep multipathd away from the device, or unmount it on $node", commands: describeNode,
		dependency: "$node",
	},
	{
		patterns: []pattern{
			"found errors on device", "UNEXPECTED INCONSISTENCY", "Structure needs cleaning", "can't read superblock",
			"wrong fs type", "failed to mount the volume as",
		},
		summary:  "the file system on $volume is damaged, or does not fit the volume's type or options",
		fix:      "compare fsType and mountOptions with the disk; take a snapshot before any repair",
		commands: describePod,
	},
	{
		patterns: []pattern{"applyFSGroup failed"},
		summary:  "the kubelet cannot give the files of $volume to the pod's fsGroup",
		fix:      "drop fsGroup, or let the storage accept a change of owner", commands: describePod,
	},
}
