# No default limit: that could get other pods killed.
apiVersion: v1
kind: LimitRange
metadata:
  name: unstick-default-requests
  labels:
    app.kubernetes.io/name: unstick
spec:
  limits:
  - type: Container
    defaultRequest: {cpu: 10m, memory: 48Mi}
