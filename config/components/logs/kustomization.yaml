# For an enrolment: lets unstick read logs, which the policy's evidence.logLines needs.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- binding.yaml
