{{- if eq .Values.runtime "standalone" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unstick
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "unstick.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.standalone.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: unstick
  template:
    metadata:
      labels: {{- include "unstick.podLabels" . | nindent 8 }}
      {{- with include "unstick.podAnnotations" . }}
      annotations: {{- nindent 8 . }}
      {{- end }}
    spec:
      {{- include "unstick.podSpec" . | nindent 6 }}
      terminationGracePeriodSeconds: 60
      {{- range $field := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values.standalone $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
      - args: [serve, --watch]
        {{- include "unstick.container" . | nindent 8 }}
        ports:
        - {name: http, containerPort: 8080}
        {{- if include "unstick.scraped" . }}
        - {name: metrics, containerPort: 9464}
        {{- end }}
        readinessProbe:
          httpGet: {path: /health/readiness, port: http}
          timeoutSeconds: 5
        livenessProbe:
          httpGet: {path: /health/liveness, port: http}
          timeoutSeconds: 5
{{- end }}
