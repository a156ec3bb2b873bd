# The Airflow image without its DAG layer, so that a DAG edit does not run the Job again.
image: ~
# Supplies pg_dump and pg_restore. Its major version must be at least the server's.
postgresImage: ~
imagePullPolicy: IfNotPresent

backups:
  claim: backups
  # How many pre-migration backups stay on the claim.
  keep: 10

# Airflow settings that a migration reads, such as AIRFLOW__LOGGING__LOG_FILENAME_TEMPLATE, if you change them.
env: []

resources:
  requests: {cpu: 100m, memory: 384Mi}
  limits: {memory: 2Gi}
