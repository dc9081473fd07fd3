# The Knative Service, with one sweep of every namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: unstick
resources:
- ../knative
- ../enrol/sweep-only
components:
- ../components/everywhere
