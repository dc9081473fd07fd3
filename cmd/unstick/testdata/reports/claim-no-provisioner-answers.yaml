# No provisioner answers to the name in the StorageClass. Fix: run it, or correct the name.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: uploads
    namespace: shop
    uid: 1dfcf68b-0ad6-5ceb-a72a-af97a6b9d0b1
    creationTimestamp: '2026-12-25T10:30:00Z'
    annotations:
      volume.beta.kubernetes.io/storage-provisioner: example.com/files
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 20Gi
    storageClassName: shared-files
  status:
    phase: Pending
- apiVersion: v1
  kind: Event
  metadata:
    name: uploads.1880004
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: uploads
    namespace: shop
    uid: 1dfcf68b-0ad6-5ceb-a72a-af97a6b9d0b1
  type: Normal
  reason: ExternalProvisioning
  message: waiting for a volume to be created, either by external provisioner "example.com/files" or manually created by system administrator
  count: 220
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: persistentvolume-controller
