# The plain Deployment for every namespace, with logs, scraped metrics and a sink.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../cluster-wide-standalone
components:
- ../../components/metrics
- ../../components/logs
- ../../components/everywhere
patches:
- target: {kind: Deployment, name: unstick}
  patch: |-
    - op: add
      path: /spec/template/spec/containers/0/env/-
      value: {name: K_SINK, value: "http://event-collector.monitoring"}
