# Every pin outside the Python locks. After changing `airflow` or `chart`, run `make lock`.
airflow: "3.3.2"

chart:
  version: "1.22.0"
  sha256: 1f7d1dfe3d58e2c54899950aba907a43625a18c8b6fb3c54760c21592129a5b6

argocd:
  version: "3.4.3"
  sha256: 77814b42f755e2998e51dc592d9b2034726690b74717cda9ea45e09adb451f1d

# Not installed: production's ExternalSecrets are checked against this release's schema.
externalSecrets:
  version: "2.9.0"
  sha256: 5044be5a610ca90a075f34f03ed20b462695c43387ba9410db7f4250e47b1e2f

images:
  python: python:3.13-slim-trixie
  postgres: postgres:17-trixie
  node: kindest/node:v1.34.3

# conda-forge packages, installed into .local/tools when a target first needs them.
tools:
  kubernetes-helm: "4.2.0"
  helmfile: "1.5.2"
  kubernetes-client: "1.34.3"
  kubernetes-kind: "0.31.0"
  postgresql: "17.10"
  seaweedfs: "4.18"
  actionlint: "1.7.12"
