# config/standalone as the first release rendered it. Clusters run these, so the file never changes.
apiVersion: v1
kind: Namespace
metadata:
  labels:
    app.kubernetes.io/name: unstick
    pod-security.kubernetes.io/enforce: restricted
  name: unstick
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick
  namespace: unstick
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-cluster
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-enforce
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - pods/status
  verbs:
  - patch
- apiGroups:
  - batch
  resources:
  - jobs
  - jobs/status
  verbs:
  - patch
- apiGroups:
  - batch
  resources:
  - cronjobs/status
  verbs:
  - patch
- apiGroups:
  - apps
  resources:
  - deployments/status
  - replicasets/status
  - statefulsets/status
  verbs:
  - patch
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - unstick-budget
  resources:
  - leases
  verbs:
  - get
  - create
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-foundationdb
rules:
- apiGroups:
  - apps.foundationdb.org
  resources:
  - foundationdbclusters
  verbs:
  - get
  - list
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-foundationdb-delete
rules:
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  - services
  verbs:
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-logs
rules:
- apiGroups:
  - ""
  resources:
  - pods/log
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-observe
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - get
  - list
  - watch
  - create
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  - serviceaccounts
  verbs:
  - get
  - list
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - batch
  resources:
  - cronjobs
  verbs:
  - get
  - list
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  - replicasets
  - statefulsets
  verbs:
  - get
  - list
- apiGroups:
  - argoproj.io
  resources:
  - cronworkflows
  - workflows
  verbs:
  - get
  - list
- apiGroups:
  - flyte.lyft.com
  resources:
  - flyteworkflows
  verbs:
  - get
  - list
- apiGroups:
  - jobset.x-k8s.io
  resources:
  - jobsets
  verbs:
  - get
  - list
- apiGroups:
  - keda.sh
  resources:
  - scaledjobs
  verbs:
  - get
  - list
- apiGroups:
  - sparkoperator.k8s.io
  resources:
  - scheduledsparkapplications
  - sparkapplications
  verbs:
  - get
  - list
- apiGroups:
  - tekton.dev
  resources:
  - pipelineruns
  - taskruns
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-source
rules:
- apiGroups:
  - ""
  resources:
  - events
  - pods
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-templates
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  - statefulsets
  verbs:
  - patch
- apiGroups:
  - batch
  resources:
  - cronjobs
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-cluster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: unstick-cluster
subjects:
- kind: ServiceAccount
  name: unstick
  namespace: unstick
