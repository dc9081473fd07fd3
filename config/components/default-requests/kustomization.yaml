# For a streaming enrolment under a ResourceQuota on requests. Eventing gives its adapter no requests and has
# no field for them, so the quota refuses that pod. These defaults reach every pod of the namespace that has none.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- limit-range.yaml
