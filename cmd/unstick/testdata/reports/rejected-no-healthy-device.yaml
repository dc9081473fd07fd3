# The kubelet rejects each pod, as the device plugin has no healthy device. Fix: the plugin or its driver.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: render
    namespace: shop
    uid: f5e68782-d98f-5341-a066-25508a03eb9f
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: render
    template:
      metadata:
        labels:
          app: render
      spec:
        restartPolicy: Always
        containers:
        - name: render
          image: registry.example.com/shop/render:1.4
          resources:
            limits:
              example.com/gpu: '1'
  status:
    observedGeneration: 1
    replicas: 0
    updatedReplicas: 0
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
      message: ReplicaSet "render-5f6d7c8b9" has timed out progressing.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: render-5f6d7c8b9
    namespace: shop
    uid: b8c7ee30-9f7a-5bec-8923-f0a5b5fbae6a
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: render
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: render
      uid: f5e68782-d98f-5341-a066-25508a03eb9f
      controller: true
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: render
    template:
      metadata:
        labels:
          app: render
      spec:
        restartPolicy: Always
        containers:
        - name: render
          image: registry.example.com/shop/render:1.4
          resources:
            limits:
              example.com/gpu: '1'
  status:
    observedGeneration: 1
    replicas: 0
- apiVersion: v1
  kind: Pod
  metadata:
    name: render-5f6d7c8b9-b2c4d
    namespace: shop
    uid: a5f2f4bf-f34e-5763-8381-002e76ee9c3c
    creationTimestamp: '2026-12-25T11:00:00Z'
    labels:
      app: render
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: render-5f6d7c8b9
      uid: b8c7ee30-9f7a-5bec-8923-f0a5b5fbae6a
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: render
      image: registry.example.com/shop/render:1.4
      resources:
        limits:
          example.com/gpu: '1'
    nodeName: node-1
  status:
    phase: Failed
    reason: UnexpectedAdmissionError
    message: 'Pod was rejected: Allocate failed due to no healthy devices present; cannot allocate unhealthy devices example.com/gpu, which is unexpected'
    startTime: '2026-12-25T11:00:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: render-5f6d7c8b9-f5g6h
    namespace: shop
    uid: dc149ea0-cc13-5fb1-ae03-30733e995f4f
    creationTimestamp: '2026-12-25T11:15:00Z'
    labels:
      app: render
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: render-5f6d7c8b9
      uid: b8c7ee30-9f7a-5bec-8923-f0a5b5fbae6a
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: render
      image: registry.example.com/shop/render:1.4
      resources:
        limits:
          example.com/gpu: '1'
    nodeName: node-1
  status:
    phase: Failed
    reason: UnexpectedAdmissionError
    message: 'Pod was rejected: Allocate failed due to no healthy devices present; cannot allocate unhealthy devices example.com/gpu, which is unexpected'
    startTime: '2026-12-25T11:15:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: render-5f6d7c8b9-j7k8l
    namespace: shop
    uid: e67c995d-4597-5c64-a646-815b040d9091
    creationTimestamp: '2026-12-25T11:30:00Z'
    labels:
      app: render
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: render-5f6d7c8b9
      uid: b8c7ee30-9f7a-5bec-8923-f0a5b5fbae6a
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: render
      image: registry.example.com/shop/render:1.4
      resources:
        limits:
          example.com/gpu: '1'
    nodeName: node-1
  status:
    phase: Failed
    reason: UnexpectedAdmissionError
    message: 'Pod was rejected: Allocate failed due to no healthy devices present; cannot allocate unhealthy devices example.com/gpu, which is unexpected'
    startTime: '2026-12-25T11:30:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: render-5f6d7c8b9-m9n2p
    namespace: shop
    uid: 5af3eb28-f7b5-57d5-a9a1-2194f7acd9df
    creationTimestamp: '2026-12-25T11:45:00Z'
    labels:
      app: render
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: render-5f6d7c8b9
      uid: b8c7ee30-9f7a-5bec-8923-f0a5b5fbae6a
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: render
      image: registry.example.com/shop/render:1.4
      resources:
        limits:
          example.com/gpu: '1'
    nodeName: node-1
  status:
    phase: Failed
    reason: UnexpectedAdmissionError
    message: 'Pod was rejected: Allocate failed due to no healthy devices present; cannot allocate unhealthy devices example.com/gpu, which is unexpected'
    startTime: '2026-12-25T11:45:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: render-5f6d7c8b9-q4r5s
    namespace: shop
    uid: c441857a-cd6a-53bc-96f8-30b429188824
    creationTimestamp: '2026-12-25T11:55:00Z'
    labels:
      app: render
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: render-5f6d7c8b9
      uid: b8c7ee30-9f7a-5bec-8923-f0a5b5fbae6a
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: render
      image: registry.example.com/shop/render:1.4
      resources:
        limits:
          example.com/gpu: '1'
    nodeName: node-1
  status:
    phase: Failed
    reason: UnexpectedAdmissionError
    message: 'Pod was rejected: Allocate failed due to no healthy devices present; cannot allocate unhealthy devices example.com/gpu, which is unexpected'
    startTime: '2026-12-25T11:55:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: render-5f6d7c8b9-t6v7w
    namespace: shop
    uid: 49477146-3fe5-59df-abf7-9e57512b5915
    creationTimestamp: '2026-12-25T11:59:00Z'
    labels:
      app: render
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: render-5f6d7c8b9
      uid: b8c7ee30-9f7a-5bec-8923-f0a5b5fbae6a
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: render
      image: registry.example.com/shop/render:1.4
      resources:
        limits:
          example.com/gpu: '1'
    nodeName: node-1
  status:
    phase: Failed
    reason: UnexpectedAdmissionError
    message: 'Pod was rejected: Allocate failed due to no healthy devices present; cannot allocate unhealthy devices example.com/gpu, which is unexpected'
    startTime: '2026-12-25T11:59:00Z'
- apiVersion: v1
  kind: Event
  metadata:
    name: render-5f6d7c8b9-t6v7w.1880009
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: render-5f6d7c8b9-t6v7w
    namespace: shop
    uid: 49477146-3fe5-59df-abf7-9e57512b5915
  type: Warning
  reason: UnexpectedAdmissionError
  message: Allocate failed due to no healthy devices present; cannot allocate unhealthy devices example.com/gpu, which is unexpected
  count: 1
  firstTimestamp: '2026-12-25T11:59:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: kubelet
