"""Lets an operator be written as `EtlJob("load", [...])`. Airflow's own take keywords only."""

import inspect
from typing import Any

from airflow.sdk.bases.operator import BaseOperatorMeta


class PositionalArguments(BaseOperatorMeta):
    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        # The first class's own signature: a subclass usually takes nothing but keywords.
        first = next(base for base in reversed(cls.__mro__) if isinstance(base, PositionalArguments))
        named = inspect.signature(vars(first)["__init__"]).bind_partial(None, *arguments).arguments
        del named["self"]
        return super().__call__(**named, **keywords)
