"""Print, as JSON, the DAGs of dags/ and its import errors. Run by the Airflow under test, not by ops."""

import json

from airflow.dag_processing.dagbag import DagBag

bag = DagBag("dags")
print(json.dumps({"dags": sorted(bag.dags), "errors": bag.import_errors}))
