apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: unstick
  namespace: unstick
  labels:
    app.kubernetes.io/name: unstick
    networking.knative.dev/visibility: cluster-local
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/name: unstick
      annotations:
        autoscaling.knative.dev/min-scale: "0"
        autoscaling.knative.dev/max-scale: "3"
        # A replica admits 128 requests at once, and answers the rest with 429.
        autoscaling.knative.dev/target: "100"
        # The shortest that Serving allows. While the function has work in hand, its keepalive holds it up.
        autoscaling.knative.dev/window: 6s
    spec:
      serviceAccountName: unstick
      enableServiceLinks: false
      # Also the pod's grace period, of which Serving's sidecar spends 30 s draining.
      timeoutSeconds: 90
      containers:
      - name: unstick
        image: ko://github.com/unstick/unstick/cmd/unstick
        args: [serve]
        env:
        - {name: UNSTICK_POLICY, value: /etc/unstick/policy.yaml}
        - {name: GOMEMLIMIT, value: 200MiB}
        ports:
        - containerPort: 8080
        # With no period, Serving probes as fast as it can during a cold start.
        readinessProbe:
          httpGet: {path: /health/readiness}
        livenessProbe:
          httpGet: {path: /health/liveness}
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
