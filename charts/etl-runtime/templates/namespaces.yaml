{{- range list .Release.Namespace "etl-jobs" }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ . }}
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations: {{- include "keep" . | nindent 4 }}
{{- end }}
