# For the installation: serves /metrics on port 9464. A Service that scales to zero is better
# served by OTEL_EXPORTER_OTLP_ENDPOINT; see examples/install.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: Service|Deployment, name: unstick}
  patch: |-
    - op: add
      path: /spec/template/spec/containers/0/env/-
      value: {name: UNSTICK_METRICS_ADDRESS, value: ":9464"}
- target: {kind: Service|Deployment, name: unstick}
  patch: |-
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: unstick
    spec:
      template:
        metadata:
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "9464"
# Serving allows a container only the one port that it routes to.
- target: {kind: Deployment, name: unstick}
  patch: |-
    - op: add
      path: /spec/template/spec/containers/0/ports/-
      value: {name: metrics, containerPort: 9464}
