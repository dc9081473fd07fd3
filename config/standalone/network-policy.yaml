# With --watch nobody needs to send events, so only the metrics port is open to other pods.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: unstick
  namespace: unstick
  labels:
    app.kubernetes.io/name: unstick
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: unstick
  policyTypes: [Ingress]
  ingress:
  - ports:
    - port: 9464
