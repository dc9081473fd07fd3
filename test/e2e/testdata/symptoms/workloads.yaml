# Each falls short of its spec in one way.
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: readiness}
spec:
  selector: {matchLabels: {app: readiness}}
  template:
    metadata: {labels: {app: readiness}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost/busybox:1
        command: [sleep, "86400"]
        readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 5}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: liveness}
spec:
  selector: {matchLabels: {app: liveness}}
  template:
    metadata: {labels: {app: liveness}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost/busybox:1
        command: [sleep, "86400"]
        livenessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 2, failureThreshold: 1}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: always-fails}
spec:
  schedule: "0 0 1 1 *" # The test starts its runs.
  failedJobsHistoryLimit: 2
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 1
          containers:
          - {name: app, image: "localhost/busybox:1", command: ["false"]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: scratch}
spec: {storageClassName: fast-ssd, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: etl}
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      volumes: [{name: data, persistentVolumeClaim: {claimName: scratch}}]
      containers:
      - {name: app, image: "localhost/busybox:1", command: ["true"]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      initContainers:
      - {name: wait-for-db, image: "localhost/busybox:1", command: [sh, -c, "until nc 127.0.0.1 5432; do sleep 30; done"]}
      containers:
      - {name: app, image: "localhost/busybox:1", command: ["true"]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: report}
spec:
  template:
    metadata: {annotations: {kubectl.kubernetes.io/default-container: main}}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
      - {name: main, image: "localhost/busybox:1", command: ["true"]}
      - {name: metrics, image: "localhost/busybox:1", command: [sleep, "86400"]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: held, finalizers: [example.com/backup]}
spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: finalized, finalizers: [example.com/hook]}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
      - {name: app, image: "localhost/busybox:1", command: ["true"]}
