# For an enrolment: lets unstick find what removed FoundationDB process groups leave behind.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- binding.yaml
