{{- /* The executor sets the label airflow-worker after any pod_override, so a worker cannot shed it. */}}
{{- $workers := dict "matchExpressions" (list (dict "key" "airflow-worker" "operator" "Exists")) }}
{{- range $namespace, $selector := dict .Release.Namespace $workers "etl-jobs" dict }}
---
# Nothing connects to a task pod, so no task pod reaches another.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: task-pods
  namespace: {{ $namespace }}
spec:
  podSelector: {{ toJson $selector }}
  {{- with $.Values.metadataDatabaseCidrs }}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: {{ toJson . }}}
  {{- else }}
  policyTypes: [Ingress]
  {{- end }}
{{- end }}
