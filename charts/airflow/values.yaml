# Every environment's values for the official chart, in its own keys:
# https://airflow.apache.org/docs/helm-chart/stable/parameters-ref.html
executor: KubernetesExecutor
enableServiceLinks: false
revisionHistoryLimit: 3

# Parts that something else provides: the database, charts/migration, and the Roles of charts/etl-runtime.
postgresql: {enabled: false}
redis: {enabled: false}
migrateDatabaseJob: {enabled: false}
createUserJob: {enabled: false}
allowPodLaunching: false

# With a name for each, the chart renders no Secret. secrets.yaml lists them; nothing reads the broker's.
fernetKeySecretName: airflow-fernet-key
apiSecretKeySecretName: airflow-api-secret-key
jwtSecretName: airflow-jwt-secret
data:
  metadataSecretName: airflow-metadata
  brokerUrlSecretName: unused
enableBuiltInSecretEnvVars:
  # It would hand the metadata database to any task that asks the API for the Connection airflow_db.
  AIRFLOW_CONN_AIRFLOW_DB: false

securityContexts:
  pod:
    runAsNonRoot: true
    runAsUser: 50000
    fsGroup: 0
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}

logs:
  persistence: {enabled: true, existingClaim: logs}

extraEnv: |
  - {name: ETL_SECRETS_DIR, value: /etc/etl/secrets}
  - {name: ETL_AIRFLOW_URL, value: "http://{{ .Release.Name }}-api-server:{{ .Values.ports.apiServer }}"}

airflowLocalSettings: ""

config:
  core:
    plugins_folder: /opt/airflow/lib/dagkit/plugins
    # Our DAG files import dagkit and never say "airflow", which safe mode looks for.
    dag_discovery_safe_mode: "False"
    # Safe, since no pipeline runs for a tick that has already passed.
    dags_are_paused_at_creation: "False"
  scheduler:
    # The wait between one step's end and the next one's start.
    scheduler_idle_sleep_time: 0.25
    # A worker pod that waits for room has not failed. Its token lives this long too.
    task_queued_timeout: 3600
    task_instance_heartbeat_timeout: 120
  metrics:
    # Only the StatsD exporter needs them, and each worker would parse their registry.
    legacy_names_on: "{{ .Values.statsd.enabled }}"
  dag_processor:
    min_file_process_interval: 60
  kubernetes_executor:
    worker_pods_creation_batch_size: 16
    # Wait for a full quota to empty.
    task_publish_max_retries: -1
  workers:
    secrets_backend: airflow.secrets.local_filesystem.LocalFilesystemBackend
    secrets_backend_kwargs: '{"connections_file_path": "/etc/etl/secrets/connections/connections.json"}'
    # Also how soon a stop is noticed, and how long a worker may linger after its task.
    min_heartbeat_interval: 2
    # Outlast the API server for as long as task_instance_heartbeat_timeout allows: each wait averages half the maximum.
    execution_api_retries: 24
    execution_api_retry_wait_max: 15
    execution_api_timeout: 20

# The chart's own worker template, rendered without the metadata database's URL and the keys, and with a deadline.
podTemplate: |
  {{- $values := set (omit .Values "enableBuiltInSecretEnvVars") "enableBuiltInSecretEnvVars" dict }}
  {{- $pod := tpl (.Files.Get "files/pod-template-file.kubernetes-helm-yaml") (set (omit . "Values") "Values" $values) | fromYaml }}
  {{- $_ := set $pod.spec "activeDeadlineSeconds" 90000 }}
  {{- toYaml $pod }}

workers:
  kubernetes:
    command: [run-worker]
    env:
      # Spares a search of every installed package for plugins, of which there are none.
      - {name: PYDANTIC_DISABLE_PLUGINS, value: __all__}
    serviceAccount: {create: true}
    terminationGracePeriodSeconds: 60
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 768Mi}

apiServer:
  # Task logs come from the shared volume.
  allowPodLogReading: false
  serviceAccount: {automountServiceAccountToken: false}
  startupProbe: {periodSeconds: 2, failureThreshold: 150}
  readinessProbe: {initialDelaySeconds: 0, periodSeconds: 5, timeoutSeconds: 20}
  livenessProbe: {periodSeconds: 30, timeoutSeconds: 20}

# One CronJob of charts/etl-runtime removes old logs, in place of a sidecar in each of these.
scheduler:
  logGroomerSidecar: {enabled: false}
  startupProbe: {command: [check-heartbeat, SchedulerJob], periodSeconds: 3, failureThreshold: 100}
  livenessProbe: {command: [check-heartbeat, SchedulerJob]}

dagProcessor:
  # Each parse is a fork. Importing the pod operator first saves every one of them a second of CPU.
  args: [python, -c, "import dagkit.job, dagkit.defaults, airflow.__main__ as cli; cli.main()", dag-processor]
  logGroomerSidecar: {enabled: false}
  livenessProbe: {command: [check-heartbeat, DagProcessorJob], initialDelaySeconds: 60}

triggerer:
  persistence: {enabled: false}
  serviceAccount: {automountServiceAccountToken: false}
  logGroomerSidecar: {enabled: false}
  livenessProbe: {command: [check-heartbeat, TriggererJob], initialDelaySeconds: 60}

cleanup:
  enabled: true
  schedule: "20 * * * *"
  successfulJobsHistoryLimit: 1
  # The command prints each pod that it deletes, task token included, and exits 0 when a deletion fails.
  args:
    - bash
    - -euo
    - pipefail
    - -c
    - |
      clean() {
        airflow kubernetes cleanup-pods --namespace "$1" --min-completed-minutes 60 --min-pending-minutes "$2" 2>&1 |
          awk '/^Deleting POD/ {print} /^Can.t remove POD|^[A-Za-z_.]*(Error|Exception)/ {print; failed = 1} END {exit failed}'
      }
      # A worker that is pending past task_queued_timeout is dead weight; a job may wait as long as its task does.
      clean {{ .Release.Namespace }} {{ add (div .Values.config.scheduler.task_queued_timeout 60) 10 }}
      clean etl-jobs 1500

databaseCleanup:
  enabled: true
  schedule: "40 3 * * *"
  retentionDays: 90
  # Not `dag`, which fails on a foreign key, nor `trigger`, which may belong to a task that still waits.
  tables:
    [asset_event, callback, dag_run, dag_version, deadline, job, log, revoked_token, session, task_instance,
     task_instance_history, task_reschedule, xcom]
  args:
    - bash
    - -c
    - >-
      exec airflow db clean --yes --skip-archive --error-on-cleanup-failure --batch-size 10000
      --clean-before-timestamp "$(date -u -d '-{{ .Values.databaseCleanup.retentionDays }} days' +%FT%T%:z)"
      --tables {{ join "," .Values.databaseCleanup.tables }}
