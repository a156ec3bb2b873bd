apiVersion: v2
name: local-services
description: "What stands in for the cloud on kind: two PostgreSQL servers, the sample sources, and volumes"
version: 0.1.0
