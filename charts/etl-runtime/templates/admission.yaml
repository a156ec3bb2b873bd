{{- /* Whoever may create a pod may mount anything in its namespace, and DAG code shapes both kinds of task pod. */}}
{{- $airflow := .Release.Namespace }}
{{- include "allowList" (dict
  "kind" "worker" "namespace" $airflow "creator" (printf "system:serviceaccount:%s:airflow-scheduler" $airflow)
  "account" "airflow-worker-kubernetes" "secrets" (keys .Values.secrets.tasks | sortAlpha) "group" "tasks"
  "claims" (list "logs") "configMaps" (list "airflow-config" "job-pod" "kube-root-ca.crt")
  "audiences" (append .Values.jobs.tokenAudiences "")) }}
{{- include "allowList" (dict
  "kind" "job" "namespace" "etl-jobs"
  "account" "etl-job" "secrets" (keys .Values.secrets.jobs | sortAlpha) "group" "jobs"
  "claims" (list "landing") "configMaps" list
  "audiences" .Values.jobs.tokenAudiences) }}

{{- define "allowList" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: etl-{{ .kind }}-pods
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  {{- with .creator }}
  # By creator, since pod_override can change any label.
  matchConditions:
    - {name: made-by-the-executor, expression: "request.userInfo.username == '{{ . }}'"}
  {{- end }}
  variables:
    - name: containers
      expression: object.spec.containers + object.spec.?initContainers.orValue([])
    - name: volumes
      expression: object.spec.?volumes.orValue([])
    - name: secrets
      expression: dyn({{ toJson .secrets }})
    - name: configMaps
      expression: dyn({{ toJson .configMaps }})
    - name: otherSecrets
      expression: variables.volumes.filter(v, has(v.secret) && !(v.secret.secretName in variables.secrets))
    - name: otherVolumes
      expression: >-
        variables.volumes.filter(v, !(
          has(v.secret) || has(v.emptyDir) || has(v.downwardAPI) ||
          has(v.configMap) && v.configMap.name in variables.configMaps ||
          has(v.persistentVolumeClaim) && v.persistentVolumeClaim.claimName in {{ toJson .claims }} ||
          has(v.projected) && v.projected.?sources.orValue([]).all(s, !has(s.secret) && (
            has(s.downwardAPI) ||
            has(s.configMap) && s.configMap.name in variables.configMaps ||
            has(s.serviceAccountToken) && s.serviceAccountToken.?audience.orValue('') in {{ toJson .audiences }}))))
  validations:
    {{- if .creator }}
    # Services select by this label, so another value could draw the API server's traffic.
    - expression: object.metadata.?labels.?component.orValue('') == 'worker'
      message: A worker pod keeps the label component=worker.
    {{- end }}
    - expression: object.spec.serviceAccountName == '{{ .account }}'
      message: A {{ .kind }} pod runs as the service account {{ .account }}, and no other.
    - expression: >-
        !object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false) &&
        !object.spec.?hostIPC.orValue(false)
      message: A {{ .kind }} pod may not share the host's network, processes or IPC.
    - expression: size(variables.otherSecrets) == 0
      messageExpression: >-
        'A {{ .kind }} pod may not mount the Secret ' + variables.otherSecrets[0].secret.secretName +
        ', which secrets.yaml does not list under {{ .group }}.'
    - expression: size(variables.otherVolumes) == 0
      messageExpression: "'A {{ .kind }} pod may not mount the volume ' + variables.otherVolumes[0].name + '.'"
    - expression: >-
        variables.containers.all(c,
          c.?envFrom.orValue([]).all(e, !has(e.secretRef)) &&
          c.?env.orValue([]).all(e, !e.?valueFrom.?secretKeyRef.hasValue()))
      message: A {{ .kind }} pod gets Secrets as files, never as environment variables.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: etl-{{ .kind }}-pods
spec:
  policyName: etl-{{ .kind }}-pods
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ .namespace }}}
{{- end }}
