# From secrets.yaml and the build; see wiring.yaml.gotmpl.
secrets: {}
jobImage: ~

jobs:
  # For a cloud role, such as eks.amazonaws.com/role-arn.
  serviceAccountAnnotations: {}
  # The tokens that a cloud's identity webhook may add to a job pod. The Kubernetes API accepts none of them.
  tokenAudiences: [sts.amazonaws.com, pods.eks.amazonaws.com]
  # Variables for every job, such as AWS_REGION. Never a secret.
  env: {}
  nodeSelector: {}
  tolerations: []
  quota:
    pods: "64"
    requests.memory: 64Gi

# Logs and landing are mounted on many nodes at once, so their class must offer ReadWriteMany.
volumes:
  logs: {storageClass: ~, size: 20Gi, retentionDays: 30}
  backups: {storageClass: ~, size: 20Gi}
  # Turn off when the landing zone is on S3, and give the bucket a lifecycle rule.
  landing: {enabled: true, storageClass: ~, size: 20Gi, retentionDays: 30}

# The addresses of a metadata database outside the cluster, which task pods then cannot reach.
metadataDatabaseCidrs: []
