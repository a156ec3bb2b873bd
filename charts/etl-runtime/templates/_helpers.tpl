{{/* Helm never deletes an object that holds data. `make render` tells ArgoCD the same. */}}
{{- define "keep" -}}
helm.sh/resource-policy: keep
{{- end }}

{{/* A pod's and a container's part of Pod Security `restricted`. */}}
{{- define "restrictedPod" -}}
runAsNonRoot: true
runAsUser: {{ .user }}
fsGroup: {{ .group }}
fsGroupChangePolicy: OnRootMismatch
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "restrictedContainer" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}
