# standalone is a plain Deployment that watches the API server, and is the smaller.
# knative is a Service that scales to zero, and needs Knative Serving and Eventing.
runtime: standalone

image:
  # Required. The Dockerfile or ko builds the image.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  # Takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# The namespaces to enrol, which must exist. None means all.
namespaces: []

# The policy file. `unstick policy` prints every setting with its default. A change needs no restart.
policy:
  # The mode of a namespace that has no unstick/mode label. Write "off" in quotes.
  mode: observe
  # The stop switch: observe stops every action, whatever the labels say.
  maxMode: enforce

# The roles that are bound in the enrolled namespaces, besides the one that observes.
roles:
  # Without it no label can make unstick act.
  enforce: true
  # For the policy's evidence.logLines.
  logs: false
  # For the policy's patchTemplate.
  templates: false
  # To find what removed FoundationDB process groups leave behind, and to delete it.
  foundationdb: false
  foundationdb-delete: false

admissionPolicies:
  # They hold unstick's account to its remedies, and need Kubernetes 1.30. Without them, set roles.enforce to false.
  enabled: true

slack:
  # A Secret whose key `url` holds an incoming webhook. Alertmanager needs only policy.notify.alertmanager.url.
  existingSecret: ""

airflow:
  # A Secret to mount at /etc/airflow, for the policy's credentialsFile and caFile.
  existingSecret: ""

metrics:
  # Serves /metrics on port 9464.
  enabled: false
  # Pushes metrics, which suits a Service that scales to zero better.
  otlpEndpoint: ""
  # For the Prometheus Operator, with the standalone runtime. It also serves /metrics.
  podMonitor: {enabled: false, labels: {}}

# A PrometheusRule, for the Prometheus Operator.
alerts: {enabled: false, labels: {}}

# A ConfigMap for Grafana's dashboard sidecar. The panels use the recording rules of `alerts`.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 256Mi}
# Keep it below the memory limit.
goMemLimit: 200MiB

securityContext:
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  readOnlyRootFilesystem: true
  runAsNonRoot: true
  # On OpenShift, set it to null.
  runAsUser: 65532
  seccompProfile: {type: RuntimeDefault}

# More variables for the container, such as K_SINK.
env: []
podAnnotations: {}
podLabels: {}

standalone:
  replicas: 1
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

knative:
  # Sends every change to a pod or an Event through a Broker, at the cost of one always-on adapter pod.
  # Without it there is only the sweep.
  streaming: true
  # When to sweep.
  schedule: "*/5 * * * *"
