# The Knative Service, with one source and one sweep for every namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: unstick
resources:
- ../knative
- ../enrol/streaming
components:
- ../components/everywhere
