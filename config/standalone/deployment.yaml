apiVersion: apps/v1
kind: Deployment
metadata:
  name: unstick
  namespace: unstick
  labels:
    app.kubernetes.io/name: unstick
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
      serviceAccountName: unstick
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      containers:
      - name: unstick
        image: ko://github.com/unstick/unstick/cmd/unstick
        args: [serve, --watch]
        env:
        - {name: UNSTICK_POLICY, value: /etc/unstick/policy.yaml}
        - {name: GOMEMLIMIT, value: 200MiB}
        - {name: PORT, value: "8080"}
        ports:
        - {name: http, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /health/readiness, port: http}
          timeoutSeconds: 5
        livenessProbe:
          httpGet: {path: /health/liveness, port: http}
          timeoutSeconds: 5
        resources:
          requests: {cpu: 50m, memory: 64Mi}
          limits: {memory: 256Mi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 65532
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
        # The kubelet would never refresh a subPath.
        - {name: policy, mountPath: /etc/unstick, readOnly: true}
      volumes:
      - name: policy
        configMap: {name: unstick-policy}
