# unstick as a Knative Service. It sees nothing until a namespace is enrolled.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../base
- service.yaml
