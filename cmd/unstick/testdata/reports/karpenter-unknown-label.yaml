# No NodePool offers the label that the pod selects. Fix: add it to a NodePool, or drop the selector.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: profile
    namespace: shop
    uid: 4a23ecb4-e295-55a7-ae26-a0a66721ce59
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: profile
    template:
      metadata:
        labels:
          app: profile
      spec:
        restartPolicy: Always
        containers:
        - name: profile
          image: registry.example.com/shop/profile:1.4
        nodeSelector:
          nodegroup: apps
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
      message: ReplicaSet "profile-5f6d7c8b9" has timed out progressing.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: profile-5f6d7c8b9
    namespace: shop
    uid: fb38cb15-06c4-569b-8e90-091c187e92ba
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: profile
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: profile
      uid: 4a23ecb4-e295-55a7-ae26-a0a66721ce59
      controller: true
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: profile
    template:
      metadata:
        labels:
          app: profile
      spec:
        restartPolicy: Always
        containers:
        - name: profile
          image: registry.example.com/shop/profile:1.4
        nodeSelector:
          nodegroup: apps
  status:
    observedGeneration: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: profile-5f6d7c8b9-k4x2m
    namespace: shop
    uid: 744c12a4-bca7-5238-adc9-e8d8d190fae9
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: profile
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: profile-5f6d7c8b9
      uid: fb38cb15-06c4-569b-8e90-091c187e92ba
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: profile
      image: registry.example.com/shop/profile:1.4
    nodeSelector:
      nodegroup: apps
  status:
    phase: Pending
    conditions:
    - type: PodScheduled
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: Unschedulable
      message: '0/2 nodes are available: 2 node(s) didn''t match Pod''s node affinity/selector. preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling.'
- apiVersion: v1
  kind: Event
  metadata:
    name: profile-5f6d7c8b9-k4x2m.1880014
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: profile-5f6d7c8b9-k4x2m
    namespace: shop
    uid: 744c12a4-bca7-5238-adc9-e8d8d190fae9
  type: Warning
  reason: FailedScheduling
  message: '0/2 nodes are available: 2 node(s) didn''t match Pod''s node affinity/selector. preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling.'
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: default-scheduler
- apiVersion: v1
  kind: Event
  metadata:
    name: profile-5f6d7c8b9-k4x2m.1880015
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: profile-5f6d7c8b9-k4x2m
    namespace: shop
    uid: 744c12a4-bca7-5238-adc9-e8d8d190fae9
  type: Warning
  reason: FailedScheduling
  message: Failed to schedule pod, incompatible with nodepool "default", daemonset overhead={"cpu":"300m","memory":"256Mi","pods":"4"}, incompatible requirements, label "nodegroup" does not have known values
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:58:00Z'
  source:
    component: karpenter
