# One Application, because sync waves order objects only within one.
# It has no finalizer, so deleting it leaves the platform running.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: airflow-{{ .Values.environment }}
  namespace: {{ .Values.argocdNamespace }}
  labels:
    app.kubernetes.io/part-of: airflow-etl-platform
spec:
  project: airflow-{{ .Values.environment }}
  source:
    repoURL: {{ .Values.gitUrl | quote }}
    targetRevision: {{ required "branch is required" .Values.branch | quote }}
    path: .
    directory: {recurse: true}
  destination:
    server: {{ .Values.server | quote }}
    namespace: airflow
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # A sync that the migration stopped goes on by itself after a restore, or moves to a newer commit.
    retry:
      limit: -1
      refresh: true
      backoff: {duration: 5s, factor: 2, maxDuration: 30s}
