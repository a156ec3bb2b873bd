{{- /* Two servers, as in production: a NetworkPolicy can tell them apart, and one can restart without the other. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: postgres-init
  namespace: {{ .Release.Namespace }}
data:
  owner.sql: |
    \getenv owner OWNER
    \set password `cat /etc/postgres-secret/password`
    CREATE ROLE :"owner" LOGIN PASSWORD :'password';
    CREATE DATABASE :"owner" OWNER :"owner";
{{- range $name, $owner := dict "metadata-db" "airflow" "warehouse" "warehouse" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace }}
spec:
  selector: {app.kubernetes.io/name: {{ $name }}}
  ports: [{name: postgres, port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace }}
spec:
  serviceName: {{ $name }}
  selector:
    matchLabels: {app.kubernetes.io/name: {{ $name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ $name }}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: postgres
          image: {{ $.Values.postgresImage }}
          imagePullPolicy: IfNotPresent
          env:
            - {name: OWNER, value: {{ $owner }}}
            - {name: POSTGRES_PASSWORD_FILE, value: /etc/postgres-secret/superuser-password}
            - {name: PGDATA, value: /var/lib/postgresql/data/pgdata}
          # Over TCP, which stays closed while the first start's scripts run.
          startupProbe:
            tcpSocket: {port: 5432}
            periodSeconds: 1
            failureThreshold: 300
          resources:
            requests: {cpu: 30m, memory: 128Mi}
          securityContext: {{- include "local.restricted" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: secret, mountPath: /etc/postgres-secret, readOnly: true}
            - {name: init, mountPath: /docker-entrypoint-initdb.d, readOnly: true}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: {{ $name }}}}
        - {name: secret, secret: {secretName: {{ $name }}}}
        - {name: init, configMap: {name: postgres-init}}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: metadata-db
  namespace: {{ .Release.Namespace }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: metadata-db}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: airflow}
          podSelector:
            matchExpressions: [{key: airflow-worker, operator: DoesNotExist}]
