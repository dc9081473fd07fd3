apiVersion: sources.knative.dev/v1
kind: PingSource
metadata:
  name: unstick
spec:
  # All namespaces tick together, so they share one waking. A ping every minute would never let it sleep.
  schedule: "*/5 * * * *"
  ceOverrides:
    extensions:
      namespace: set-by-the-overlay
  sink:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: unstick, namespace: unstick}
