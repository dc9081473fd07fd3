{{/* Names are fixed, as the roles and admission policies are the cluster's. So a cluster has one release. */}}
{{- define "unstick.labels" -}}
app.kubernetes.io/name: unstick
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "unstick.image" -}}
{{- $image := .Values.image }}
{{- required "set image.repository to an image that the cluster can pull" $image.repository }}
{{- if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end }}
{{- end }}

{{/* Each of these is "true" or empty. */}}
{{- define "unstick.streaming" -}}
{{- if and (eq .Values.runtime "knative") .Values.knative.streaming }}true{{ end }}
{{- end }}

{{- define "unstick.scraped" -}}
{{- if or .Values.metrics.enabled .Values.metrics.podMonitor.enabled }}true{{ end }}
{{- end }}
