apiVersion: v2
name: etl-runtime
description: "What task pods run within: namespaces, the job pod's template, RBAC, admission, quota, volumes and clean-up"
version: 0.1.0
