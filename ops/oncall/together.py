"""Requests made side by side, so that a command takes as long as its slowest one."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def for_each(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(max_workers=8) as pool:
        return list(pool.map(function, items))


def together(*calls: Callable[[], Result]) -> list[Result]:
    return for_each(lambda call: call(), calls)
