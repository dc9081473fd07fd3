# The storage pool has no room for the pod's claim. Fix: add storage.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: graph
    namespace: shop
    uid: ebd6791b-42c3-5413-b331-76e135857595
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: graph
    template:
      metadata:
        labels:
          app: graph
      spec:
        restartPolicy: Always
        containers:
        - name: graph
          image: registry.example.com/shop/graph:1.4
        volumes:
        - name: data
          persistentVolumeClaim:
            claimName: graph-data
  status:
    observedGeneration: 1
    replicas: 1
    updatedReplicas: 1
    unavailableReplicas: 1
    conditions:
    - type: Available
      status: 'False'
      lastTransitionTime: '2026-12-25T10:32:00Z'
      reason: MinimumReplicasUnavailable
      message: Deployment does not have minimum availability.
    - type: Progressing
      status: 'False'
      lastTransitionTime: '2026-12-25T10:42:00Z'
      reason: ProgressDeadlineExceeded
      message: ReplicaSet "graph-5f6d7c8b9" has timed out progressing.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: graph-5f6d7c8b9
    namespace: shop
    uid: 0a2686ba-4fee-53a6-b430-ed1cf179c829
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: graph
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: graph
      uid: ebd6791b-42c3-5413-b331-76e135857595
      controller: true
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: graph
    template:
      metadata:
        labels:
          app: graph
      spec:
        restartPolicy: Always
        containers:
        - name: graph
          image: registry.example.com/shop/graph:1.4
        volumes:
        - name: data
          persistentVolumeClaim:
            claimName: graph-data
  status:
    observedGeneration: 1
    replicas: 1
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: graph-data
    namespace: shop
    uid: 66e58721-3c08-5340-9b0a-d3f7d1bbda62
    creationTimestamp: '2026-12-25T10:30:00Z'
    annotations:
      volume.beta.kubernetes.io/storage-provisioner: pool.example.com
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 20Gi
    storageClassName: pool-one
  status:
    phase: Pending
- apiVersion: v1
  kind: Pod
  metadata:
    name: graph-5f6d7c8b9-k4x2m
    namespace: shop
    uid: d6a58ed1-e938-540a-a1a9-dcc4e8750086
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: graph
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: graph-5f6d7c8b9
      uid: 0a2686ba-4fee-53a6-b430-ed1cf179c829
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: graph
      image: registry.example.com/shop/graph:1.4
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: graph-data
  status:
    phase: Pending
    conditions:
    - type: PodScheduled
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: Unschedulable
      message: '0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
- apiVersion: v1
  kind: Event
  metadata:
    name: graph-5f6d7c8b9-k4x2m.1880005
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: graph-5f6d7c8b9-k4x2m
    namespace: shop
    uid: d6a58ed1-e938-540a-a1a9-dcc4e8750086
  type: Warning
  reason: FailedScheduling
  message: '0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: default-scheduler
- apiVersion: v1
  kind: Event
  metadata:
    name: graph-data.1880006
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: graph-data
    namespace: shop
    uid: 66e58721-3c08-5340-9b0a-d3f7d1bbda62
  type: Normal
  reason: ExternalProvisioning
  message: waiting for a volume to be created, either by external provisioner "pool.example.com" or manually created by system administrator
  count: 220
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: persistentvolume-controller
- apiVersion: v1
  kind: Event
  metadata:
    name: graph-data.1880007
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: graph-data
    namespace: shop
    uid: 66e58721-3c08-5340-9b0a-d3f7d1bbda62
  type: Warning
  reason: ProvisioningFailed
  message: 'failed to provision volume with StorageClass "pool-one": rpc error: code = ResourceExhausted desc = No Hosting Volumes available, add more storage'
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:57:00Z'
  source:
    component: pool.example.com
