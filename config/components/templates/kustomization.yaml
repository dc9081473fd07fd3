# For an enrolment: lets unstick reorder init containers, which the policy's patchTemplate needs.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- binding.yaml
