# The ConfigMap was edited, so the file behind the subPath mount has gone. Fix: create the pod again.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: quiz
    namespace: shop
    uid: 6701811c-d1f2-51e9-9f42-9616bc48ad7a
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: quiz
    template:
      metadata:
        labels:
          app: quiz
      spec:
        restartPolicy: Always
        containers:
        - name: quiz
          image: registry.example.com/shop/quiz:1.4
          volumeMounts:
          - name: agent-conf
            mountPath: /opt/agent/trace.conf
            subPath: trace.conf
        volumes:
        - name: agent-conf
          configMap:
            name: agent-conf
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
      message: ReplicaSet "quiz-5f6d7c8b9" has timed out progressing.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: quiz-5f6d7c8b9
    namespace: shop
    uid: 12f6e4be-4f24-5c56-babe-96681f83820a
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: quiz
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: quiz
      uid: 6701811c-d1f2-51e9-9f42-9616bc48ad7a
      controller: true
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: quiz
    template:
      metadata:
        labels:
          app: quiz
      spec:
        restartPolicy: Always
        containers:
        - name: quiz
          image: registry.example.com/shop/quiz:1.4
          volumeMounts:
          - name: agent-conf
            mountPath: /opt/agent/trace.conf
            subPath: trace.conf
        volumes:
        - name: agent-conf
          configMap:
            name: agent-conf
  status:
    observedGeneration: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: quiz-5f6d7c8b9-k4x2m
    namespace: shop
    uid: a38dc758-1095-5d53-8df4-85846c15ed44
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: quiz
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: quiz-5f6d7c8b9
      uid: 12f6e4be-4f24-5c56-babe-96681f83820a
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: quiz
      image: registry.example.com/shop/quiz:1.4
      volumeMounts:
      - name: agent-conf
        mountPath: /opt/agent/trace.conf
        subPath: trace.conf
    volumes:
    - name: agent-conf
      configMap:
        name: agent-conf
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
      message: 'containers with unready status: [quiz]'
    - type: ContainersReady
      status: 'False'
      lastTransitionTime: '2026-12-25T10:30:00Z'
      reason: ContainersNotReady
      message: 'containers with unready status: [quiz]'
    - type: PodScheduled
      status: 'True'
      lastTransitionTime: '2026-12-25T10:30:00Z'
    containerStatuses:
    - name: quiz
      image: registry.example.com/shop/quiz:1.4
      ready: false
      restartCount: 19
      state:
        waiting:
          reason: CrashLoopBackOff
          message: back-off 5m0s restarting failed container=quiz pod=quiz-5f6d7c8b9-k4x2m_shop(a38dc758-1095-5d53-8df4-85846c15ed44)
      started: false
      lastState:
        terminated:
          startedAt: '2026-12-25T11:57:00Z'
          finishedAt: '2026-12-25T11:57:00Z'
          exitCode: 128
          reason: ContainerCannotRun
          message: 'OCI runtime create failed: container_linux.go:349: starting container process caused "process_linux.go:449: container init caused \"rootfs_linux.go:58: mounting \\\"/var/lib/kubelet/pods/7c1d/volume-subpaths/agent-conf/quiz/0\\\" to rootfs \\\"/var/lib/docker/overlay2/0a1b/merged\\\" at \\\"/var/lib/docker/overlay2/0a1b/merged/opt/agent/trace.conf\\\" caused \\\"no such file or directory\\\"\"": unknown'
- apiVersion: v1
  kind: Event
  metadata:
    name: quiz-5f6d7c8b9-k4x2m.1880011
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: quiz-5f6d7c8b9-k4x2m
    namespace: shop
    uid: a38dc758-1095-5d53-8df4-85846c15ed44
    fieldPath: spec.containers{quiz}
  type: Warning
  reason: BackOff
  message: Back-off restarting failed container quiz in pod quiz-5f6d7c8b9-k4x2m_shop(a38dc758-1095-5d53-8df4-85846c15ed44)
  count: 200
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: kubelet
- apiVersion: v1
  kind: Event
  metadata:
    name: quiz-5f6d7c8b9-k4x2m.1880012
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: quiz-5f6d7c8b9-k4x2m
    namespace: shop
    uid: a38dc758-1095-5d53-8df4-85846c15ed44
    fieldPath: spec.containers{quiz}
  type: Warning
  reason: Failed
  message: 'Error: failed to start container "quiz": Error response from daemon: OCI runtime create failed: container_linux.go:349: starting container process caused "process_linux.go:449: container init caused \"rootfs_linux.go:58: mounting \\\"/var/lib/kubelet/pods/7c1d/volume-subpaths/agent-conf/quiz/0\\\" to rootfs \\\"/var/lib/docker/overlay2/0a1b/merged\\\" at \\\"/var/lib/docker/overlay2/0a1b/merged/opt/agent/trace.conf\\\" caused \\\"no such file or directory\\\"\"": unknown'
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:57:00Z'
  source:
    component: kubelet
