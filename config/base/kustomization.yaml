# What every installation shares. It runs nothing, and grants no right to any workload.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- account.yaml
- roles.yaml
- optional-roles.yaml
- admit-updates.yaml
- admit-deletes.yaml
- admit-events.yaml
- admit-leases.yaml
- episodes.yaml
- episode-roles.yaml
- admit-episodes.yaml
configMapGenerator:
- name: unstick-policy
  namespace: unstick
  files: [policy.yaml]
  options:
    # Under a fixed name a change reaches running pods, which the stop switch relies on.
    disableNameSuffixHash: true
labels:
- pairs: {app.kubernetes.io/name: unstick}
