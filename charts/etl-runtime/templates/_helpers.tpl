{{/* Annotations for an object that holds data: neither Helm nor ArgoCD ever deletes it. */}}
{{- define "keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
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
