# The StatefulSet's name plus a hash does not fit a label. Fix: a shorter name.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: orders-event-store-replicated-with-archive-and-search-index
    namespace: shop
    uid: b6c6fda0-64b5-5b0f-a04b-9a9fb6b98ba8
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    replicas: 1
    serviceName: orders
    selector:
      matchLabels:
        app: store
    template:
      metadata:
        labels:
          app: store
      spec:
        restartPolicy: Always
        containers:
        - name: store
          image: registry.example.com/shop/store:1.4
  status:
    observedGeneration: 1
    replicas: 0
    availableReplicas: 0
    currentRevision: orders-event-store-replicated-with-archive-and-search-index-7b9c6d5f4
    updateRevision: orders-event-store-replicated-with-archive-and-search-index-7b9c6d5f4
- apiVersion: v1
  kind: Event
  metadata:
    name: orders-event-store-replicated-with-archive-and-search-index.1880001
    namespace: shop
  involvedObject:
    apiVersion: apps/v1
    kind: StatefulSet
    name: orders-event-store-replicated-with-archive-and-search-index
    namespace: shop
    uid: b6c6fda0-64b5-5b0f-a04b-9a9fb6b98ba8
  type: Warning
  reason: FailedCreate
  message: 'create Pod orders-event-store-replicated-with-archive-and-search-index-0 in StatefulSet orders-event-store-replicated-with-archive-and-search-index failed error: Pod "orders-event-store-replicated-with-archive-and-search-index-0" is invalid: metadata.labels: Invalid value: "orders-event-store-replicated-with-archive-and-search-index-7b9c6d5f4": must be no more than 63 characters'
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:54:00Z'
  source:
    component: statefulset-controller
