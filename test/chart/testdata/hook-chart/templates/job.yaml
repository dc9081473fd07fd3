# A migration hook whose Secret does not exist.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
    {{- with .Values.grace }}
    unstick/grace: {{ . }}
    {{- end }}
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
      - name: migrate
        image: {{ .Values.image }}
        command: ["true"]
        {{- with .Values.secret }}
        envFrom: [{secretRef: {name: {{ . }}-{{ $.Release.Name }}}}]
        {{- end }}
