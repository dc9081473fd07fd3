{{- $policy := deepCopy .Values.policy }}
{{- if .Values.slack.existingSecret }}
{{- $policy = merge $policy (dict "notify" (dict "slack" (dict "urlFile" "/etc/unstick-slack/url"))) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: unstick-policy
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "unstick.labels" . | nindent 4 }}
data:
  policy.yaml: |
    {{- toYaml $policy | nindent 4 }}
