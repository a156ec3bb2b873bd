# The platform's part of every job pod. EtlJob adds the image, arguments, size, Secrets and deadline.
apiVersion: v1
kind: ConfigMap
metadata:
  name: job-pod
  namespace: {{ .Release.Namespace }}
data:
  template.yaml: |
    apiVersion: v1
    kind: Pod
    metadata:
      namespace: etl-jobs
      labels:
        app.kubernetes.io/name: etl-job
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      serviceAccountName: etl-job
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      nodeSelector: {{ toJson .Values.jobs.nodeSelector }}
      tolerations: {{ toJson .Values.jobs.tolerations }}
      securityContext: {{- include "restrictedPod" (dict "user" 10001 "group" 10001) | nindent 8 }}
      containers:
        - name: base
          imagePullPolicy: IfNotPresent
          securityContext: {{- include "restrictedContainer" . | nindent 12 }}
          env:
            - {name: ETL_RESULT_FILE, value: /dev/termination-log}
            {{- range $name, $value := .Values.jobs.env }}
            - {name: {{ $name }}, value: {{ quote $value }}}
            {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.volumes.landing.enabled }}
            - {name: landing, mountPath: /landing}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if .Values.volumes.landing.enabled }}
        - {name: landing, persistentVolumeClaim: {claimName: landing}}
        {{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: etl-job
  namespace: etl-jobs
  {{- with .Values.jobs.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: etl-jobs
  namespace: etl-jobs
spec:
  hard: {{- toYaml .Values.jobs.quota | nindent 4 }}
