# Whoever may view a namespace may read its episodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-history
  labels:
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
  namespace: unstick
rules:
- apiGroups: [unstick.dev]
  resources: [episodes]
  verbs: [get, list, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cluster-episodes
  namespace: unstick
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cluster-episodes}
subjects:
- {kind: ServiceAccount, name: unstick, namespace: unstick}
