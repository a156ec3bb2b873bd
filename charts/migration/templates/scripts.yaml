apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "migration.scripts" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    app.kubernetes.io/name: migration
data: {{- (.Files.Glob "files/*.{py,sh}").AsConfig | nindent 2 }}
