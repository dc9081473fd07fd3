apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unstick-foundationdb-delete
  labels:
    app.kubernetes.io/name: unstick
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-foundationdb-delete}
subjects:
- {kind: ServiceAccount, name: unstick, namespace: unstick}
