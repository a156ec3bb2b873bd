apiVersion: v2
name: migration
description: Backs up and migrates Airflow's metadata database, and keeps its two users in step with their Secrets.
version: 1.0.0
