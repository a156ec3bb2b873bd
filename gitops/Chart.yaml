apiVersion: v2
name: gitops
description: The ArgoCD project and Application of one environment. `make argocd ENV=production` prints them.
version: 1.0.0
