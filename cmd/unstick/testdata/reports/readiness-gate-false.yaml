# The load balancer's controller keeps the readiness gate false. Fix: its health check, or the controller.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: hub
    namespace: shop
    uid: 3e2460b0-1014-5ad0-8dcc-da972b9ad3df
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: hub
    template:
      metadata:
        labels:
          app: hub
      spec:
        restartPolicy: Always
        containers:
        - name: hub
          image: registry.example.com/shop/hub:1.4
        readinessGates:
        - conditionType: target-health.elbv2.k8s.aws/k8s-shop-hub-1a2b3c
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
      message: ReplicaSet "hub-5f6d7c8b9" has timed out progressing.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: hub-5f6d7c8b9
    namespace: shop
    uid: 3c486577-da4d-5016-a8bf-319598b65e88
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: hub
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: hub
      uid: 3e2460b0-1014-5ad0-8dcc-da972b9ad3df
      controller: true
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: hub
    template:
      metadata:
        labels:
          app: hub
      spec:
        restartPolicy: Always
        containers:
        - name: hub
          image: registry.example.com/shop/hub:1.4
        readinessGates:
        - conditionType: target-health.elbv2.k8s.aws/k8s-shop-hub-1a2b3c
  status:
    observedGeneration: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: hub-5f6d7c8b9-k4x2m
    namespace: shop
    uid: 17f90e7f-a330-5967-86e3-a4ffc6271535
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: hub
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: hub-5f6d7c8b9
      uid: 3c486577-da4d-5016-a8bf-319598b65e88
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: hub
      image: registry.example.com/shop/hub:1.4
    readinessGates:
    - conditionType: target-health.elbv2.k8s.aws/k8s-shop-hub-1a2b3c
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
      lastTransitionTime: '2026-12-25T10:32:00Z'
      reason: ReadinessGatesNotReady
      message: the status of pod readiness gate "target-health.elbv2.k8s.aws/k8s-shop-hub-1a2b3c" is not "True", but False
    - type: ContainersReady
      status: 'True'
      lastTransitionTime: '2026-12-25T10:32:00Z'
    - type: target-health.elbv2.k8s.aws/k8s-shop-hub-1a2b3c
      status: 'False'
      reason: Target.FailedHealthChecks
      message: Health checks failed
      lastTransitionTime: null
    - type: PodScheduled
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    containerStatuses:
    - name: hub
      image: registry.example.com/shop/hub:1.4
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: '2026-12-25T10:31:00Z'
      started: true
