{{- /* Generated from config/base/roles.yaml by `go test ./config -run Chart -update`. DO NOT EDIT. */}}
# A Namespace carries the mode, a Node tells whether it is lost or being drained,
# and a StorageClass whether a claim is right to wait.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-cluster
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
rules:
# An outage is one message, in however many namespaces its episodes are.
- apiGroups: [unstick.dev]
  resources: [episodes]
  verbs: [list]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list]
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-observe
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [get, list, watch, create]
- apiGroups: [""]
  resources: [persistentvolumeclaims, serviceaccounts]
  verbs: [get, list]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, watch]
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [get, list]
- apiGroups: [apps]
  resources: [daemonsets, deployments, replicasets, statefulsets]
  verbs: [get, list]
- apiGroups: [unstick.dev]
  resources: [episodes]
  verbs: [get, list, create, update, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list]
# The owners below are read for their opt-out.
- apiGroups: [argoproj.io]
  resources: [cronworkflows, workflows]
  verbs: [get, list]
- apiGroups: [flyte.lyft.com]
  resources: [flyteworkflows]
  verbs: [get, list]
- apiGroups: [flyte.org]
  resources: [taskactions]
  verbs: [get, list]
- apiGroups: [jobset.x-k8s.io]
  resources: [jobsets]
  verbs: [get, list]
- apiGroups: [keda.sh]
  resources: [scaledjobs]
  verbs: [get, list]
- apiGroups: [kubeflow.org]
  resources: [scheduledworkflows]
  verbs: [get, list]
- apiGroups: [sparkoperator.k8s.io]
  resources: [scheduledsparkapplications, sparkapplications]
  verbs: [get, list]
- apiGroups: [tekton.dev]
  resources: [pipelineruns, taskruns]
  verbs: [get, list]
- apiGroups: [trainer.kubeflow.org]
  resources: [trainjobs]
  verbs: [get, list]
---
# RBAC cannot name fields. admit-updates.yaml and admit-deletes.yaml narrow these verbs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-enforce
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [patch, delete]
- apiGroups: [""]
  resources: [pods/status]
  verbs: [patch]
- apiGroups: [batch]
  resources: [jobs, jobs/status]
  verbs: [patch]
# Evidence is an annotation. Writing it through the status needs no right to the spec.
- apiGroups: [batch]
  resources: [cronjobs/status]
  verbs: [patch]
- apiGroups: [apps]
  resources: [deployments/status, replicasets/status, statefulsets/status]
  verbs: [patch]
# The budget is created by PUT, the one way in which RBAC can limit a create by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [unstick-budget]
  verbs: [get, create, update]
---
# Outages and the cluster's budget are counted on one Lease in the namespace default. admit-leases.yaml narrows this.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-lease
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [unstick-cluster]
  verbs: [get, create, update]
---
# For the ApiServerSource's adapter, which has an account of its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-source
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
rules:
- apiGroups: [""]
  resources: [events, pods]
  verbs: [get, list, watch]
