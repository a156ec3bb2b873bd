# The official chart at its defaults, but for what it needs in order to run here at all.
executor: KubernetesExecutor
postgresql: {enabled: false}
redis: {enabled: false}
statsd: {enabled: false}
data: {metadataSecretName: metadata}
config:
  core: {dags_folder: /opt/airflow/dags/extra/stock}
migrateDatabaseJob: {useHelmHooks: false}
createUserJob:
  useHelmHooks: false
  env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: metadata, key: password}}}]
  args: [bash, -c, 'airflow db check-migrations -t 300 && airflow users create -r Admin -u admin -e a@example.com -f a -l a -p "$PASSWORD"']
images: {migrationsWaitTimeout: 300}
workers:
  kubernetes:
    extraVolumes: [{name: job-pod, configMap: {name: job-pod}}]
    extraVolumeMounts: [{name: job-pod, mountPath: /etc/etl/job-pod}]
# Our image has no log groomer, which flatters the stock chart's idle figures a little.
scheduler: {logGroomerSidecar: {enabled: false}}
dagProcessor: {logGroomerSidecar: {enabled: false}}
triggerer: {logGroomerSidecar: {enabled: false}, persistence: {enabled: false}}
