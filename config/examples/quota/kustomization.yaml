# Enrols the namespace reports, which has a ResourceQuota on requests.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: reports
resources:
- ../../enrol/streaming
components:
- ../../components/default-requests
