"""What an upgrade of the chart or of Airflow would change or break."""
