"""The jobs that run in pods: fetch data, land it, load it. Nothing here imports Airflow."""
