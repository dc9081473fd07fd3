# The container runtime cannot stop the container. Fix: restart the runtime or the node.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: keeper
    namespace: shop
    uid: b558b89a-6d31-5db8-9892-744cc21e4564
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: keeper
    template:
      metadata:
        labels:
          app: keeper
      spec:
        restartPolicy: Always
        containers:
        - name: keeper
          image: registry.example.com/shop/keeper:1.4
  status:
    observedGeneration: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: keeper-5f6d7c8b9
    namespace: shop
    uid: 5be16aa1-5134-5ea7-8a27-e47c476fa399
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: keeper
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: keeper
      uid: b558b89a-6d31-5db8-9892-744cc21e4564
      controller: true
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: keeper
    template:
      metadata:
        labels:
          app: keeper
      spec:
        restartPolicy: Always
        containers:
        - name: keeper
          image: registry.example.com/shop/keeper:1.4
  status:
    observedGeneration: 1
    replicas: 0
- apiVersion: v1
  kind: Pod
  metadata:
    name: keeper-5f6d7c8b9-k4x2m
    namespace: shop
    uid: edf73574-b6da-5898-a2ed-6e0ff7b20364
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: keeper
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: keeper-5f6d7c8b9
      uid: 5be16aa1-5134-5ea7-8a27-e47c476fa399
      controller: true
    deletionTimestamp: '2026-12-25T11:10:00Z'
    deletionGracePeriodSeconds: 30
  spec:
    restartPolicy: Always
    containers:
    - name: keeper
      image: registry.example.com/shop/keeper:1.4
    nodeName: node-1
  status:
    phase: Running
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
      message: 'containers with unready status: [keeper]'
    - type: ContainersReady
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: ContainersNotReady
      message: 'containers with unready status: [keeper]'
    - type: PodScheduled
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    containerStatuses:
    - name: keeper
      image: registry.example.com/shop/keeper:1.4
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: '2026-12-25T10:31:00Z'
- apiVersion: v1
  kind: Event
  metadata:
    name: keeper-5f6d7c8b9-k4x2m.1880008
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: keeper-5f6d7c8b9-k4x2m
    namespace: shop
    uid: edf73574-b6da-5898-a2ed-6e0ff7b20364
  type: Warning
  reason: FailedKillPod
  message: 'error killing pod: failed to "KillContainer" for "keeper" with KillContainerError: "rpc error: code = Unknown desc = Error response from daemon: Cannot stop container 3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b: Cannot kill container 3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b: rpc error: code = 14 desc = grpc: the connection is unavailable"'
  count: 20
  firstTimestamp: '2026-12-25T11:11:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: kubelet
