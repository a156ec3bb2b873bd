{{- $volumes := .Values.volumes }}
{{- $claims := dict
  "logs" (list .Release.Namespace "ReadWriteMany")
  "backups" (list .Release.Namespace "ReadWriteOnce") }}
{{- if $volumes.landing.enabled }}
{{- $_ := set $claims "landing" (list "etl-jobs" "ReadWriteMany") }}
{{- end }}
{{- range $name, $claim := $claims }}
{{- $volume := get $volumes $name }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ first $claim }}
  annotations: {{- include "keep" . | nindent 4 }}
spec:
  accessModes: [{{ last $claim }}]
  storageClassName: {{ required (printf "volumes.%s.storageClass is not set" $name) $volume.storageClass }}
  resources:
    requests: {storage: {{ $volume.size }}}
{{- end }}
