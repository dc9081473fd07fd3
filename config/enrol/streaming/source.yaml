apiVersion: v1
kind: ServiceAccount
metadata:
  name: unstick-source
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unstick-source
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-source}
subjects:
- {kind: ServiceAccount, name: unstick-source}
---
apiVersion: sources.knative.dev/v1
kind: ApiServerSource
metadata:
  name: unstick
spec:
  serviceAccountName: unstick-source
  # With the object in the event, a healthy pod costs no API call.
  mode: Resource
  # Not Jobs: one that cannot create pods says so in an Event. Not events.k8s.io: it repeats these Events.
  resources:
  - {apiVersion: v1, kind: Pod}
  - {apiVersion: v1, kind: Event}
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: unstick}
