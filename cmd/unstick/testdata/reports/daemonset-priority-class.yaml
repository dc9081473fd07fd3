# The priority class is not allowed in this namespace. Fix: another class or namespace.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: net-agent
    namespace: shop
    uid: d8200595-ed64-5158-89a1-1b3c3a78fd91
    creationTimestamp: '2026-12-25T10:30:00Z'
    generation: 1
  spec:
    selector:
      matchLabels:
        app: net-agent
    template:
      metadata:
        labels:
          app: net-agent
      spec:
        restartPolicy: Always
        containers:
        - name: net-agent
          image: registry.example.com/shop/net-agent:1.4
        priorityClassName: system-node-critical
  status:
    currentNumberScheduled: 0
    desiredNumberScheduled: 0
    numberMisscheduled: 0
    numberReady: 0
- apiVersion: v1
  kind: Event
  metadata:
    name: net-agent.1880003
    namespace: shop
  involvedObject:
    apiVersion: apps/v1
    kind: DaemonSet
    name: net-agent
    namespace: shop
    uid: d8200595-ed64-5158-89a1-1b3c3a78fd91
  type: Warning
  reason: FailedCreate
  message: 'Error creating: pods "net-agent-" is forbidden: pods with system-node-critical priorityClass is not permitted in shop namespace'
  count: 20
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:53:00Z'
  source:
    component: daemonset-controller
