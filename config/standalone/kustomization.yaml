# unstick as a plain Deployment, for clusters without Knative. Enrol namespaces with enrol/access.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../base
- deployment.yaml
- network-policy.yaml
