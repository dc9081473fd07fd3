# For the installation: mounts your Secret unstick-slack at /etc/unstick-slack, for the policy's
# notify.slack.urlFile. The kubelet reads it; unstick gets no right to Secrets.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: Service|Deployment, name: unstick}
  patch: |-
    - op: add
      path: /spec/template/spec/volumes/-
      value:
        name: slack
        # Without the Secret the messages wait, and all else works.
        secret: {secretName: unstick-slack, optional: true}
    - op: add
      path: /spec/template/spec/containers/0/volumeMounts/-
      value: {name: slack, mountPath: /etc/unstick-slack, readOnly: true}
