mode: enforce
maxMode: enforce
systemNamespaces: [kube-*, platform]
causes:
  volume-source-missing: {grace: 30s}
  image-pull-failing: {grace: 1h, action: remedy}
  leftover: {action: remedy}
  init-order: {patchTemplate: true}
  sidecar-outlives: {uploadGrace: 1h30m}
  pods-delayed: {action: ignore}
overrides:
- namespaces: [team-*]
  mode: observe
  causes:
    crash-loop: {grace: 1h}
- selector: tier in (gold,silver)
  causes:
    crash-loop: {grace: 2h, action: explain}
sidecars:
- {name: pgbouncer, role: database-proxy}
- {image: acme/log-shipper, role: uploader}
owners:
- {apiVersion: example.com/v1, kind: Analysis, resource: analyses}
messages:
- cause: volume-refused
  match: 'share (?P<share>\S+) was retired'
  summary: share ${share} was retired
  fix: mount its successor
guards:
  budget: {actions: 20, window: 5m}
  sharedCause: {workloads: 3, hold: 2h}
  complaintWithin: 12m
  deletesPerSecond: 50
piles: {keep: 5, ownerless: true, engines: true}
workers: {maxGrace: 4m, deleteAfter: 20m}
evidence: {logLines: 20}
airflow:
- namespace: airflow
  url: https://airflow-api-server.airflow:8080
  executor: hybrid
  kubernetesQueue: pods
  credentialsFile: /etc/airflow/login
  caFile: /etc/airflow/ca.crt
  version: 3
  timeout: 3s
  selector: release=airflow
