{{- /* Generated from config/base/optional-roles.yaml by `go test ./config -run Chart -update`. DO NOT EDIT. */}}
# Each role grants nothing until the component of its name binds it. They are declared here so
# that deleting one namespace's overlay does not take a role away from the others.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-logs
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
rules:
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-templates
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
rules:
- apiGroups: [apps]
  resources: [deployments, statefulsets]
  verbs: [patch]
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-foundationdb
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
rules:
- apiGroups: [apps.foundationdb.org]
  resources: [foundationdbclusters]
  verbs: [get, list]
- apiGroups: [""]
  resources: [services]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-foundationdb-delete
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
rules:
- apiGroups: [""]
  resources: [persistentvolumeclaims, services]
  verbs: [delete]
