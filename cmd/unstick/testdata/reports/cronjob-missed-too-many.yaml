# After a night without a control plane the CronJob starts nothing. Fix: set startingDeadlineSeconds.
apiVersion: v1
kind: List
items:
- apiVersion: batch/v1
  kind: CronJob
  metadata:
    name: digest
    namespace: shop
    uid: d594eb78-26ab-526e-bce5-2cacaf97da5f
    creationTimestamp: '2026-12-11T14:40:00Z'
    generation: 1
  spec:
    schedule: '*/5 * * * *'
    concurrencyPolicy: Allow
    suspend: false
    jobTemplate:
      spec:
        template:
          spec:
            restartPolicy: Never
            containers:
            - name: digest
              image: registry.example.com/shop/digest:1.4
  status:
    lastScheduleTime: '2026-12-24T21:00:00Z'
    lastSuccessfulTime: '2026-12-24T21:01:00Z'
- apiVersion: v1
  kind: Event
  metadata:
    name: digest.1880018
    namespace: shop
  involvedObject:
    apiVersion: batch/v1
    kind: CronJob
    name: digest
    namespace: shop
    uid: d594eb78-26ab-526e-bce5-2cacaf97da5f
  type: Warning
  reason: FailedNeedsStart
  message: 'Cannot determine if job needs to be started: too many missed start times (> 100). Set or decrease .spec.startingDeadlineSeconds or check clock skew'
  count: 330
  firstTimestamp: '2026-12-25T11:05:00Z'
  lastTimestamp: '2026-12-25T11:59:00Z'
  source:
    component: cronjob-controller
