# Enrols the namespace batch.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: batch
resources:
- ../../enrol/streaming
