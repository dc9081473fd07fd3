# A quota allows no pods, and the status of the DaemonSet does not even count its nodes. Fix: raise the quota.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: probe
    namespace: shop
    uid: 608c4dd2-a2eb-5005-9c13-94cfd1b052c1
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    selector:
      matchLabels:
        app: probe
    template:
      metadata:
        labels:
          app: probe
      spec:
        restartPolicy: Always
        containers:
        - name: probe
          image: registry.example.com/shop/probe:1.4
  status:
    currentNumberScheduled: 0
    desiredNumberScheduled: 0
    numberMisscheduled: 0
    numberReady: 0
- apiVersion: v1
  kind: Event
  metadata:
    name: probe.1880002
    namespace: shop
  involvedObject:
    apiVersion: apps/v1
    kind: DaemonSet
    name: probe
    namespace: shop
    uid: 608c4dd2-a2eb-5005-9c13-94cfd1b052c1
  type: Warning
  reason: FailedCreate
  message: 'Error creating: pods "probe-w8n2c" is forbidden: exceeded quota: frozen, requested: pods=1, used: pods=0, limited: pods=0'
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:55:00Z'
  source:
    component: daemonset-controller
