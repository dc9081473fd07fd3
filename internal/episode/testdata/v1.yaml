apiVersion: unstick.dev/v1
kind: Episode
metadata:
  name: nightly-0c40d759-1
  namespace: etl
  labels: {team: data, unstick/active: "true", unstick/workload-hash: "19c598a52445226df1ee"}
spec: {workload: cronjob/nightly, cause: volume-source-missing, since: "2026-03-02T11:20:00Z", clusterScoped: true}
status:
  outcome: healed
  reason: Unchanged
  ended: "2026-03-02T12:10:00Z"
  observed: "2026-03-02T12:15:00Z"
  labels: {team: data}
  incident: Secret "db-login"
  finding:
    since: "2026-03-02T11:20:00Z"
    due: "2026-03-02T11:25:00Z"
    summary: Secret "db-login" does not exist
    fix: create it
    commands: [kubectl -n etl get secrets]
    evidence: secret "db-login" not found
    remedy: {action: fail-job, status: held, guard: mode, reason: the namespace's mode is observe, release: label the Namespace}
  object: {apiVersion: v1, kind: Pod, resource: pods, name: nightly-1-x7k2p, uid: pod-uid, generation: 1, digest: 1f2e3d4c5b6a79880716}
  owner: {apiVersion: batch/v1, kind: CronJob, resource: cronjobs, name: nightly, uid: cronjob-uid, generation: 3, digest: 61708897a6b5c4d3e2f1}
  stuckADayLater: true
  wouldHave: {action: fail-job, target: Job/nightly-1, at: "2026-03-02T11:26:00Z", since: "2026-03-02T11:20:00Z"}
  actions:
  - {action: fail-job, target: Job/nightly-1, at: "2026-03-02T11:40:00Z", since: "2026-03-02T11:20:00Z", error: etcd is unavailable, approvedBy: admin}
  applied: 1
  delivered:
    alert: {alertname: WorkloadStuck, namespace: etl, workload: cronjob/nightly, cause: volume-source-missing, team: data}
    resolved: "2026-03-02T12:15:01Z"
    stuck: "2026-03-02T11:30:01Z"
    action: "2026-03-02T11:40:01Z"
    end: "2026-03-02T12:15:01Z"
    outage: true
    claimedUntil: "2026-03-02T12:15:30Z"
