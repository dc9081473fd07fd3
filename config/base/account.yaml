apiVersion: v1
kind: Namespace
metadata:
  name: unstick
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# The admission policies know this account by its name and namespace.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unstick
  namespace: unstick
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: unstick-cluster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-cluster}
subjects:
- {kind: ServiceAccount, name: unstick, namespace: unstick}
---
# Not a RoleBinding in default, which an overlay's namespace field would move.
# The role names the Lease, and the admission policy its namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: unstick-lease
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-lease}
subjects:
- {kind: ServiceAccount, name: unstick, namespace: unstick}
---
# For the Event that says that the policy is broken.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: unstick
  namespace: unstick
rules:
- apiGroups: [""]
  resources: [events]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unstick
  namespace: unstick
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unstick}
subjects:
- {kind: ServiceAccount, name: unstick, namespace: unstick}
