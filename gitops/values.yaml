# `make argocd` sets these; production's gitUrl comes from environments/production.yaml.
environment: ~
gitUrl: ~
branch: ~
# Where ArgoCD itself runs, and the cluster that it deploys to.
argocdNamespace: argocd
server: https://kubernetes.default.svc
