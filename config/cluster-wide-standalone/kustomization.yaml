# The plain Deployment, watching every namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: unstick
resources:
- ../standalone
- ../enrol/access
components:
- ../components/everywhere
