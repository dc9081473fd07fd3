# Access, the sweep, and every change to a pod or an Event as it happens.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../sweep-only
- source.yaml
- broker.yaml
patches:
- target: {kind: PingSource, name: unstick}
  patch: |-
    - op: replace
      path: /spec/sink/ref
      value: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: unstick}
labels:
- pairs: {app.kubernetes.io/name: unstick}
