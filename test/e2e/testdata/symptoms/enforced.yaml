# unstick fails the runs of the first, and replaces the pod of the second once its probe is removed.
# The probe is slow, as the kubelet drops most Events after the first 25.
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: billing}
spec:
  schedule: "0 0 1 1 *" # The test starts its runs.
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 1
          containers:
          - {name: app, image: "localhost/busybox:1", command: ["true"], envFrom: [{secretRef: {name: gone}}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost/busybox:1
        command: [sleep, "86400"]
        readinessProbe: {tcpSocket: {port: 1}, periodSeconds: 15}