---
apiVersion: v1
data:
  policy.yaml: |
    # `unstick policy` prints every setting with its default.

    # The mode of a namespace that has no unstick/mode label.
    mode: observe

    # The stop switch: observe stops every action, whatever the labels say.
    maxMode: enforce
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-policy
  namespace: unstick
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick
  namespace: unstick
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: unstick
  template:
    metadata:
      labels:
        app.kubernetes.io/name: unstick
    spec:
      containers:
      - args:
        - serve
        - --watch
        env:
        - name: UNSTICK_POLICY
          value: /etc/unstick/policy.yaml
        - name: GOMEMLIMIT
          value: 200MiB
        - name: PORT
          value: "8080"
        image: ko://github.com/unstick/unstick/cmd/unstick
        livenessProbe:
          httpGet:
            path: /health/liveness
            port: http
          timeoutSeconds: 5
        name: unstick
        ports:
        - containerPort: 8080
          name: http
        readinessProbe:
          httpGet:
            path: /health/readiness
            port: http
          timeoutSeconds: 5
        resources:
          limits:
            memory: 256Mi
          requests:
            cpu: 50m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 65532
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - mountPath: /etc/unstick
          name: policy
          readOnly: true
      enableServiceLinks: false
      serviceAccountName: unstick
      terminationGracePeriodSeconds: 60
      volumes:
      - configMap:
          name: unstick-policy
        name: policy
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-deletes
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: request.userInfo.username == 'system:serviceaccount:unstick:unstick'
    name: unstick
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - DELETE
      resources:
      - pods
      - persistentvolumeclaims
      - services
  validations:
  - expression: dyn(namespaceObject).metadata.?labels[?'unstick/mode'].orValue('enforce')
      == 'enforce'
    message: unstick may not delete in a namespace whose unstick/mode is not enforce
    reason: Forbidden
  - expression: variables.old.metadata.?labels[?'unstick/ignore'].orValue('false').lowerAscii()
      == 'false' && variables.old.metadata.?annotations[?'unstick/ignore'].orValue('false').lowerAscii()
      == 'false'
    message: unstick may not delete an object that has opted out with unstick/ignore
    reason: Forbidden
  - expression: |-
      !variables.isPod || variables.old.status.phase == 'Failed' || variables.old.status.phase == 'Pending' && variables.owners.size() == 0 &&

        variables.old.metadata.?labels[?'airflow-worker'].orValue('') != '' ||
      variables.owners.exists(o, o.apiVersion == 'apps/v1' && o.kind == 'StatefulSet') &&

        !variables.old.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    message: unstick may delete only Failed pods, Pending Airflow workers, and StatefulSet
      pods that are not Ready
    reason: Forbidden
  - expression: '!variables.isPod || !has(variables.options.gracePeriodSeconds) ||
      variables.options.gracePeriodSeconds == variables.old.spec.terminationGracePeriodSeconds
      || !has(variables.old.spec.nodeName) || variables.old.status.phase in [''Failed'',
      ''Succeeded'']'
    message: unstick may not force a deletion or change its grace period
    reason: Forbidden
  - expression: variables.options.?propagationPolicy.orValue('Background') == 'Background'
      && !variables.options.?orphanDependents.orValue(false)
    message: unstick may not orphan dependents or delete in the foreground
    reason: Forbidden
  - expression: |-
      variables.isPod || variables.owners.exists(o,

        o.apiVersion.startsWith('apps.foundationdb.org/') && o.kind == 'FoundationDBCluster' &&
        o.name != variables.old.metadata.name)
    message: unstick may delete only the claim or Service of a FoundationDB process
      group
    reason: Forbidden
  variables:
  - expression: request.kind.kind == 'Pod'
    name: isPod
  - expression: dyn(oldObject)
    name: old
  - expression: dyn(request).options
    name: options
  - expression: variables.old.metadata.?ownerReferences.orValue([])
    name: owners
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-events
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: request.userInfo.username == 'system:serviceaccount:unstick:unstick'
    name: unstick
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - events
  validations:
  - expression: dyn(object).?source.?component.orValue('') == 'unstick' && dyn(object).?reportingComponent.orValue('')
      == 'unstick'
    message: unstick may write Events only as the component unstick
    reason: Forbidden
  - expression: object.metadata.name.startsWith('unstick.')
    message: the names of unstick's Events must start with "unstick."
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-updates
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: request.userInfo.username == 'system:serviceaccount:unstick:unstick'
    name: unstick
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - pods
      - pods/status
    - apiGroups:
      - batch
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - jobs
      - jobs/status
      - cronjobs
      - cronjobs/status
    - apiGroups:
      - apps
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - deployments
      - deployments/status
      - replicasets/status
      - statefulsets
      - statefulsets/status
  validations:
  - expression: dyn(namespaceObject).metadata.?labels[?'unstick/mode'].orValue('enforce')
      == 'enforce'
    message: unstick may not change workloads in a namespace whose unstick/mode is
      not enforce
    reason: Forbidden
  - expression: variables.old.metadata.?labels[?'unstick/ignore'].orValue('false').lowerAscii()
      == 'false' && variables.old.metadata.?annotations[?'unstick/ignore'].orValue('false').lowerAscii()
      == 'false'
    message: unstick may not change an object that has opted out with unstick/ignore
    reason: Forbidden
  - expression: variables.metadataChanges.all(k, k in ['annotations', 'generation',
      'managedFields'])
    message: unstick may not change labels, finalizers, owners or other metadata
    reason: Forbidden
  - expression: |-
      variables.annotationChanges.all(k,

        variables.runs || request.?subResource.orValue('') == ''
          ? k.startsWith('unstick/') && !(k in ['unstick/ignore', 'unstick/grace', 'unstick/sidecars'])
          : k == 'unstick/evidence')
    message: unstick may change only its own annotations
    reason: Forbidden
  - expression: |-
      !variables.runs || variables.specChanges.all(k,

        k == 'activeDeadlineSeconds' && variables.new.spec.?activeDeadlineSeconds.orValue(0) == 1)
    message: in the spec of a pod or Job, unstick may only set activeDeadlineSeconds
      to 1
    reason: Forbidden
  - expression: |-
      variables.runs || variables.specChanges.size() == 0 || variables.specChanges.all(k, k in ['template', 'jobTemplate']) && [

        variables.jobTemplates,
        variables.jobTemplates.map(t, dyn(t.?spec.orValue({}))),
        variables.templates,
        variables.templates.map(t, dyn(t.spec))
      ].all(pair, [[0, 1], [1, 0]].all(i, pair[i[0]].all(k,

        k in ['spec', 'template', 'initContainers'] || k in pair[i[1]] && pair[0][k] == pair[1][k]))) &&
      variables.initContainers[0].size() == variables.initContainers[1].size() && variables.initContainers[0].all(c, c in variables.initContainers[1])
    message: in the spec of a Deployment, StatefulSet or CronJob, unstick may only
      reorder init containers
    reason: Forbidden
  - expression: |-
      variables.statusChanges.all(k,

        variables.runs && k == 'conditions' || variables.kind == 'Pod' && k in ['phase', 'reason', 'message'])
    message: unstick may not change this part of the status
    reason: Forbidden
  - expression: variables.kind != 'Pod' || variables.statusChanges.all(k, k == 'conditions')
      || !has(variables.old.spec.nodeName) && variables.old.status.phase == 'Pending'
      && variables.new.status.phase == 'Failed'
    message: unstick may set a pod's phase, reason and message only to fail a Pending
      pod that has no node
    reason: Forbidden
  - expression: |-
      variables.conditions[1].all(c, c in variables.conditions[0] || c.status == 'True' &&

        c.type in (variables.kind == 'Pod' ? ['ConfigIssue'] : ['FailureTarget', 'SuccessCriteriaMet'])) &&
      variables.conditions[0].all(c, c in variables.conditions[1] ||

        c.type == 'ConfigIssue' && variables.conditions[1].exists(kept, kept.type == c.type))
    message: unstick may only set ConfigIssue on a pod, and add FailureTarget or SuccessCriteriaMet
      to a Job
    reason: Forbidden
  - expression: variables.kind != 'Pod' || variables.old.spec.restartPolicy != 'Always'
      || variables.specChanges.size() == 0 && !('phase' in variables.statusChanges)
      || !variables.conditions[0].exists(c, c.type == 'Ready' && c.status == 'True')
      && !variables.old.metadata.?ownerReferences.orValue([]).exists(o, o.apiVersion
      == 'apps/v1')
    message: unstick may not fail a long-running pod that is Ready or belongs to a
      ReplicaSet, StatefulSet or DaemonSet
    reason: Forbidden
  variables:
  - expression: request.kind.kind
    name: kind
  - expression: variables.kind in ['Pod', 'Job']
    name: runs
  - expression: '[dyn(oldObject), dyn(object)]'
    name: objects
  - expression: variables.objects[0]
    name: old
  - expression: variables.objects[1]
    name: new
  - expression: variables.objects.map(o, o.?status.?conditions.orValue([]))
    name: conditions
  - expression: variables.objects.map(o, dyn(o.spec.?jobTemplate.orValue({})))
    name: jobTemplates
  - expression: 'variables.objects.map(o, dyn(variables.kind == ''CronJob'' ? o.spec.jobTemplate.spec.template
      : o.spec.template))'
    name: templates
  - expression: variables.templates.map(t, t.spec.?initContainers.orValue([]))
    name: initContainers
  - expression: |-
      [

        variables.objects.map(o, dyn(o.metadata)),
        variables.objects.map(o, dyn(o.metadata.?annotations.orValue({}))),
        variables.objects.map(o, dyn(o.spec)),
        variables.objects.map(o, dyn(o.?status.orValue({})))
      ].map(pair, pair[1].filter(k, !(k in pair[0]) || pair[0][k] != pair[1][k]) + pair[0].filter(k, !(k in pair[1])))
    name: changes
  - expression: variables.changes[0]
    name: metadataChanges
  - expression: variables.changes[1]
    name: annotationChanges
  - expression: variables.changes[2]
    name: specChanges
  - expression: variables.changes[3]
    name: statusChanges
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-deletes
spec:
  policyName: unstick-deletes
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-events
spec:
  policyName: unstick-events
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick-updates
spec:
  policyName: unstick-updates
  validationActions:
  - Deny
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/name: unstick
  name: unstick
  namespace: unstick
spec:
  ingress:
  - ports:
    - port: 9464
  podSelector:
    matchLabels:
      app.kubernetes.io/name: unstick
  policyTypes:
  - Ingress
