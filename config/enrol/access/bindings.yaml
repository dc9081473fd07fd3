apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unstick-observe
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-observe}
subjects:
- {kind: ServiceAccount, name: unstick, namespace: unstick}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unstick-enforce
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-enforce}
subjects:
- {kind: ServiceAccount, name: unstick, namespace: unstick}
