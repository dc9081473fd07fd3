# Two volumes name one claim, and the kubelet mounts only one of them. Fix: one volume with two mounts.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: site
    namespace: shop
    uid: 23aa94e9-4d6b-5ee3-9261-8402d7d8d780
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: site
    template:
      metadata:
        labels:
          app: site
      spec:
        restartPolicy: Always
        containers:
        - name: site
          image: registry.example.com/shop/site:1.4
          volumeMounts:
          - name: pages
            mountPath: /pages
            subPath: pages
          - name: media
            mountPath: /media
            subPath: media
        volumes:
        - name: pages
          persistentVolumeClaim:
            claimName: content
        - name: media
          persistentVolumeClaim:
            claimName: content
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
      message: ReplicaSet "site-5f6d7c8b9" has timed out progressing.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: site-5f6d7c8b9
    namespace: shop
    uid: 7c85d4e3-8f50-5939-a545-fd625566ff7f
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: site
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: site
      uid: 23aa94e9-4d6b-5ee3-9261-8402d7d8d780
      controller: true
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: site
    template:
      metadata:
        labels:
          app: site
      spec:
        restartPolicy: Always
        containers:
        - name: site
          image: registry.example.com/shop/site:1.4
          volumeMounts:
          - name: pages
            mountPath: /pages
            subPath: pages
          - name: media
            mountPath: /media
            subPath: media
        volumes:
        - name: pages
          persistentVolumeClaim:
            claimName: content
        - name: media
          persistentVolumeClaim:
            claimName: content
  status:
    observedGeneration: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: site-5f6d7c8b9-k4x2m
    namespace: shop
    uid: 5203e958-b237-5e51-9d7f-45a2d1e390c5
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: site
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: site-5f6d7c8b9
      uid: 7c85d4e3-8f50-5939-a545-fd625566ff7f
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: site
      image: registry.example.com/shop/site:1.4
      volumeMounts:
      - name: pages
        mountPath: /pages
        subPath: pages
      - name: media
        mountPath: /media
        subPath: media
    volumes:
    - name: pages
      persistentVolumeClaim:
        claimName: content
    - name: media
      persistentVolumeClaim:
        claimName: content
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
      message: 'containers with unready status: [site]'
    - type: ContainersReady
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: ContainersNotReady
      message: 'containers with unready status: [site]'
    - type: PodScheduled
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    containerStatuses:
    - name: site
      image: registry.example.com/shop/site:1.4
      ready: false
      restartCount: 0
      state:
        waiting:
          reason: ContainerCreating
- apiVersion: v1
  kind: Event
  metadata:
    name: site-5f6d7c8b9-k4x2m.188001b
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: site-5f6d7c8b9-k4x2m
    namespace: shop
    uid: 5203e958-b237-5e51-9d7f-45a2d1e390c5
  type: Warning
  reason: FailedMount
  message: 'Unable to mount volumes for pod "site-5f6d7c8b9-k4x2m_shop(5203e958-b237-5e51-9d7f-45a2d1e390c5)": timeout expired waiting for volumes to attach/mount for pod "shop"/"site-5f6d7c8b9-k4x2m". list of unattached/unmounted volumes=[media]'
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: kubelet
