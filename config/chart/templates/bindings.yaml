{{- /* Each role to bind, with its account. */}}
{{- $accounts := dict "observe" "unstick" }}
{{- range $role, $wanted := .Values.roles }}
{{- if $wanted }}{{ $_ := set $accounts $role "unstick" }}{{ end }}
{{- end }}
{{- if include "unstick.streaming" . }}{{ $_ := set $accounts "source" "unstick-source" }}{{ end }}

{{- range $namespace := .Values.namespaces | default (list "") }}
{{- range $role, $account := $accounts }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: unstick-{{ $role }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "unstick.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-{{ $role }}}
subjects:
- {kind: ServiceAccount, name: {{ $account }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
