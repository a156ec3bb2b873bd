apiVersion: v1
kind: ConfigMap
metadata:
  name: sample-sources
  namespace: {{ .Release.Namespace }}
data: {{- toYaml .Values.sampleSources | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata:
  name: sample-sources
  namespace: {{ .Release.Namespace }}
spec:
  selector: {app.kubernetes.io/name: sample-sources}
  ports: [{name: http, port: 8000}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sample-sources
  namespace: {{ .Release.Namespace }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: sample-sources}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sample-sources}
      annotations:
        checksum/code: {{ toJson .Values.sampleSources | sha256sum }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 1
      containers:
        - name: server
          image: {{ .Values.pythonImage }}
          imagePullPolicy: IfNotPresent
          command: [python, -u, -m, sample_sources, --host, 0.0.0.0, --port, "8000", --samples, /samples]
          workingDir: /app
          startupProbe:
            httpGet: {path: /health, port: 8000}
            periodSeconds: 1
            failureThreshold: 120
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          securityContext: {{- include "local.restricted" . | nindent 12 }}
          volumeMounts:
            - {name: code, mountPath: /app/sample_sources, readOnly: true}
            - {name: samples, mountPath: /samples, readOnly: true}
      volumes:
        - {name: code, configMap: {name: sample-sources}}
        - {name: samples, persistentVolumeClaim: {claimName: samples}}
