# A quota refuses a Deployment's pods and a CronJob's Jobs.
apiVersion: v1
kind: ResourceQuota
metadata: {name: tight}
spec: {hard: {requests.memory: 16Mi, count/jobs.batch: "0"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost/busybox:1
        command: [sleep, "86400"]
        resources: {requests: {memory: 64Mi}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: billing}
spec:
  schedule: "* * * * *"
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 1
          containers:
          - {name: app, image: "localhost/busybox:1", command: ["true"]}
