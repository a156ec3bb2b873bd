# The Airflow image without its DAG layer, so that a DAG edit does not run the Job again.
image: ~
# Supplies pg_dump and pg_restore. Its major version must be at least the server's.
postgresImage: ~
imagePullPolicy: IfNotPresent

backups:
  # How many pre-migration backups stay on the claim.
  keep: 10

# For every container: libpq's variables, and any Airflow setting of yours that a migration reads.
env: []

resources:
  requests: {cpu: 100m, memory: 384Mi}
  limits: {memory: 2Gi}
