# The postStart hook fails, so the kubelet kills the container. Fix: the command of the hook.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: metrics
    namespace: shop
    uid: c761a0e6-2cea-57ca-add8-3ec1c4d1cc30
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: metrics
    template:
      metadata:
        labels:
          app: metrics
      spec:
        restartPolicy: Always
        containers:
        - name: metrics
          image: registry.example.com/shop/metrics:1.4
          lifecycle:
            postStart:
              exec:
                command:
                - sh
                - -c
                - setup --bucket --default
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
      message: ReplicaSet "metrics-5f6d7c8b9" has timed out progressing.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: metrics-5f6d7c8b9
    namespace: shop
    uid: 58d26104-95da-5d29-8382-510280cc2b4a
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: metrics
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: metrics
      uid: c761a0e6-2cea-57ca-add8-3ec1c4d1cc30
      controller: true
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: metrics
    template:
      metadata:
        labels:
          app: metrics
      spec:
        restartPolicy: Always
        containers:
        - name: metrics
          image: registry.example.com/shop/metrics:1.4
          lifecycle:
            postStart:
              exec:
                command:
                - sh
                - -c
                - setup --bucket --default
  status:
    observedGeneration: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: metrics-5f6d7c8b9-k4x2m
    namespace: shop
    uid: 6f00b964-929e-58f0-b123-52c165dd7ced
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: metrics
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: metrics-5f6d7c8b9
      uid: 58d26104-95da-5d29-8382-510280cc2b4a
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: metrics
      image: registry.example.com/shop/metrics:1.4
      lifecycle:
        postStart:
          exec:
            command:
            - sh
            - -c
            - setup --bucket --default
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
      message: 'containers with unready status: [metrics]'
    - type: ContainersReady
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: ContainersNotReady
      message: 'containers with unready status: [metrics]'
    - type: PodScheduled
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    containerStatuses:
    - name: metrics
      image: registry.example.com/shop/metrics:1.4
      ready: false
      restartCount: 19
      state:
        waiting:
          reason: CrashLoopBackOff
          message: back-off 5m0s restarting failed container=metrics pod=metrics-5f6d7c8b9-k4x2m_shop(6f00b964-929e-58f0-b123-52c165dd7ced)
      started: false
      lastState:
        terminated:
          startedAt: '2026-12-25T11:56:00Z'
          finishedAt: '2026-12-25T11:57:00Z'
          exitCode: 2
          reason: Error
- apiVersion: v1
  kind: Event
  metadata:
    name: metrics-5f6d7c8b9-k4x2m.188000b
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: metrics-5f6d7c8b9-k4x2m
    namespace: shop
    uid: 6f00b964-929e-58f0-b123-52c165dd7ced
    fieldPath: spec.containers{metrics}
  type: Warning
  reason: BackOff
  message: Back-off restarting failed container metrics in pod metrics-5f6d7c8b9-k4x2m_shop(6f00b964-929e-58f0-b123-52c165dd7ced)
  count: 200
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: kubelet
- apiVersion: v1
  kind: Event
  metadata:
    name: metrics-5f6d7c8b9-k4x2m.188000c
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: metrics-5f6d7c8b9-k4x2m
    namespace: shop
    uid: 6f00b964-929e-58f0-b123-52c165dd7ced
    fieldPath: spec.containers{metrics}
  type: Warning
  reason: FailedPostStartHook
  message: 'Exec lifecycle hook ([sh -c setup --bucket --default]) for Container "metrics" in Pod "metrics-5f6d7c8b9-k4x2m_shop(6f00b964-929e-58f0-b123-52c165dd7ced)" failed - error: command ''sh -c setup --bucket --default'' exited with 1: , message: "Error: invalid argument for --bucket\n"'
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:57:00Z'
  source:
    component: kubelet
- apiVersion: v1
  kind: Event
  metadata:
    name: metrics-5f6d7c8b9-k4x2m.188000d
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: metrics-5f6d7c8b9-k4x2m
    namespace: shop
    uid: 6f00b964-929e-58f0-b123-52c165dd7ced
    fieldPath: spec.containers{metrics}
  type: Normal
  reason: Killing
  message: FailedPostStartHook
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:57:00Z'
  source:
    component: kubelet
