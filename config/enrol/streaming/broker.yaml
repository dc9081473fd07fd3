apiVersion: eventing.knative.dev/v1
kind: Broker
metadata:
  name: unstick
spec:
  # The source sends nothing more while an event is being retried, for over three minutes by
  # default. A hint is not worth that: the sweep finds whatever is dropped.
  delivery:
    retry: 2
    backoffPolicy: exponential
    backoffDelay: PT0.5S
    timeout: PT10S
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: unstick-pods
spec:
  broker: unstick
  filters:
  - exact: {kind: Pod}
  - any:
    - exact: {type: dev.knative.apiserver.resource.add}
    - exact: {type: dev.knative.apiserver.resource.update}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: unstick, namespace: unstick}
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: unstick-events
spec:
  broker: unstick
  filters:
  - exact: {kind: Event}
  # An update only repeats an Event, and would keep the function awake for as long as anything is stuck.
  # While a remedy is coming, the function watches for those itself.
  - exact: {type: dev.knative.apiserver.resource.add}
  # Not the Events that unstick itself writes.
  - not:
      prefix: {name: unstick.}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: unstick, namespace: unstick}
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: unstick-sweeps
spec:
  broker: unstick
  filters:
  - exact: {type: dev.knative.sources.ping}
  # A cold start, and then a sweep of up to 20 s.
  delivery:
    retry: 2
    backoffPolicy: exponential
    backoffDelay: PT5S
    timeout: PT60S
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: unstick, namespace: unstick}
