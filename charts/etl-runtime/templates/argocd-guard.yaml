{{- /* Only `make render` adds sync waves, and `lookup` finds nothing while rendering. Every other release needs this one. */}}
{{- if lookup "v1" "Namespace" "" "etl-jobs" | dig "metadata" "annotations" "argocd.argoproj.io/sync-wave" "" }}
{{- fail "ArgoCD owns this cluster, and would undo a helmfile sync. Deploy with `make release`. On kind, `make down` and then `make up` go back to helmfile." }}
{{- end }}
