{{- $owners := dict "logs" (dict "namespace" .Release.Namespace "account" "default" "user" 50000 "group" 0) }}
{{- if .Values.volumes.landing.enabled }}
{{- $_ := set $owners "landing" (dict "namespace" "etl-jobs" "account" "etl-job" "user" 10001 "group" 10001) }}
{{- end }}
{{- range $claim, $owner := $owners }}
{{- $minutes := mul (get $.Values.volumes $claim).retentionDays 1440 }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $claim }}-cleanup
  namespace: {{ $owner.namespace }}
spec:
  schedule: "10 3 * * *"
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 3600
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: {{ $owner.account }}
          automountServiceAccountToken: false
          securityContext: {{- include "restrictedPod" $owner | nindent 12 }}
          containers:
            - name: cleanup
              image: {{ $.Values.jobImage }}
              imagePullPolicy: IfNotPresent
              # Old files, and the folders that they leave empty. A new, empty folder may be about to be filled.
              command: [find, /data, -mindepth, "1", "!", -name, lost+found, -mmin, "+{{ $minutes }}",
                        "(", "!", -type, d, -o, -empty, ")", -delete, -print]
              securityContext: {{- include "restrictedContainer" . | nindent 16 }}
              resources:
                requests: {cpu: 10m, memory: 32Mi}
                limits: {memory: 128Mi}
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: {{ $claim }}}}
{{- end }}
