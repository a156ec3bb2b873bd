# The one file that a team fills in; docs/deploying.md has the steps.
# `make release` refuses while a value is missing or still an example.

# Both images go under it, as <registry>/airflow and <registry>/etl-jobs. The cluster's nodes must be able to pull them.
registry: registry.change-me.example/data-platform

# This repository, as ArgoCD reaches it.
gitUrl: https://git.change-me.example/data/airflow-etl-platform.git

host: airflow.change-me.example
ingress:
  className: change-me
  # A cert-manager ClusterIssuer. If empty, the certificate comes from the secret store, as airflow-tls.
  clusterIssuer: ""

# For task logs and backups. It must offer ReadWriteMany and bind immediately, as EFS, Filestore and NFS do.
storageClass: change-me

# An External Secrets ClusterSecretStore. The Secret <name> of secrets.yaml is read from <prefix><name>.
secretStore:
  name: change-me
  prefix: airflow-etl/

landing:
  # Or /landing, for a volume of the class above; then remove region and roleArn.
  url: s3://change-me/landing
  region: change-me
  # Job pods assume it through their service account, etl-jobs/etl-job.
  roleArn: arn:aws:iam::000000000000:role/change-me

metadataDatabase:
  # Its address ranges. A NetworkPolicy closes them to task pods, so leave the warehouse out.
  # A database inside the cluster needs an ingress policy of its own as well.
  cidrs: [192.0.2.0/24]
  # PGSSLMODE for Airflow's pods. It cannot go in the database's URL, which Airflow also hands to asyncpg.
  # verify-ca and verify-full need a root certificate in those pods and the migration Job, which nothing here mounts.
  sslMode: require
