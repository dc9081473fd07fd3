# For an enrolment, beside foundationdb: lets unstick delete those claims and Services.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- binding.yaml
