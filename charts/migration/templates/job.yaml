{{- define "migration.spec" -}}
backoffLimit: 4
podFailurePolicy:
  rules:
    # A refused downgrade: trying again cannot help.
    - action: FailJob
      onExitCodes: {operator: In, values: [78]}
template:
  metadata:
    labels:
      app.kubernetes.io/name: migration
  spec: {{- include "migration.pod" . | nindent 4 }}
{{- end }}
{{- $spec := include "migration.spec" . -}}
# A Job is immutable, so any change gets a new name. It has no TTL, or ArgoCD would find it missing and run it again.
apiVersion: batch/v1
kind: Job
metadata:
  name: migration-{{ sha256sum $spec | trunc 10 }}
  namespace: {{ .Release.Namespace }}
  labels:
    app.kubernetes.io/name: migration
spec: {{- $spec | nindent 2 }}
