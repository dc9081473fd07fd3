# A chained CNI plugin has a stale token, and blocks its own pod. A restart of that pod does not help. Fix: take it out of the node's CNI configuration, or reboot.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: mesh-cni
    namespace: shop
    uid: 4c07e73e-c749-5b78-911e-55a03ce092e9
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    selector:
      matchLabels:
        app: mesh-cni
    template:
      metadata:
        labels:
          app: mesh-cni
      spec:
        restartPolicy: Always
        containers:
        - name: mesh-cni
          image: registry.example.com/shop/mesh-cni:1.4
  status:
    currentNumberScheduled: 1
    desiredNumberScheduled: 1
    numberMisscheduled: 0
    numberReady: 0
    observedGeneration: 1
    updatedNumberScheduled: 1
    numberUnavailable: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: mesh-cni-k4x2m
    namespace: shop
    uid: 5e77e09b-fa91-53e2-ab97-6278bdd9595b
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: mesh-cni
    ownerReferences:
    - apiVersion: apps/v1
      kind: DaemonSet
      name: mesh-cni
      uid: 4c07e73e-c749-5b78-911e-55a03ce092e9
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: mesh-cni
      image: registry.example.com/shop/mesh-cni:1.4
    nodeName: node-1
  status:
    phase: Pending
    startTime: '2026-12-25T10:30:00Z'
    conditions:
    - type: PodReadyToStartContainers
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    - type: Initialized
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    - type: Ready
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: ContainersNotReady
      message: 'containers with unready status: [mesh-cni]'
    - type: ContainersReady
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: ContainersNotReady
      message: 'containers with unready status: [mesh-cni]'
    - type: PodScheduled
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    containerStatuses:
    - name: mesh-cni
      image: registry.example.com/shop/mesh-cni:1.4
      ready: false
      restartCount: 0
      state:
        waiting:
          reason: ContainerCreating
- apiVersion: v1
  kind: Event
  metadata:
    name: mesh-cni-k4x2m.1880017
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: mesh-cni-k4x2m
    namespace: shop
    uid: 5e77e09b-fa91-53e2-ab97-6278bdd9595b
  type: Warning
  reason: FailedCreatePodSandBox
  message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b": plugin type="istio-cni" name="istio-cni" failed (add): Unauthorized'
  count: 240
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: kubelet
