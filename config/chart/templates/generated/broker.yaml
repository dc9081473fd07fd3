{{- /* Generated from config/enrol/streaming/broker.yaml by `go test ./config -run Chart -update`. DO NOT EDIT. */}}
{{- if include "unstick.streaming" . }}
apiVersion: eventing.knative.dev/v1
kind: Broker
metadata:
  name: unstick
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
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
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  broker: unstick
  filters:
  - exact: {kind: Pod}
  - any:
    - exact: {type: dev.knative.apiserver.resource.add}
    - exact: {type: dev.knative.apiserver.resource.update}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: unstick, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: unstick-events
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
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
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: unstick, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: unstick-sweeps
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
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
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: unstick, namespace: {{ quote .Release.Namespace }}}
{{- end }}
