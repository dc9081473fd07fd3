{{- if eq .Values.runtime "knative" }}
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata:
  name: unstick
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "unstick.labels" . | nindent 4 }}
spec:
  schedule: {{ quote .Values.knative.schedule }}
  sink:
    {{- if include "unstick.streaming" . }}
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: unstick}
    {{- else }}
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: unstick, namespace: {{ quote .Release.Namespace }}}
    {{- end }}
{{- end }}
{{- if include "unstick.streaming" . }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unstick-source
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "unstick.labels" . | nindent 4 }}
---
# One adapter serves every enrolled namespace. It runs here, where no team's ResourceQuota can refuse it.
apiVersion: sources.knative.dev/v1
kind: ApiServerSource
metadata:
  name: unstick
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "unstick.labels" . | nindent 4 }}
spec:
  serviceAccountName: unstick-source
  mode: Resource
  resources:
  - {apiVersion: v1, kind: Pod}
  - {apiVersion: v1, kind: Event}
  namespaceSelector:
    matchExpressions:
    # Without unstick's own namespace: the changes to its pod as it stops would wake it again.
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [{{ quote .Release.Namespace }}, knative-eventing, knative-serving, kube-node-lease, kube-public, kube-system]
    - key: unstick/mode
      operator: NotIn
      values: ["off"]
    {{- with .Values.namespaces }}
    - key: kubernetes.io/metadata.name
      operator: In
      values: {{ toJson . }}
    {{- end }}
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: unstick}
{{- end }}
