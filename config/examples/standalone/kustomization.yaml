# Enrols the namespace apps with the plain Deployment, and allows template patches.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: apps
resources:
- ../../enrol/access
components:
- ../../components/templates
