"""What DAG files import."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dagkit.assets import table
    from dagkit.defaults import pipeline
    from dagkit.job import EtlJob
    from dagkit.landing_zone import landing
    from dagkit.run_dates import interval, run_time
    from dagkit.seoul import seoul_dataset
    from dagkit.waiting import WaitFor

__all__ = ["EtlJob", "WaitFor", "interval", "landing", "pipeline", "run_time", "seoul_dataset", "table"]

# Imported on first use: every worker pod, and through the plugin every Airflow component, pays for this package.
_MODULES = {
    "EtlJob": "job",
    "WaitFor": "waiting",
    "interval": "run_dates",
    "landing": "landing_zone",
    "pipeline": "defaults",
    "run_time": "run_dates",
    "seoul_dataset": "seoul",
    "table": "assets",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'dagkit' has no attribute {name!r}")
    return getattr(import_module(f"dagkit.{_MODULES[name]}"), name)
