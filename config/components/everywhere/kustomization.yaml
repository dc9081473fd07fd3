# Widens the enrolment and the components listed before this one to every namespace.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: RoleBinding, name: unstick-.*}
  options: {allowKindChange: true}
  patch: |-
    - {op: replace, path: /kind, value: ClusterRoleBinding}
# A ping that names no namespace sweeps all that are not off.
- target: {kind: PingSource, name: unstick}
  patch: |-
    apiVersion: sources.knative.dev/v1
    kind: PingSource
    metadata:
      name: unstick
    spec:
      ceOverrides: null
# Without unstick's own namespace: the changes to its pod as it stops would wake it again.
- target: {kind: ApiServerSource, name: unstick}
  patch: |-
    - op: add
      path: /spec/namespaceSelector
      value:
        matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: [unstick, knative-eventing, knative-serving, kube-node-lease, kube-public, kube-system]
        - key: unstick/mode
          operator: NotIn
          values: ["off"]
