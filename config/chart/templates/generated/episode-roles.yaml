{{- /* Generated from config/base/episode-roles.yaml by `go test ./config -run Chart -update`. DO NOT EDIT. */}}
# Whoever may view a namespace may read its episodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-history
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [unstick.dev]
  resources: [episodes]
  verbs: [get, list, watch]
---
# The episodes of objects that have no namespace are kept in unstick's own.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cluster-episodes
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
rules:
- apiGroups: [unstick.dev]
  resources: [episodes]
  verbs: [get, list, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cluster-episodes
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cluster-episodes}
subjects:
- {kind: ServiceAccount, name: unstick, namespace: {{ quote .Release.Namespace }}}
