apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unstick-logs
  labels:
    app.kubernetes.io/name: unstick
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-logs}
subjects:
- {kind: ServiceAccount, name: unstick, namespace: unstick}
