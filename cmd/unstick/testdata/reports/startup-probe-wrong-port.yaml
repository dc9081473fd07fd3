# The startup probe asks a port on which nothing listens. Fix: the probe's port.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: files
    namespace: shop
    uid: ced9535c-e0fa-5f11-96a1-af853cce93e0
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: files
    template:
      metadata:
        labels:
          app: files
      spec:
        restartPolicy: Always
        containers:
        - name: files
          image: registry.example.com/shop/files:1.4
          ports:
          - containerPort: 80
          startupProbe:
            httpGet:
              path: /status
              port: 8080
            failureThreshold: 6
            periodSeconds: 10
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
      message: ReplicaSet "files-5f6d7c8b9" has timed out progressing.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: files-5f6d7c8b9
    namespace: shop
    uid: f2e2e1a7-a5d6-5e7f-955c-1783546b9f1f
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: files
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: files
      uid: ced9535c-e0fa-5f11-96a1-af853cce93e0
      controller: true
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: files
    template:
      metadata:
        labels:
          app: files
      spec:
        restartPolicy: Always
        containers:
        - name: files
          image: registry.example.com/shop/files:1.4
          ports:
          - containerPort: 80
          startupProbe:
            httpGet:
              path: /status
              port: 8080
            failureThreshold: 6
            periodSeconds: 10
  status:
    observedGeneration: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: files-5f6d7c8b9-k4x2m
    namespace: shop
    uid: a6ec1b95-e213-587e-8411-cb19bf5611d7
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: files
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: files-5f6d7c8b9
      uid: f2e2e1a7-a5d6-5e7f-955c-1783546b9f1f
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: files
      image: registry.example.com/shop/files:1.4
      ports:
      - containerPort: 80
      startupProbe:
        httpGet:
          path: /status
          port: 8080
        failureThreshold: 6
        periodSeconds: 10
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
      message: 'containers with unready status: [files]'
    - type: ContainersReady
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: ContainersNotReady
      message: 'containers with unready status: [files]'
    - type: PodScheduled
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    containerStatuses:
    - name: files
      image: registry.example.com/shop/files:1.4
      ready: false
      restartCount: 19
      state:
        waiting:
          reason: CrashLoopBackOff
          message: back-off 5m0s restarting failed container=files pod=files-5f6d7c8b9-k4x2m_shop(a6ec1b95-e213-587e-8411-cb19bf5611d7)
      started: false
      lastState:
        terminated:
          startedAt: '2026-12-25T11:56:00Z'
          finishedAt: '2026-12-25T11:57:00Z'
          exitCode: 0
          reason: Completed
- apiVersion: v1
  kind: Event
  metadata:
    name: files-5f6d7c8b9-k4x2m.188000e
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: files-5f6d7c8b9-k4x2m
    namespace: shop
    uid: a6ec1b95-e213-587e-8411-cb19bf5611d7
    fieldPath: spec.containers{files}
  type: Warning
  reason: BackOff
  message: Back-off restarting failed container files in pod files-5f6d7c8b9-k4x2m_shop(a6ec1b95-e213-587e-8411-cb19bf5611d7)
  count: 200
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: kubelet
- apiVersion: v1
  kind: Event
  metadata:
    name: files-5f6d7c8b9-k4x2m.188000f
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: files-5f6d7c8b9-k4x2m
    namespace: shop
    uid: a6ec1b95-e213-587e-8411-cb19bf5611d7
    fieldPath: spec.containers{files}
  type: Warning
  reason: Unhealthy
  message: 'Startup probe failed: Get "http://10.0.3.7:8080/status": dial tcp 10.0.3.7:8080: connect: connection refused'
  count: 110
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:57:00Z'
  source:
    component: kubelet
- apiVersion: v1
  kind: Event
  metadata:
    name: files-5f6d7c8b9-k4x2m.1880010
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: files-5f6d7c8b9-k4x2m
    namespace: shop
    uid: a6ec1b95-e213-587e-8411-cb19bf5611d7
    fieldPath: spec.containers{files}
  type: Normal
  reason: Killing
  message: Container files failed startup probe, will be restarted
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:57:00Z'
  source:
    component: kubelet
