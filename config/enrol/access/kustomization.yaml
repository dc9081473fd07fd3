# Gives unstick access to the namespace of the overlay that includes this.
# It acts there only once the namespace's mode is enforce.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bindings.yaml
labels:
- pairs: {app.kubernetes.io/name: unstick}
