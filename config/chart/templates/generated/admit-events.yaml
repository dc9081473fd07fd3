{{- /* Generated from config/base/admit-events.yaml by `go test ./config -run Chart -update`. DO NOT EDIT. */}}
{{- if .Values.admissionPolicies.enabled }}
# People and programs, unstick among them, believe what the kubelet's Events say.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: unstick-events
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE]
      resources: [events]
  matchConditions:
  - name: unstick
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:unstick'
  validations:
  - message: unstick may write Events only as the component unstick
    reason: Forbidden
    expression: >-
      dyn(object).?source.?component.orValue('') == 'unstick' &&
      dyn(object).?reportingComponent.orValue('') == 'unstick'

  # The Trigger for Events drops these by name, so that they cannot wake the function.
  - message: the names of unstick's Events must start with "unstick."
    reason: Forbidden
    expression: object.metadata.name.startsWith('unstick.')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: unstick-events
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  policyName: unstick-events
  validationActions: [Deny]
{{- end }}
