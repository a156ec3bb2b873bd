{{- with $settings := .Values.externalSecrets }}
{{- $groups := deepCopy $.Values.secrets }}
{{- if .certificate }}
{{- $_ := set $groups "ingress" (dict "airflow-tls" (list "tls.crt" "tls.key")) }}
{{- end }}
{{- range $group, $secrets := $groups }}
{{- range $name, $keys := $secrets }}
{{- $remote := print ($settings.prefix | default "") $name | quote }}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: {{ $name }}
  namespace: {{ eq $group "jobs" | ternary "etl-jobs" $.Release.Namespace }}
spec:
  refreshInterval: 1h
  secretStoreRef: {kind: ClusterSecretStore, name: {{ $settings.store | quote }}}
  # The Secret outlives this object, so no prune can take a key.
  target:
    name: {{ $name }}
    creationPolicy: Orphan
    deletionPolicy: Retain
    {{- if eq $group "ingress" }}
    template: {type: kubernetes.io/tls}
    {{- end }}
  # All of the entry, for optional keys; and each listed key by name, so that a missing one fails here.
  dataFrom:
    - extract: {key: {{ $remote }}}
  {{- with $keys }}
  data:
    {{- range . }}
    - secretKey: {{ . }}
      remoteRef: {key: {{ $remote }}, property: {{ . }}}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
