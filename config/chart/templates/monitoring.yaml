{{- if .Values.metrics.podMonitor.enabled }}
{{- if eq .Values.runtime "knative" }}
{{- fail "metrics.podMonitor needs the standalone runtime: with knative, set metrics.otlpEndpoint" }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: unstick
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "unstick.labels" . | fromYaml) (.Values.metrics.podMonitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: unstick
  podMetricsEndpoints:
  # The label `namespace` is that of a workload, and not unstick's own.
  - {port: metrics, honorLabels: true}
{{- end }}
{{- if .Values.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: unstick
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "unstick.labels" . | fromYaml) (.Values.alerts.labels | default dict) | toYaml | nindent 4 }}
spec: {{- .Files.Get "files/rules.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: unstick-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "unstick.labels" . | fromYaml) (.Values.dashboard.labels | default dict) | toYaml | nindent 4 }}
data:
  unstick.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
