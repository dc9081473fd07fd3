{{/* What the pods of both runtimes share. */}}
{{- define "unstick.podLabels" -}}
{{- toYaml (merge (dict "app.kubernetes.io/name" "unstick") (.Values.podLabels | default dict)) }}
{{- end }}

{{- define "unstick.podAnnotations" -}}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- if include "unstick.scraped" . }}
{{- $annotations = merge $annotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" "9464") }}
{{- end }}
{{- with $annotations }}{{ toYaml . }}{{ end }}
{{- end }}

{{- define "unstick.podSpec" -}}
serviceAccountName: unstick
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
{{- range . }}
- name: {{ quote . }}
{{- end }}
{{- end }}
volumes:
- name: policy
  configMap: {name: unstick-policy}
{{- /* A missing Secret must not leave unstick itself stuck. */}}
{{- range $name := list "airflow" "slack" }}
{{- with (get $.Values $name).existingSecret }}
- name: {{ $name }}
  secret: {secretName: {{ quote . }}, optional: true}
{{- end }}
{{- end }}
{{- end }}

{{- define "unstick.container" -}}
name: unstick
image: {{ include "unstick.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
volumeMounts:
- {name: policy, mountPath: /etc/unstick, readOnly: true}
{{- if .Values.airflow.existingSecret }}
- {name: airflow, mountPath: /etc/airflow, readOnly: true}
{{- end }}
{{- if .Values.slack.existingSecret }}
- {name: slack, mountPath: /etc/unstick-slack, readOnly: true}
{{- end }}
env:
- {name: UNSTICK_POLICY, value: /etc/unstick/policy.yaml}
- {name: GOMEMLIMIT, value: {{ quote .Values.goMemLimit }}}
{{- if eq .Values.runtime "standalone" }}
- {name: PORT, value: "8080"}
{{- end }}
{{- if include "unstick.scraped" . }}
- {name: UNSTICK_METRICS_ADDRESS, value: ":9464"}
{{- end }}
{{- with .Values.metrics.otlpEndpoint }}
- {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote . }}}
{{- end }}
{{- with .Values.env }}
{{ toYaml . }}
{{- end }}
{{- end }}
