{{- /* Generated from config/standalone/network-policy.yaml by `go test ./config -run Chart -update`. DO NOT EDIT. */}}
{{- if eq .Values.runtime "standalone" }}
# With --watch nobody needs to send events, so only the metrics port is open to other pods.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: unstick
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: unstick
  policyTypes: [Ingress]
  ingress:
  - ports:
    - port: 9464
{{- end }}
