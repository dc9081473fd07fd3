{{- /* Generated from config/base/admit-leases.yaml by `go test ./config -run Chart -update`. DO NOT EDIT. */}}
{{- if .Values.admissionPolicies.enabled }}
# unstick's Leases only carry its annotations. They elect nobody, and own and block nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: unstick-leases
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [coordination.k8s.io]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [leases]
  matchConditions:
  - name: unstick
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:unstick'
  variables:
  - name: new
    expression: dyn(object)
  - name: old
    expression: "request.operation == 'UPDATE' ? dyn(oldObject) : dyn({})"
  - name: newAnnotations
    expression: variables.new.metadata.?annotations.orValue({})
  - name: oldAnnotations
    expression: variables.old.?metadata.?annotations.orValue({})
  validations:
  - message: unstick may write only the Leases unstick-budget and default/unstick-cluster
    reason: Forbidden
    expression: >-
      object.metadata.name == 'unstick-budget' ||
      object.metadata.name == 'unstick-cluster' && request.namespace == 'default'

  - message: unstick may change only its own annotations of a Lease
    reason: Forbidden
    expression: >-
      variables.newAnnotations.all(k, k.startsWith('unstick/') ||
        k in variables.oldAnnotations && variables.oldAnnotations[k] == variables.newAnnotations[k]) &&
      variables.oldAnnotations.all(k, k.startsWith('unstick/') || k in variables.newAnnotations) &&
      variables.new.?spec.orValue({}) == variables.old.?spec.orValue({}) &&
      variables.new.metadata.?labels.orValue({}) == variables.old.?metadata.?labels.orValue({}) &&
      variables.new.metadata.?finalizers.orValue([]) == variables.old.?metadata.?finalizers.orValue([]) &&
      variables.new.metadata.?ownerReferences.orValue([]) == variables.old.?metadata.?ownerReferences.orValue([])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: unstick-leases
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  policyName: unstick-leases
  validationActions: [Deny]
{{- end }}
