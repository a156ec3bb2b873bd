{{- $local := eq .Values.environment "local" -}}
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: airflow-{{ .Values.environment }}
  namespace: {{ .Values.argocdNamespace }}
spec:
  sourceRepos:
    - {{ required "gitUrl is required" .Values.gitUrl | quote }}
  destinations:
    - {server: {{ .Values.server | quote }}, namespace: airflow}
    - {server: {{ .Values.server | quote }}, namespace: etl-jobs}
    {{- if $local }}
    - {server: {{ .Values.server | quote }}, namespace: local-services}
    {{- end }}
  clusterResourceWhitelist:
    - {group: "", kind: Namespace, name: airflow}
    - {group: "", kind: Namespace, name: etl-jobs}
    - {group: admissionregistration.k8s.io, kind: ValidatingAdmissionPolicy}
    - {group: admissionregistration.k8s.io, kind: ValidatingAdmissionPolicyBinding}
    {{- if $local }}
    - {group: "", kind: Namespace, name: local-services}
    - {group: "", kind: PersistentVolume}
    {{- end }}
  # No commit can write or prune a Secret.
  namespaceResourceBlacklist:
    - {group: "", kind: Secret}
