"""Starting, following and repairing runs through Airflow's REST API."""
