# For the func command; docs/install.md has the commands. `func deploy` needs config/base first.
specVersion: 0.36.0
name: unstick
runtime: go
created: "2026-12-25T00:00:00Z"
namespace: unstick
# The function reads CloudEvents itself: the receiver behind `cloudevent` can hang under concurrent requests.
invoke: http
run:
  envs:
  - name: GOMEMLIMIT
    value: 200MiB
  volumes:
  - configMap: unstick-policy
    path: /etc/unstick
deploy:
  serviceAccountName: unstick
  labels:
  - key: app.kubernetes.io/name
    value: unstick
  - key: networking.knative.dev/visibility
    value: cluster-local
  options:
    scale:
      min: 0
      max: 3
      metric: concurrency
      target: 100
    resources:
      requests:
        cpu: 50m
        memory: 64Mi
      limits:
        memory: 256Mi
