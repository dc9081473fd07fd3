# For an enrolment: leaves out the right to act, so that no label can switch it on.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: RoleBinding|ClusterRoleBinding, name: unstick-enforce}
  patch: |-
    $patch: delete
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: unstick-enforce
