# Every Secret and its keys; never a value. `local` generates them or takes them from `make secret`,
# and `production` gets an ExternalSecret for each.
secrets:
  # Namespace etl-jobs. A job pod mounts only those that its EtlJob names.
  jobs:
    warehouse: [dsn]
    seoul-api: [key]
    openweather: [key]

  # Namespace airflow. Mounted wherever DAG code runs: workers, DAG processor, triggerer.
  tasks:
    alerts: [slack-webhook]
    connections: [connections.json]

  # Namespace airflow. Admission keeps these out of worker and job pods.
  controlPlane:
    airflow-metadata: [connection]
    airflow-fernet-key: [fernet-key]
    airflow-api-secret-key: [api-secret-key]
    airflow-jwt-secret: [jwt-secret]
    airflow-admin: [password]
    airflow-viewer: [password]
