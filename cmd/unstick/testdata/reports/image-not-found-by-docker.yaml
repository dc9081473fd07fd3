# The registry does not show the image to this node. Fix: push it, or correct its name.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: transfer
    namespace: shop
    uid: 8089aa08-bf97-5606-9031-4816bfa559bc
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: transfer
    template:
      metadata:
        labels:
          app: transfer
      spec:
        restartPolicy: Always
        containers:
        - name: transfer
          image: registry.example.com/shop/transfer:1.4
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
      message: ReplicaSet "transfer-5f6d7c8b9" has timed out progressing.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: transfer-5f6d7c8b9
    namespace: shop
    uid: f32a9794-7b94-5daf-943d-6f6ac4f2880b
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: transfer
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: transfer
      uid: 8089aa08-bf97-5606-9031-4816bfa559bc
      controller: true
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: transfer
    template:
      metadata:
        labels:
          app: transfer
      spec:
        restartPolicy: Always
        containers:
        - name: transfer
          image: registry.example.com/shop/transfer:1.4
  status:
    observedGeneration: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: transfer-5f6d7c8b9-k4x2m
    namespace: shop
    uid: a1ae09df-0ff5-5a6b-ba37-187a5bfee191
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: transfer
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: transfer-5f6d7c8b9
      uid: f32a9794-7b94-5daf-943d-6f6ac4f2880b
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: transfer
      image: registry.example.com/shop/transfer:1.4
    nodeName: node-1
  status:
    phase: Pending
    startTime: '2026-12-25T10:30:00Z'
    conditions:
    - type: PodReadyToStartContainers
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    - type: Initialized
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    - type: Ready
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: ContainersNotReady
      message: 'containers with unready status: [transfer]'
    - type: ContainersReady
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: ContainersNotReady
      message: 'containers with unready status: [transfer]'
    - type: PodScheduled
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    containerStatuses:
    - name: transfer
      image: registry.example.com/shop/transfer:1.4
      ready: false
      restartCount: 0
      state:
        waiting:
          reason: ImagePullBackOff
          message: Back-off pulling image "registry.example.com/shop/transfer:1.4"
- apiVersion: v1
  kind: Event
  metadata:
    name: transfer-5f6d7c8b9-k4x2m.1880019
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: transfer-5f6d7c8b9-k4x2m
    namespace: shop
    uid: a1ae09df-0ff5-5a6b-ba37-187a5bfee191
    fieldPath: spec.containers{transfer}
  type: Warning
  reason: Failed
  message: 'Failed to pull image "registry.example.com/shop/transfer:1.4": rpc error: code = Unknown desc = Error: image shop/transfer:1.4 not found'
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:57:00Z'
  source:
    component: kubelet
- apiVersion: v1
  kind: Event
  metadata:
    name: transfer-5f6d7c8b9-k4x2m.188001a
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: transfer-5f6d7c8b9-k4x2m
    namespace: shop
    uid: a1ae09df-0ff5-5a6b-ba37-187a5bfee191
    fieldPath: spec.containers{transfer}
  type: Normal
  reason: BackOff
  message: Back-off pulling image "registry.example.com/shop/transfer:1.4"
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: kubelet
