{{- /* Folders of the kind node. A hostPath volume ignores fsGroup, so `make up` creates each with its owner. */}}
{{- $here := .Release.Namespace }}
{{- range $name, $namespace := dict "logs" "airflow" "backups" "airflow" "landing" "etl-jobs" "metadata-db" $here "warehouse" $here "samples" $here }}
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: {{ $name }}
  annotations: {{- include "local.keep" . | nindent 4 }}
spec:
  storageClassName: node-folder
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce, ReadWriteMany]
  hostPath: {path: /var/etl/{{ $name }}, type: Directory}
  claimRef: {namespace: {{ $namespace }}, name: {{ $name }}}
{{- if eq $namespace $here }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ $here }}
  annotations: {{- include "local.keep" . | nindent 4 }}
spec:
  storageClassName: node-folder
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
{{- end }}
{{- end }}
