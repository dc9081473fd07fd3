{{- if eq .Values.runtime "knative" }}
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: unstick
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
    networking.knative.dev/visibility: cluster-local
spec:
  template:
    metadata:
      labels: {{- include "unstick.podLabels" . | nindent 8 }}
      {{- $scaling := dict
        "autoscaling.knative.dev/min-scale" "0"
        "autoscaling.knative.dev/max-scale" "3"
        "autoscaling.knative.dev/target" "100"
        "autoscaling.knative.dev/window" "6s" }}
      annotations: {{- merge (include "unstick.podAnnotations" . | fromYaml) $scaling | toYaml | nindent 8 }}
    spec:
      {{- include "unstick.podSpec" . | nindent 6 }}
      timeoutSeconds: 90
      containers:
      - args: [serve]
        {{- include "unstick.container" . | nindent 8 }}
        ports:
        - containerPort: 8080
        readinessProbe:
          httpGet: {path: /health/readiness}
        livenessProbe:
          httpGet: {path: /health/liveness}
          timeoutSeconds: 5
{{- end }}
