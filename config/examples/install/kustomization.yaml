# The Knative Service with a policy of your own, Airflow's credentials, notifications, a sink and pushed metrics.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../knative
components:
- ../../components/airflow
- ../../components/sink
- ../../components/slack
configMapGenerator:
- name: unstick-policy
  namespace: unstick
  behavior: replace
  files: [policy.yaml]
  options: {disableNameSuffixHash: true}
patches:
- target: {kind: Service, name: unstick}
  patch: |-
    - op: add
      path: /spec/template/spec/containers/0/env/-
      value: {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://otel-collector.monitoring:4318"}
