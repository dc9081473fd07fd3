# The runtime of one node cannot use the kubelet's subPath mount. There is no hostPath. Fix: another node, or no subPath.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: portal
    namespace: shop
    uid: f403ab04-a048-528a-bcb6-b2b5896d4231
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: portal
    template:
      metadata:
        labels:
          app: portal
      spec:
        restartPolicy: Always
        containers:
        - name: portal
          image: registry.example.com/shop/portal:1.4
          volumeMounts:
          - name: config
            mountPath: /etc/portal.yaml
            subPath: portal.yaml
        volumes:
        - name: config
          configMap:
            name: portal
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
      message: ReplicaSet "portal-5f6d7c8b9" has timed out progressing.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: portal-5f6d7c8b9
    namespace: shop
    uid: 6d345b6e-6ee0-5020-afb5-3b2deaa9e94e
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: portal
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: portal
      uid: f403ab04-a048-528a-bcb6-b2b5896d4231
      controller: true
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: portal
    template:
      metadata:
        labels:
          app: portal
      spec:
        restartPolicy: Always
        containers:
        - name: portal
          image: registry.example.com/shop/portal:1.4
          volumeMounts:
          - name: config
            mountPath: /etc/portal.yaml
            subPath: portal.yaml
        volumes:
        - name: config
          configMap:
            name: portal
  status:
    observedGeneration: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: portal-5f6d7c8b9-k4x2m
    namespace: shop
    uid: a1b8014d-1908-5aec-9660-48f163f4da09
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: portal
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: portal-5f6d7c8b9
      uid: 6d345b6e-6ee0-5020-afb5-3b2deaa9e94e
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: portal
      image: registry.example.com/shop/portal:1.4
      volumeMounts:
      - name: config
        mountPath: /etc/portal.yaml
        subPath: portal.yaml
    volumes:
    - name: config
      configMap:
        name: portal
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
      message: 'containers with unready status: [portal]'
    - type: ContainersReady
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: ContainersNotReady
      message: 'containers with unready status: [portal]'
    - type: PodScheduled
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    containerStatuses:
    - name: portal
      image: registry.example.com/shop/portal:1.4
      ready: false
      restartCount: 0
      state:
        waiting:
          reason: CreateContainerError
          message: 'failed to generate container "3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b" spec: failed to generate spec: failed to mkdir "/var/lib/kubelet/pods/9e2f/volume-subpaths/config/portal/0": mkdir /var/lib/kubelet/pods/9e2f/volume-subpaths/config/portal/0: file exists'
- apiVersion: v1
  kind: Event
  metadata:
    name: portal-5f6d7c8b9-k4x2m.1880013
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: portal-5f6d7c8b9-k4x2m
    namespace: shop
    uid: a1b8014d-1908-5aec-9660-48f163f4da09
    fieldPath: spec.containers{portal}
  type: Warning
  reason: Failed
  message: 'Error: failed to generate container "3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b3b" spec: failed to generate spec: failed to mkdir "/var/lib/kubelet/pods/9e2f/volume-subpaths/config/portal/0": mkdir /var/lib/kubelet/pods/9e2f/volume-subpaths/config/portal/0: file exists'
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: kubelet
