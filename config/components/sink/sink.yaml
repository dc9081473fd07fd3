apiVersion: eventing.knative.dev/v1
kind: Broker
metadata:
  name: unstick-signals
  namespace: unstick
  labels:
    app.kubernetes.io/name: unstick
spec:
  # The default Broker makes the sender wait for every retry of every subscriber.
  delivery:
    retry: 2
    backoffPolicy: exponential
    backoffDelay: PT0.2S
    timeout: PT5S
---
apiVersion: sources.knative.dev/v1
kind: SinkBinding
metadata:
  name: unstick
  namespace: unstick
  labels:
    app.kubernetes.io/name: unstick
spec:
  subject: {apiVersion: serving.knative.dev/v1, kind: Service, name: unstick}
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: unstick-signals}
