# `make up` and `make render` call this with the images' tags (`built`) and the checked chart (`chartArchive`).
# `make up` also leaves both in .local/helmfile/, for a plain `helmfile -e local sync`.
environments:
  local:
    kubeContext: kind-airflow-etl
    values:
      - versions.yaml
      - secrets.yaml
      - localServices: {enabled: true}
      - .local/helmfile/*.yaml
    missingFileHandler: Debug
  production:
    values:
      - versions.yaml
      - secrets.yaml
      - localServices: {enabled: false}
      - environments/production.yaml
---
helmDefaults:
  wait: true
  waitForJobs: true
  timeout: 900
  historyMax: 5
  skipDeps: true
  # A sync undoes edits made by hand, as ArgoCD would.
  syncArgs: [--force-conflicts]

releases:
  - name: etl-runtime
    namespace: airflow
    chart: charts/etl-runtime
    # Its claims may stay Pending until a later release's pod mounts them.
    wait: false
    # `make up` creates the namespaces first, to put the Secrets in them.
    takeOwnership: true
    values:
      - charts/etl-runtime/wiring.yaml.gotmpl
      - charts/etl-runtime/{{ .Environment.Name }}.yaml.gotmpl

  - name: local-services
    namespace: local-services
    chart: charts/local-services
    condition: localServices.enabled
    needs: [airflow/etl-runtime]
    takeOwnership: true
    values:
      - charts/local-services/wiring.yaml.gotmpl

  - name: migration
    namespace: airflow
    chart: charts/migration
    needs: [airflow/etl-runtime, local-services/local-services]
    values:
      - charts/migration/wiring.yaml.gotmpl

  - name: airflow
    namespace: airflow
    chart: '{{ .Values | get "chartArchive" (printf "https://archive.apache.org/dist/airflow/helm-chart/%[1]s/airflow-%[1]s.tgz" .Values.chart.version) }}'
    needs: [airflow/migration]
    values:
      - charts/airflow/values.yaml
      - charts/airflow/wiring.yaml.gotmpl
      - charts/airflow/{{ .Environment.Name }}.yaml.gotmpl
