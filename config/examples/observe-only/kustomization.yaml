# Enrols the namespace payments, where unstick can never act.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: payments
resources:
- ../../enrol/streaming
components:
- ../../components/observe-only
