# The kubelet rejects each pod for an unsafe sysctl. Fix: allow it, or drop it.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: gateway
    namespace: shop
    uid: 32ab523b-d9f1-5a6f-93b9-041f55468c36
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: gateway
    template:
      metadata:
        labels:
          app: gateway
      spec:
        restartPolicy: Always
        containers:
        - name: gateway
          image: registry.example.com/shop/gateway:1.4
        securityContext:
          sysctls:
          - name: net.core.somaxconn
            value: '4096'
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
      message: ReplicaSet "gateway-5f6d7c8b9" has timed out progressing.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: gateway-5f6d7c8b9
    namespace: shop
    uid: 4f6b0a40-ba7b-5336-9458-a1661d21eae3
    creationTimestamp: '2026-12-25T10:30:00Z'
    labels:
      app: gateway
    generation: 1
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: gateway
      uid: 32ab523b-d9f1-5a6f-93b9-041f55468c36
      controller: true
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: gateway
    template:
      metadata:
        labels:
          app: gateway
      spec:
        restartPolicy: Always
        containers:
        - name: gateway
          image: registry.example.com/shop/gateway:1.4
        securityContext:
          sysctls:
          - name: net.core.somaxconn
            value: '4096'
  status:
    observedGeneration: 1
    replicas: 0
- apiVersion: v1
  kind: Pod
  metadata:
    name: gateway-5f6d7c8b9-b2c4d
    namespace: shop
    uid: 7baec274-5ffd-575d-94e9-0e093f751e88
    creationTimestamp: '2026-12-25T11:00:00Z'
    labels:
      app: gateway
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: gateway-5f6d7c8b9
      uid: 4f6b0a40-ba7b-5336-9458-a1661d21eae3
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: gateway
      image: registry.example.com/shop/gateway:1.4
    securityContext:
      sysctls:
      - name: net.core.somaxconn
        value: '4096'
    nodeName: node-1
  status:
    phase: Failed
    reason: SysctlForbidden
    message: 'Pod was rejected: forbidden sysctl: "net.core.somaxconn" not allowlisted'
    startTime: '2026-12-25T11:00:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: gateway-5f6d7c8b9-f5g6h
    namespace: shop
    uid: e6333b59-7926-5b72-85a8-ef76652161ad
    creationTimestamp: '2026-12-25T11:15:00Z'
    labels:
      app: gateway
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: gateway-5f6d7c8b9
      uid: 4f6b0a40-ba7b-5336-9458-a1661d21eae3
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: gateway
      image: registry.example.com/shop/gateway:1.4
    securityContext:
      sysctls:
      - name: net.core.somaxconn
        value: '4096'
    nodeName: node-1
  status:
    phase: Failed
    reason: SysctlForbidden
    message: 'Pod was rejected: forbidden sysctl: "net.core.somaxconn" not allowlisted'
    startTime: '2026-12-25T11:15:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: gateway-5f6d7c8b9-j7k8l
    namespace: shop
    uid: fd8d94be-5db9-51f8-a43b-f53f41754bd5
    creationTimestamp: '2026-12-25T11:30:00Z'
    labels:
      app: gateway
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: gateway-5f6d7c8b9
      uid: 4f6b0a40-ba7b-5336-9458-a1661d21eae3
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: gateway
      image: registry.example.com/shop/gateway:1.4
    securityContext:
      sysctls:
      - name: net.core.somaxconn
        value: '4096'
    nodeName: node-1
  status:
    phase: Failed
    reason: SysctlForbidden
    message: 'Pod was rejected: forbidden sysctl: "net.core.somaxconn" not allowlisted'
    startTime: '2026-12-25T11:30:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: gateway-5f6d7c8b9-m9n2p
    namespace: shop
    uid: 21ab2eeb-4d65-5ce9-b073-1719f5e5228f
    creationTimestamp: '2026-12-25T11:45:00Z'
    labels:
      app: gateway
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: gateway-5f6d7c8b9
      uid: 4f6b0a40-ba7b-5336-9458-a1661d21eae3
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: gateway
      image: registry.example.com/shop/gateway:1.4
    securityContext:
      sysctls:
      - name: net.core.somaxconn
        value: '4096'
    nodeName: node-1
  status:
    phase: Failed
    reason: SysctlForbidden
    message: 'Pod was rejected: forbidden sysctl: "net.core.somaxconn" not allowlisted'
    startTime: '2026-12-25T11:45:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: gateway-5f6d7c8b9-q4r5s
    namespace: shop
    uid: d9b1916c-75b0-57ac-b681-b43cb886ff00
    creationTimestamp: '2026-12-25T11:55:00Z'
    labels:
      app: gateway
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: gateway-5f6d7c8b9
      uid: 4f6b0a40-ba7b-5336-9458-a1661d21eae3
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: gateway
      image: registry.example.com/shop/gateway:1.4
    securityContext:
      sysctls:
      - name: net.core.somaxconn
        value: '4096'
    nodeName: node-1
  status:
    phase: Failed
    reason: SysctlForbidden
    message: 'Pod was rejected: forbidden sysctl: "net.core.somaxconn" not allowlisted'
    startTime: '2026-12-25T11:55:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: gateway-5f6d7c8b9-t6v7w
    namespace: shop
    uid: 00010b7b-e624-5363-97e8-5c17e1316a4d
    creationTimestamp: '2026-12-25T11:59:00Z'
    labels:
      app: gateway
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: gateway-5f6d7c8b9
      uid: 4f6b0a40-ba7b-5336-9458-a1661d21eae3
      controller: true
  spec:
    restartPolicy: Always
    containers:
    - name: gateway
      image: registry.example.com/shop/gateway:1.4
    securityContext:
      sysctls:
      - name: net.core.somaxconn
        value: '4096'
    nodeName: node-1
  status:
    phase: Failed
    reason: SysctlForbidden
    message: 'Pod was rejected: forbidden sysctl: "net.core.somaxconn" not allowlisted'
    startTime: '2026-12-25T11:59:00Z'
- apiVersion: v1
  kind: Event
  metadata:
    name: gateway-5f6d7c8b9-t6v7w.188000a
    namespace: shop
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: gateway-5f6d7c8b9-t6v7w
    namespace: shop
    uid: 00010b7b-e624-5363-97e8-5c17e1316a4d
  type: Warning
  reason: SysctlForbidden
  message: 'forbidden sysctl: "net.core.somaxconn" not allowlisted'
  count: 1
  firstTimestamp: '2026-12-25T11:59:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: kubelet
