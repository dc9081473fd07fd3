# Istio's CNI agent has no connection to ztunnel on the node. Fix: the ztunnel pod there.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: cart
    namespace: shop
    uid: f12fcd5b-5c57-574a-bc78-416647b1d552
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: cart
    template:
      metadata:
        labels:
          app: cart
      spec:
        restartPolicy: Always
        containers:
        - name: cart
          image: registry.example.com/shop/cart:1.4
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
      message: ReplicaSet "cart-5f6d7c8b9" has timed out progressing.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: cart-5f6d7c8b9
    namespace: shop
    uid: 44db6a71-92af-5c4f-b80d-0c8fc968849b
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: cart
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: cart
      uid: f12fcd5b-5c57-574a-bc78-416647b1d552
      controller: true
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: cart
    template:
      metadata:
        labels:
          app: cart
      spec:
        restartPolicy: Always
        containers:
        - name: cart
          image: registry.example.com/shop/cart:1.4
  status:
    observedGeneration: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: cart-5f6d7c8b9-k4x2m
    namespace: shop
    uid: 1f352b14-d01c-5e31-aadf-5064ce807aaa
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: cart
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: cart-5f6d7c8b9
      uid: 44db6a71-92af-5c4f-b80d-0c8fc968849b
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: cart
      image: registry.example.com/shop/cart:1.4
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
      message: 'containers with unready status: [cart]'
    - type: ContainersReady
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: ContainersNotReady
      message: 'containers with unready status: [cart]'
    - type: PodScheduled
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    containerStatuses:
    - name: cart
      image: registry.example.com/shop/cart:1.4
      ready: false
      restartCount: 0
      state:
        waiting:
          reason: ContainerCreating
- apiVersion: v1
  kind: Event
  metadata:
    name: cart-5f6d7c8b9-k4x2m.1880016
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: cart-5f6d7c8b9-k4x2m
    namespace: shop
    uid: 1f352b14-d01c-5e31-aadf-5064ce807aaa
  type: Warning
  reason: FailedCreatePodSandBox
  message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b": plugin type="istio-cni" name="istio-cni" failed (add): istio-cni cmdAdd failed to contact node Istio CNI agent: unable to push CNI event (status code 500): no ztunnel connection'
  count: 240
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: kubelet
