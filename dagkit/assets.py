"""Warehouse tables as Airflow Assets: a load publishes its table, and a DAG can be scheduled on it."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from airflow.sdk import Asset, AssetAlias, Context

# Stands in for a table whose name is a template, and so is known only once the job has run.
_TABLE_NAMED_AT_RUN_TIME = AssetAlias("table named at run time")


def table(name: str) -> Asset:
    """The Asset of the table `schema.name`."""
    return Asset(name=name.lower(), uri=f"warehouse://{name.lower()}", group="table")


def loaded_tables(arguments: Sequence[Any]) -> list[Asset | AssetAlias]:
    """The outlets of a job with these arguments."""
    words = [str(argument) for argument in arguments]  # Another task's output turns into its template.
    if words[:1] != ["load"]:
        return []
    names = [value for option, value in pairwise(words) if option == "--table"]
    names += [word.removeprefix("--table=") for word in words if word.startswith("--table=")]
    return [_TABLE_NAMED_AT_RUN_TIME if "{" in name else table(name) for name in names]


def announce(context: Context, result: Mapping[str, Any]) -> None:
    """Put a finished load's row count on the event of its table."""
    if "table" not in result:
        return
    asset, extra = table(result["table"]), {"rows": result["rows"]}
    if _TABLE_NAMED_AT_RUN_TIME in context["outlets"]:
        context["outlet_events"][_TABLE_NAMED_AT_RUN_TIME].add(asset, extra=extra)
    elif asset in context["outlets"]:
        context["outlet_events"][asset].extra = extra
