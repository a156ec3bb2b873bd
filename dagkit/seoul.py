"""The steps that every dataset of Seoul Open Data Plaza shares."""

from collections.abc import Sequence
from typing import Any

from airflow.sdk import TaskGroup

from dagkit.job import EtlJob
from dagkit.landing_zone import landing


def seoul_dataset(
    service: str, name: str, *, filters: Sequence[str] = (), load_options: Sequence[str] = (), **job_arguments: Any
) -> TaskGroup:
    """Land `service` whole, then load it into `raw_data.<name>`, which `warehouse/tables/<name>.sql` defines."""
    # Other filters of the same service give other rows, which must not share a file.
    file_name = f"{service}.{name}.csv" if filters else f"{service}.csv"
    extract = ["seoul", service, "--out", landing(file_name, shared_by_day=True)]
    for value in filters:
        extract += ["--filter", value]
    # Seoul adds fields without notice. One that is renamed still stops the load.
    load = ["--table", f"raw_data.{name}", "--ddl", f"warehouse/tables/{name}.sql", "--skip-extra-columns"]
    with TaskGroup(name) as steps:
        landed = EtlJob("extract", extract, secrets=["seoul-api"], **job_arguments)
        EtlJob("load", ["load", landed.output["path"], *load, *load_options], secrets=["warehouse"], **job_arguments)
    return steps
