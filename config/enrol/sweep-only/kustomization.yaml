# Access, and a sweep every five minutes. No pod runs in the enrolled namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../access
- ping.yaml
configurations:
- namespace-fields.yaml
labels:
- pairs: {app.kubernetes.io/name: unstick}
