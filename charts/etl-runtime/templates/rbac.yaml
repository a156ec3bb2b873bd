{{- /* Every right that Airflow has, by service account and namespace. None covers Secrets or exec. */}}
{{- $airflow := .Release.Namespace }}
{{- $grants := `
- {account: scheduler, in: airflow, pods: [create, get, list, watch, patch, delete], events: [list]}
- {account: worker-kubernetes, in: etl-jobs, pods: [create, list, watch, delete], pods/log: [get], events: [list]}
# Callbacks for a worker that died run here: they read its cause, and stop its job.
- {account: dag-processor, in: airflow, pods: [list], events: [list]}
- {account: dag-processor, in: etl-jobs, pods: [list, delete]}
- {account: cleanup, in: etl-jobs, pods: [list, delete]}
` }}
{{- range fromYamlArray $grants }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: airflow-{{ .account }}
  namespace: {{ .in }}
rules:
  {{- range $resource, $verbs := omit . "account" "in" }}
  - {apiGroups: [""], resources: [{{ $resource }}], verbs: {{ toJson $verbs }}}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: airflow-{{ .account }}
  namespace: {{ .in }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: airflow-{{ .account }}}
subjects:
  - {kind: ServiceAccount, name: airflow-{{ .account }}, namespace: {{ $airflow }}}
{{- end }}
