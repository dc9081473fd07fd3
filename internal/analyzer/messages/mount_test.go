package messages

const (
	setUp    = `MountVolume.SetUp failed for volume "creds" : `
	device   = `MountVolume.MountDevice failed for volume "pvc-1a2b" : `
	attach   = `AttachVolume.Attach failed for volume "pvc-1a2b" : `
	unable   = `Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[data conf]`
	internal = `rpc error: code = Internal desc = `
	store    = setUp + `rpc error: code = Unknown desc = failed to mount secrets store objects for pod batch/load-x7k2p, err: `
	nfs      = setUp + "mount failed: exit status 32\nMounting command: mount\nMounting arguments: -t nfs -o hard,timeo=600,retry=2 " +
		"files:/export /var/lib/kubelet/pods/6f55/volumes/kubernetes.io~nfs/creds\nOutput: "
	smb = device + internal + `volume(rg#acct#share) mount //acct.file.core.windows.net/share on ` +
		"/var/lib/kubelet/plugins/kubernetes.io/csi/file.csi.azure.com/87e0/globalmount failed with mount failed: exit status 32\nOutput: "
)

var mountExamples = []example{
	{setUp + `secret "db-login" not found`, VolumeSourceMissing, `volume "creds" needs Secret "db-login", which does not exist`, `Secret "db-login"`, 0},
	{setUp + `secrets "timeout" not found`, VolumeSourceMissing, `Secret "timeout"`, `Secret "timeout"`, 0},
	{`MountVolume.SetUp failed for volume "kubernetes.io/secret/6f55-creds" (spec.Name: "creds") pod "6f55" (UID: "6f55") with: secrets "db" not found`, VolumeSourceMissing, `volume "creds" needs`, `Secret "db"`, 0},
	{`MountVolume.SetUp failed for volume "creds" (UniqueName: "kubernetes.io/configmap/6f55-creds") pod "load" (UID: "6f55") : configmap "conf" not found`, VolumeSourceMissing, `ConfigMap "conf"`, `ConfigMap "conf"`, 0},
	{setUp + `configmap "kube-root-ca.crt" not found`, VolumeFailing, "not yet published", `ConfigMap "kube-root-ca.crt"`, transient},
	{setUp + `failed to sync secret cache: timed out waiting for the condition`, VolumeFailing, "may well exist", node, transient},
	{setUp + `couldn't propagate object cache: timed out waiting for the condition`, VolumeFailing, "may well exist", node, transient},
	{setUp + `object "batch"/"kube-root-ca.crt" not registered`, VolumeFailing, "may well exist", node, transient},
	{setUp + `secrets "db" is forbidden: User "system:node:n1" cannot get resource "secrets" in API group "" in the namespace "batch": no relationship found between node 'n1' and this object`, VolumeFailing, "does not yet let", node, transient},
	{setUp + `references non-existent secret key: timeout`, VolumeSourceMissing, `key "timeout", which its Secret`, "", 0},
	{setUp + `references non-existent secret key: tls.crt`, VolumeSourceMissing, `key "tls.crt"`, "", 0},
	{setUp + `configmap references non-existent config key: absent`, VolumeSourceMissing, `key "absent", which its ConfigMap`, "", 0},
	{setUp + `references non-existent secret key`, VolumeSourceMissing, "needs a key", "", 0},

	// Projected volumes.
	{setUp + `[configmap "conf" not found, secret "db" not found]`, VolumeSourceMissing, `Secret "db"`, `Secret "db"`, 0},
	{setUp + `[references non-existent secret key: a, configmap references non-existent config key: b]`, VolumeSourceMissing, `key "a"`, "", 0},
	{setUp + `[secret "db" not found, failed to sync configmap cache: timed out waiting for the condition]`, VolumeFailing, "may well exist", node, transient},
	{setUp + `[secret "db" not found, configmap "kube-root-ca.crt" not found]`, VolumeFailing, "not yet published", `ConfigMap "kube-root-ca.crt"`, transient},
	{setUp + `[secret "db" not found, something new went wrong]`, VolumeFailing, "something new went wrong", "", 0},
	{setUp + `[secret "db" not found, failed to sy`, VolumeFailing, "cannot be mounted", "", 0},
	{setUp + `failed to fetch token: serviceaccounts "loader" not found`, VolumeFailing, "has gone", `ServiceAccount "loader"`, 0},
	{setUp + `failed to fetch token: Post "https://10.0.0.1/api/v1/namespaces/batch/serviceaccounts/default/token": dial tcp 10.0.0.1:443: i/o timeout`, VolumeFailing, "i/o timeout", node, 0},
	{setUp + `combination of signerName and labelSelector matched zero ClusterTrustBundles`, VolumeFailing, "trust bundle", "", 0},

	// Claims.
	{unable + `: error processing PVC batch/data: failed to fetch PVC from API server: persistentvolumeclaims "data" not found`, ClaimMissing, `PersistentVolumeClaim "data"`, `PersistentVolumeClaim "data"`, 0},
	{unable + `: error processing PVC batch/load-x7k2p-data: failed to fetch PVC from API server: persistentvolumeclaims "load-x7k2p-data" not found`, VolumeFailing, "ephemeral", "", transient},
	{unable + `, failed to process volumes=[data]: error processing PVC batch/data: PVC is being deleted`, VolumeFailing, "being deleted", `PersistentVolumeClaim "data"`, 0},
	{unable + `: error processing PVC batch/data: PVC is not bound`, VolumeFailing, "not bound", `PersistentVolumeClaim "data"`, transient},
	{unable + `: volume data has volumeMode Block, but is specified in volumeMounts`, VolumeRefused, "volumeMode Block", "", 0},
	{unable + `, failed to process volumes=[]: timed out waiting for the condition`, VolumeFailing, `in vain for volume "data"`, "", generic},
	{`Unable to mount volumes for pod "load_batch(6f55)": timeout expired waiting for volumes to attach or mount for pod "batch"/"load". list of unmounted volumes=[data]`, VolumeFailing, "in vain for a volume", "", generic},
	{unable + `: failed to get Plugin from volumeSpec for volume "data" err=no volume plugin matched`, VolumeFailing, "no plugin", "", 0},

	// The node's own paths.
	{setUp + `hostPath type check failed: /no/such/dir is not a directory`, VolumeRefused, `the directory "/no/such/dir"`, node, 0},
	{setUp + `hostPath type check failed: /etc/app/timeout is not a file`, VolumeRefused, `the file "/etc/app/timeout"`, node, 0},
	{setUp + `hostPath type check failed: /run/agent.sock is not a socket file`, VolumeFailing, "socket", node, transient},
	{setUp + `hostPath type check failed: /dev/nvidia0 is not a character device`, VolumeFailing, "/dev/nvidia0", node, transient},
	{`MountVolume.NewMounter initialization failed for volume "local-1" : path "/mnt/ssd1" does not exist`, VolumeFailing, "/mnt/ssd1", node, 0},
	{`MountVolume.NodeAffinity check failed for volume "local-1" : no matching NodeSelectorTerms`, VolumeFailing, "cannot be used from", "", 0},
	{setUp + `mkdir /opt/data: read-only file system`, VolumeFailing, "read-only", node, 0},
	{setUp + `write /var/lib/kubelet/pods/6f55/volumes/token: no space left on device`, VolumeFailing, "out of space", node, 0},
	{setUp + `volume is already mounted with conflicting SELinux labels`, VolumeFailing, "SELinux", "", 0},

	// CSI and attachment.
	{setUp + `kubernetes.io/csi: mounter.SetUpAt failed to get NodePublishSecretRef vault/login: kubernetes.io/csi: failed to find the secret login in the namespace vault with error: secrets "login" not found`, VolumeSourceMissing, `in namespace "vault"`, `Secret "login"`, 0},
	{device + `kubernetes.io/csi: attacher.MountDevice failed to create newCsiDriverClient: driver name ebs.csi.aws.com not found in the list of registered CSI drivers`, VolumeFailing, "not running", `storage driver "ebs.csi.aws.com"`, transient},
	{attach + `CSINode n1 does not contain driver driver.longhorn.io`, VolumeFailing, "not running", `storage driver "driver.longhorn.io"`, transient},
	{setUp + `kubernetes.io/csi: mounter.SetupAt failed to check volume lifecycle mode: volume mode "Ephemeral" not supported by driver efs.csi.aws.com (only supports ["Persistent"])`, VolumeRefused, "Ephemeral", `storage driver "efs.csi.aws.com"`, 0},
	{`Multi-Attach error for volume "pvc-1a2b" Volume is already used by pod(s) app-0`, VolumeFailing, "in use by app-0", "", transient},
	{`Multi-Attach error for volume "pvc-1a2b" Volume is already exclusively attached to one node and can't be attached to another`, VolumeFailing, "still attached", "", transient},
	{attach + internal + `googleapi: Error 400: RESOURCE_IN_USE_BY_ANOTHER_RESOURCE - The disk resource 'projects/p/zones/z/disks/d' is already being used by 'projects/p/zones/z/instances/n2'`, VolumeFailing, "still attached", "", transient},
	{device + internal + `rbd image pool/csi-vol-1 is still being used`, VolumeFailing, "still attached", "", transient},
	{device + `rpc error: code = Aborted desc = an operation with the given Volume ID 0001-0009-rook-ceph already exists`, VolumeFailing, "still busy", "", transient},
	{attach + internal + `Could not attach volume "vol-1" to node "i-1": AttachmentLimitExceeded: too many volumes`, VolumeFailing, "no free slot", node, 0},
	{attach + `timed out waiting for external-attacher of ebs.csi.aws.com CSI driver to attach volume vol-1`, VolumeFailing, "has not attached", `storage driver "ebs.csi.aws.com"`, 0},
	{setUp + `rpc error: code = Unavailable desc = connection error: desc = "transport: Error while dialing: dial unix /var/lib/kubelet/plugins/efs.csi.aws.com/csi.sock: connect: connection refused"`, VolumeFailing, "does not answer", node, 0},
	{`MapVolume.SetUpDevice failed for volume "pvc-1a2b" : rpc error: code = DeadlineExceeded desc = context deadline exceeded`, VolumeFailing, "in time", "", 0},

	{attach + `volume attachment is being deleted`, VolumeFailing, "VolumeAttachment", "", transient},
	{`Waiting for detach for volume "pvc-3" Volume is already exclusively attached to one node, waiting on detach before it can be attached to another node`, VolumeFailing, `volume "pvc-3" is still attached`, "", transient},
	{setUp + `kubernetes.io/csi: mounter.SetupAt failed to check volume lifecycle mode: volume mode "Ephemeral" not supported by driver secrets-store.csi.k8s.io (no CSIDriver object)`, VolumeFailing, "no CSIDriver", secretsStore, 0},

	// Cloud disks.
	{attach + `rpc error: code = NotFound desc = Volume "vol-1" not found`, VolumeFailing, "or the machine", "", 0},
	{attach + `rpc error: code = NotFound desc = Could not find disk d: oauth2: cannot fetch token`, VolumeFailing, "cannot fetch token", "", 0},
	{attach + internal + `Could not attach volume "vol-1" to node "i-1": InvalidVolume.NotFound: The volume 'vol-1' does not exist. status code: 400`, VolumeRefused, "does not exist", "", 0},
	{attach + `rpc error: code = NotFound desc = Could not find disk Key{"d", zone: "z"}: googleapi: Error 404: The resource 'projects/p/zones/z/disks/d' was not found, notFound`, VolumeRefused, "does not exist", "", 0},
	{attach + `rpc error: code = NotFound desc = Volume not found, failed with error: Retriable: false, HTTPStatusCode: 404, RawError: {"error":{"code":"ResourceNotFound","message":"The Resource was not found."}}`, VolumeRefused, "does not exist", "", 0},
	{attach + `rpc error: code = NotFound desc = Could not find disk d: googleapi: Error 503: Backend Error`, VolumeFailing, "Error 503", "", 0},
	{attach + `rpc error: code = NotFound desc = Instance "i-1" not found`, VolumeFailing, `Instance "i-1" not found`, "", 0},
	{attach + internal + `InvalidVolume.ZoneMismatch: The volume 'vol-1' is not in the same availability zone as instance 'i-1'`, VolumeFailing, "another zone", "", 0},
	{attach + internal + `api error UnauthorizedOperation: You are not authorized to perform this operation`, VolumeFailing, "refuses the identity", "", 0},
	{attach + `Retriable: false, HTTPStatusCode: 403, RawError: {"error":{"code":"LinkedAuthorizationFailed","message":"The client has no permission"}}`, VolumeFailing, "refuses the identity", "", 0},
	{attach + internal + `api error RequestLimitExceeded: Request limit exceeded.`, VolumeFailing, "limiting requests", "", transient},
	{device + internal + `failed to find disk on lun 0. azureDisk - findDiskByLun(0) failed`, VolumeFailing, "has not appeared", node, 0},

	// Secret stores and buckets.
	{setUp + `rpc error: code = Unknown desc = failed to get secretproviderclass batch/db, error: SecretProviderClass.secrets-store.csi.x-k8s.io "db" not found`, VolumeRefused, `SecretProviderClass "db"`, `SecretProviderClass "db"`, 0},
	{store + `error connecting to provider "aws": provider not found: provider "aws"`, VolumeFailing, `provider "aws"`, secretsStore, transient},
	{store + `rpc error: code = Unknown desc = Failed fetching secret db: ResourceNotFoundException: Secrets Manager can't find the specified secret.`, VolumeRefused, "does not have", secretsStore, 0},
	{store + `failed to get objectType:secret, objectName:db: StatusCode=404 -- Original Error: Status=404 Code="SecretNotFound" Message="A secret with (name/id) db was not found"`, VolumeRefused, "does not have", secretsStore, 0},
	{store + `rpc error: code = Unknown desc = An IAM role must be associated with service account loader (namespace: batch)`, VolumeFailing, "IAM role", secretsStore, 0},
	{setUp + `rpc error: code = NotFound desc = failed to get GCS bucket "logs": storage: bucket doesn't exist`, VolumeRefused, "bucket", "", 0},
	{setUp + `rpc error: code = FailedPrecondition desc = failed to find the sidecar container in Pod spec`, VolumeFailing, "sidecar", `storage driver "gcsfuse.csi.storage.gke.io"`, 0},
	{setUp + `rpc error: code = PermissionDenied desc = failed to get GCS bucket "logs": googleapi: Error 403: Caller does not have storage.objects.list access to the bucket`, VolumeFailing, "may not read", `storage driver "gcsfuse.csi.storage.gke.io"`, 0},

	// Shares.
	{nfs + "mount.nfs: rpc.statd is not running but is required for remote locking.\nmount.nfs: an incorrect mount option was specified", VolumeFailing, "rpc.statd", node, 0},
	{nfs + `mount.nfs: mounting files:/export failed, reason given by server: No such file or directory`, VolumeFailing, `"files:/export"`, `storage driver "nfs"`, 0},
	{nfs + `mount.nfs: mounting 10.43.0.9:/pvc-1a2b failed, reason given by server: No such file or directory`, VolumeFailing, "provisioned", `storage driver "nfs"`, 0},
	{nfs + `mount.nfs: access denied by server while mounting files:/export`, VolumeFailing, `mount "files:/export"`, `storage driver "nfs"`, 0},
	{nfs + `b'mount.nfs4: access denied by server while mounting 127.0.0.1:/'`, VolumeFailing, "EFS refuses", `storage driver "efs.csi.aws.com"`, 0},
	{nfs + `Failed to resolve "fs-1.efs.eu-west-1.amazonaws.com" - check that your file system ID is correct, and ensure that the VPC has an EFS mount target`, VolumeFailing, "does not resolve", `storage driver "efs.csi.aws.com"`, 0},
	{nfs + `mount.nfs: an incorrect mount option was specified`, VolumeRefused, "mount option", `storage driver "nfs"`, 0},
	{nfs + `mount.nfs: Protocol not supported`, VolumeFailing, "NFS version", `storage driver "nfs"`, 0},
	{nfs + `mount.nfs: Stale file handle`, VolumeFailing, "dead mount", node, 0},
	{nfs + `mount.nfs: Connection timed out`, VolumeFailing, "Connection timed out", "", 0},
	{nfs + `mount.nfs: Failed to resolve server files: Name or service not known`, VolumeFailing, "cannot be reached", "", 0},
	{nfs + `mount: /var/lib/kubelet/x: bad option; for several filesystems (e.g. nfs, cifs) you might need a /sbin/mount.<type> helper program.`, VolumeFailing, "lacks a program", node, 0},
	{nfs + `mount.nfs: a new complaint`, VolumeFailing, "exit status 32 mount.nfs: a new complaint", "", 0},
	{smb + `mount error(13): Permission denied`, VolumeFailing, "credentials", azureFile, 0},
	{smb + `mount error(2): No such file or directory`, VolumeFailing, "does not exist", azureFile, 0},
	{smb + `mount error(115): Operation now in progress`, VolumeFailing, "cannot be reached", azureFile, 0},
	{device + `rpc error: code = InvalidArgument desc = could not get account key from secret(azure-storage), error: secrets "azure-storage" not found`, VolumeFailing, "credentials", "", 0},
	{device + internal + `an error (exit status 32) occurred while running mount: mount error: no mds server is up or the cluster is laggy`, VolumeFailing, "Ceph", `storage driver "ceph"`, 0},

	// Block devices.
	{attach + `rpc error: code = Aborted desc = volume pvc-1a2b is not ready for workloads`, VolumeFailing, "Longhorn", `storage driver "driver.longhorn.io"`, transient},
	{`MountVolume.WaitForAttach failed for volume "lun" : failed to get any path for iscsi disk, last err seen: iscsi: failed to sendtargets to portal 10.0.0.5:3260`, VolumeFailing, "iSCSI", `storage driver "iscsi"`, 0},
	{device + internal + `mount: /var/lib/kubelet/x: /dev/longhorn/pvc-1a2b already mounted or mount point busy.`, VolumeFailing, "holds the device", node, 0},
	{device + internal + `'fsck' found errors on device /dev/sdb but could not correct them`, VolumeFailing, "damaged", "", 0},
	{setUp + `applyFSGroup failed for vol pvc-1a2b: chown /x: operation not permitted`, VolumeFailing, "fsGroup", "", 0},
}

const (
	secretsStore = `storage driver "secrets-store.csi.k8s.io"`
	azureFile    = `storage driver "file.csi.azure.com"`
)
