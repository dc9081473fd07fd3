{{- /* Generated from config/base/account.yaml by `go test ./config -run Chart -update`. DO NOT EDIT. */}}
# The admission policies know this account by its name and namespace.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unstick
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: unstick-cluster
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-cluster}
subjects:
- {kind: ServiceAccount, name: unstick, namespace: {{ quote .Release.Namespace }}}
---
# Not a RoleBinding in default, which an overlay's namespace field would move.
# The role names the Lease, and the admission policy its namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: unstick-lease
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-lease}
subjects:
- {kind: ServiceAccount, name: unstick, namespace: {{ quote .Release.Namespace }}}
---
# For the Event that says that the policy is broken.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: unstick
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
rules:
- apiGroups: [""]
  resources: [events]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unstick
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unstick}
subjects:
- {kind: ServiceAccount, name: unstick, namespace: {{ quote .Release.Namespace }}}
