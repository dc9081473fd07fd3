{{- /* Generated from config/base/admit-deletes.yaml by `go test ./config -run Chart -update`. DO NOT EDIT. */}}
{{- if .Values.admissionPolicies.enabled }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: unstick-deletes
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [DELETE]
      resources: [pods, persistentvolumeclaims, services]
  matchConditions:
  - name: unstick
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:unstick'
  variables:
  - name: isPod
    expression: request.kind.kind == 'Pod'
  - name: old
    expression: dyn(oldObject)
  - name: options
    expression: dyn(request).options
  - name: owners
    expression: variables.old.metadata.?ownerReferences.orValue([])
  validations:
  - message: unstick may not delete in a namespace whose unstick/mode is not enforce
    reason: Forbidden
    expression: dyn(namespaceObject).metadata.?labels[?'unstick/mode'].orValue('enforce') == 'enforce'

  - message: unstick may not delete an object that has opted out with unstick/ignore
    reason: Forbidden
    expression: >-
      variables.old.metadata.?labels[?'unstick/ignore'].orValue('false').lowerAscii() == 'false' &&
      variables.old.metadata.?annotations[?'unstick/ignore'].orValue('false').lowerAscii() == 'false'

  - message: unstick may delete only Failed pods, Pending Airflow workers, and StatefulSet pods that are not Ready
    reason: Forbidden
    expression: >-
      !variables.isPod || variables.old.status.phase == 'Failed' ||
      variables.old.status.phase == 'Pending' && variables.owners.size() == 0 &&
        variables.old.metadata.?labels[?'airflow-worker'].orValue('') != '' ||
      variables.owners.exists(o, o.apiVersion == 'apps/v1' && o.kind == 'StatefulSet') &&
        !variables.old.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')

  # By now the API server has filled in the grace: 0 if no container can be running, else the pod's own.
  - message: unstick may not force a deletion or change its grace period
    reason: Forbidden
    expression: >-
      !variables.isPod || !has(variables.options.gracePeriodSeconds) ||
      variables.options.gracePeriodSeconds == variables.old.spec.terminationGracePeriodSeconds ||
      !has(variables.old.spec.nodeName) || variables.old.status.phase in ['Failed', 'Succeeded']

  # The other two ways of propagating work by adding a finalizer.
  - message: unstick may not orphan dependents or delete in the foreground
    reason: Forbidden
    expression: >-
      variables.options.?propagationPolicy.orValue('Background') == 'Background' &&
      !variables.options.?orphanDependents.orValue(false)

  # The Service that has the cluster's own name is shared by all its process groups.
  - message: unstick may delete only the claim or Service of a FoundationDB process group
    reason: Forbidden
    expression: >-
      variables.isPod || variables.owners.exists(o,
        o.apiVersion.startsWith('apps.foundationdb.org/') && o.kind == 'FoundationDBCluster' &&
        o.name != variables.old.metadata.name)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: unstick-deletes
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  policyName: unstick-deletes
  validationActions: [Deny]
{{- end }}
