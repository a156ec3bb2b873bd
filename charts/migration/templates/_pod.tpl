{{- define "migration.scripts" -}}
migration-scripts-{{ (.Files.Glob "files/*.{py,sh}").AsConfig | sha256sum | trunc 10 }}
{{- end }}

{{- define "migration.container" -}}
imagePullPolicy: {{ .Values.imagePullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "migration.airflowContainer" -}}
image: {{ required "image is required" .Values.image | quote }}
{{ include "migration.container" . }}
env:
  - {name: AIRFLOW_HOME, value: /tmp/airflow}
  - {name: AIRFLOW__CORE__AUTH_MANAGER, value: airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager}
  - {name: AIRFLOW__CORE__LOAD_EXAMPLES, value: "False"}
  - {name: AIRFLOW__LOGGING__LOGGING_LEVEL, value: ERROR}
  - {name: PYTHONUNBUFFERED, value: "1"}
  - name: AIRFLOW__DATABASE__SQL_ALCHEMY_CONN
    valueFrom: {secretKeyRef: {name: airflow-metadata, key: connection}}
  - name: AIRFLOW__CORE__FERNET_KEY
    valueFrom: {secretKeyRef: {name: airflow-fernet-key, key: fernet-key}}
  {{- with .Values.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
volumeMounts:
  - {name: scripts, mountPath: /scripts}
  - {name: tmp, mountPath: /tmp}
  - {name: passwords, mountPath: /passwords, readOnly: true}
{{- end }}

{{- define "migration.pod" -}}
restartPolicy: Never
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 50000
  fsGroup: 50000
  # Otherwise each mount would make the backups readable by the group.
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
initContainers:
  - name: plan
    command: [python, /scripts/migrate.py, plan, /tmp/will-migrate]
    {{- include "migration.airflowContainer" . | nindent 4 }}
  # `make backup` and `make restore` run a copy of this container.
  - name: backup
    image: {{ required "postgresImage is required" .Values.postgresImage | quote }}
    command:
      - sh
      - -c
      - test ! -e /tmp/will-migrate || exec bash /scripts/database.sh rotate /backups {{ int .Values.backups.keep }}
    {{- include "migration.container" . | nindent 4 }}
    env:
      - {name: DATABASE_SECRETS, value: /database}
      {{- with .Values.env }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
    volumeMounts:
      - {name: scripts, mountPath: /scripts}
      - {name: tmp, mountPath: /tmp}
      - {name: database, mountPath: /database, readOnly: true}
      - {name: backups, mountPath: /backups}
containers:
  - name: migrate
    command: [python, /scripts/migrate.py, apply, /passwords]
    {{- include "migration.airflowContainer" . | nindent 4 }}
volumes:
  - name: scripts
    configMap: {name: {{ include "migration.scripts" . }}}
  - name: tmp
    emptyDir: {}
  - name: backups
    persistentVolumeClaim: {claimName: backups}
  - name: database
    projected:
      sources:
        - secret: {name: airflow-metadata, items: [{key: connection, path: connection}]}
        - secret: {name: airflow-fernet-key, items: [{key: fernet-key, path: fernet-key}]}
  - name: passwords
    projected:
      sources:
        - secret: {name: airflow-admin, items: [{key: password, path: admin}]}
        - secret: {name: airflow-viewer, items: [{key: password, path: viewer}]}
{{- end }}
