# For a streaming enrolment: also sends deleted pods, which matter only to FoundationDB.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: Trigger, name: unstick-pods}
  patch: |-
    - op: add
      path: /spec/filters/1/any/-
      value:
        exact: {type: dev.knative.apiserver.resource.delete}
