# Nodes with no kubelet, so that the lab's own is neither lost nor cordoned. NS stands for the namespace.
apiVersion: v1
kind: Node
metadata: {name: NS-lost}
spec: {taints: [{key: example.com/stand-in, effect: NoSchedule}]}
---
apiVersion: v1
kind: Node
metadata: {name: NS-drained}
spec: {taints: [{key: example.com/stand-in, effect: NoSchedule}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: stranded}
spec:
  selector: {matchLabels: {app: stranded}}
  template:
    metadata: {labels: {app: stranded}}
    spec:
      terminationGracePeriodSeconds: 1
      nodeName: NS-lost
      containers:
      - name: app
        image: localhost/busybox:1
        command: [sleep, "86400"]
---
apiVersion: v1
kind: Pod
metadata: {name: guarded, labels: {app: guarded}}
spec: {nodeName: NS-drained, terminationGracePeriodSeconds: 0, containers: [{name: app, image: "localhost/busybox:1"}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: guarded}
spec: {minAvailable: 1, selector: {matchLabels: {app: guarded}}}
