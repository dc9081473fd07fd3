# For the installation: sends findings, actions and sweep summaries to the Broker unstick-signals.
# Needs Knative Eventing and the Knative Service.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- sink.yaml
