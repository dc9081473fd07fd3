# For the installation: mounts your Secret unstick-airflow at /etc/airflow, for the policy's
# credentialsFile and caFile. The kubelet reads it; unstick gets no right to Secrets.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: Service|Deployment, name: unstick}
  patch: |-
    - op: add
      path: /spec/template/spec/volumes/-
      value:
        name: airflow
        # A missing Secret should cost the Airflow connection, and not leave unstick itself stuck.
        secret: {secretName: unstick-airflow, optional: true}
    - op: add
      path: /spec/template/spec/containers/0/volumeMounts/-
      value: {name: airflow, mountPath: /etc/airflow, readOnly: true}
