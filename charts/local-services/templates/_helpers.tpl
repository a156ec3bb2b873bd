{{- define "local.keep" -}}
helm.sh/resource-policy: keep
{{- end }}

{{- define "local.restricted" -}}
runAsNonRoot: true
runAsUser: 999
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}
