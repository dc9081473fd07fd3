{{- /* Generated from config/base/admit-updates.yaml by `go test ./config -run Chart -update`. DO NOT EDIT. */}}
{{- if .Values.admissionPolicies.enabled }}
# Whatever is not named here must stay as it was, so a field that Kubernetes adds later is covered too.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: unstick-updates
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [UPDATE]
      resources: [pods, pods/status]
    - apiGroups: [batch]
      apiVersions: [v1]
      operations: [UPDATE]
      resources: [jobs, jobs/status, cronjobs, cronjobs/status]
    - apiGroups: [apps]
      apiVersions: [v1]
      operations: [UPDATE]
      resources: [deployments, deployments/status, replicasets/status, statefulsets, statefulsets/status]
  matchConditions:
  - name: unstick
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:unstick'
  variables:
  - name: kind
    expression: request.kind.kind
  - name: runs
    expression: variables.kind in ['Pod', 'Job']

  # A pair holds one part of the object twice: as it was, and as it would be.
  - name: objects
    expression: '[dyn(oldObject), dyn(object)]'
  - name: old
    expression: variables.objects[0]
  - name: new
    expression: variables.objects[1]
  - name: conditions
    expression: variables.objects.map(o, o.?status.?conditions.orValue([]))
  - name: jobTemplates
    expression: variables.objects.map(o, dyn(o.spec.?jobTemplate.orValue({})))
  - name: templates
    expression: "variables.objects.map(o, dyn(variables.kind == 'CronJob' ? o.spec.jobTemplate.spec.template : o.spec.template))"
  - name: initContainers
    expression: variables.templates.map(t, t.spec.?initContainers.orValue([]))

  # CEL has no functions of one's own, so one expression finds the keys that were added,
  # changed or removed in each of several pairs. The next variables name its results.
  - name: changes
    expression: >-
      [
        variables.objects.map(o, dyn(o.metadata)),
        variables.objects.map(o, dyn(o.metadata.?annotations.orValue({}))),
        variables.objects.map(o, dyn(o.spec)),
        variables.objects.map(o, dyn(o.?status.orValue({})))
      ].map(pair, pair[1].filter(k, !(k in pair[0]) || pair[0][k] != pair[1][k]) + pair[0].filter(k, !(k in pair[1])))
  - name: metadataChanges
    expression: variables.changes[0]
  - name: annotationChanges
    expression: variables.changes[1]
  - name: specChanges
    expression: variables.changes[2]
  - name: statusChanges
    expression: variables.changes[3]

  validations:
  - message: unstick may not change workloads in a namespace whose unstick/mode is not enforce
    reason: Forbidden
    expression: dyn(namespaceObject).metadata.?labels[?'unstick/mode'].orValue('enforce') == 'enforce'

  - message: unstick may not change an object that has opted out with unstick/ignore
    reason: Forbidden
    expression: >-
      variables.old.metadata.?labels[?'unstick/ignore'].orValue('false').lowerAscii() == 'false' &&
      variables.old.metadata.?annotations[?'unstick/ignore'].orValue('false').lowerAscii() == 'false'

  # The API server itself sets generation and managedFields.
  - message: unstick may not change labels, finalizers, owners or other metadata
    reason: Forbidden
    expression: variables.metadataChanges.all(k, k in ['annotations', 'generation', 'managedFields'])

  - message: unstick may change only its own annotations
    reason: Forbidden
    expression: >-
      variables.annotationChanges.all(k,
        variables.runs || request.?subResource.orValue('') == ''
          ? k.startsWith('unstick/') && !(k in ['unstick/ignore', 'unstick/mode', 'unstick/grace', 'unstick/sidecars'])
          : k == 'unstick/evidence')

  - message: in the spec of a pod or Job, unstick may only set activeDeadlineSeconds to 1
    reason: Forbidden
    expression: >-
      !variables.runs || variables.specChanges.all(k,
        k == 'activeDeadlineSeconds' && variables.new.spec.?activeDeadlineSeconds.orValue(0) == 1)

  # At each level on the way down to the init containers, only the key that leads there may differ.
  - message: in the spec of a Deployment, StatefulSet or CronJob, unstick may only reorder init containers
    reason: Forbidden
    expression: >-
      variables.runs || variables.specChanges.size() == 0 ||
      variables.specChanges.all(k, k in ['template', 'jobTemplate']) &&
      [
        variables.jobTemplates,
        variables.jobTemplates.map(t, dyn(t.?spec.orValue({}))),
        variables.templates,
        variables.templates.map(t, dyn(t.spec))
      ].all(pair, [[0, 1], [1, 0]].all(i, pair[i[0]].all(k,
        k in ['spec', 'template', 'initContainers'] || k in pair[i[1]] && pair[0][k] == pair[1][k]))) &&
      variables.initContainers[0].size() == variables.initContainers[1].size() &&
      variables.initContainers[0].all(c, c in variables.initContainers[1])

  - message: unstick may not change this part of the status
    reason: Forbidden
    expression: >-
      variables.statusChanges.all(k,
        variables.runs && k == 'conditions' || variables.kind == 'Pod' && k in ['phase', 'reason', 'message'])

  - message: unstick may set a pod's phase, reason and message only to fail a Pending pod that has no node
    reason: Forbidden
    expression: >-
      variables.kind != 'Pod' || variables.statusChanges.all(k, k == 'conditions') ||
      !has(variables.old.spec.nodeName) && variables.old.status.phase == 'Pending' && variables.new.status.phase == 'Failed'

  - message: unstick may only set ConfigIssue on a pod, and add FailureTarget or SuccessCriteriaMet to a Job
    reason: Forbidden
    expression: >-
      variables.conditions[1].all(c, c in variables.conditions[0] || c.status == 'True' &&
        c.type in (variables.kind == 'Pod' ? ['ConfigIssue'] : ['FailureTarget', 'SuccessCriteriaMet'])) &&
      variables.conditions[0].all(c, c in variables.conditions[1] ||
        c.type == 'ConfigIssue' && variables.conditions[1].exists(kept, kept.type == c.type))

  - message: unstick may not fail a long-running pod that is Ready or belongs to a ReplicaSet, StatefulSet or DaemonSet
    reason: Forbidden
    expression: >-
      variables.kind != 'Pod' || variables.old.spec.restartPolicy != 'Always' ||
      variables.specChanges.size() == 0 && !('phase' in variables.statusChanges) ||
      !variables.conditions[0].exists(c, c.type == 'Ready' && c.status == 'True') &&
      !variables.old.metadata.?ownerReferences.orValue([]).exists(o, o.apiVersion == 'apps/v1')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: unstick-updates
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  policyName: unstick-updates
  validationActions: [Deny]
{{- end }}
