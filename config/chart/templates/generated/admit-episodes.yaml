{{- /* Generated from config/base/admit-episodes.yaml by `go test ./config -run Chart -update`. DO NOT EDIT. */}}
{{- if .Values.admissionPolicies.enabled }}
# People decide whether to enforce from the history, so what has ended stays as it ended.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: unstick-episodes
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [unstick.dev]
      apiVersions: [v1]
      operations: [CREATE, UPDATE, DELETE]
      resources: [episodes]
  matchConditions:
  - name: unstick
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:unstick'
  variables:
  - name: old
    expression: "request.operation == 'CREATE' ? dyn({'metadata': {}}) : dyn(oldObject)"
  - name: new
    expression: dyn(object)
  validations:
  # Either would keep a namespace or an owner from being deleted.
  - message: unstick may not change the finalizers or owners of an episode
    reason: Forbidden
    expression: >-
      request.operation == 'DELETE' ||
      variables.new.metadata.?finalizers.orValue([]) == variables.old.metadata.?finalizers.orValue([]) &&
      variables.new.metadata.?ownerReferences.orValue([]) == variables.old.metadata.?ownerReferences.orValue([])

  - message: unstick may not change what an episode is about, or how it ended
    reason: Forbidden
    expression: >-
      request.operation != 'UPDATE' || variables.new.spec == variables.old.spec &&
      (variables.old.status.outcome == 'open' ||
        variables.new.status.outcome == variables.old.status.outcome &&
        variables.new.status.?reason.orValue('') == variables.old.status.?reason.orValue(''))

  - message: unstick may delete only an episode that has ended
    reason: Forbidden
    expression: request.operation != 'DELETE' || variables.old.status.outcome != 'open'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: unstick-episodes
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  policyName: unstick-episodes
  validationActions: [Deny]
{{- end }}
