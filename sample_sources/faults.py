"""Faults that tests and drills switch on, each for the requests whose path holds a given text."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

MAX_FAULTS = 100

_VALUE_RULES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "status": ("an HTTP status from 200 to 599", lambda value: isinstance(value, int) and 200 <= value < 600),
    "code": ("a Seoul result code", lambda value: isinstance(value, str)),
    "body": ("the text to serve", lambda value: isinstance(value, str)),
    "delay": ("up to 3600 seconds", lambda value: isinstance(value, int | float) and 0 <= value <= 3600),
    "truncate": ("no value", lambda value: value is None),
    "drop": ("no value", lambda value: value is None),
}


@dataclass
class Fault:
    kind: str
    match: str = ""
    value: Any = None
    times: int | None = None  # None lasts until the faults are cleared.

    def __post_init__(self) -> None:
        if self.kind not in _VALUE_RULES:
            raise ValueError(f"kind must be one of {', '.join(_VALUE_RULES)}")
        wanted, accepts = _VALUE_RULES[self.kind]
        if not accepts(self.value):
            raise ValueError(f"the fault {self.kind!r} takes {wanted}")
        if not isinstance(self.match, str):
            raise ValueError("match must be text")
        if self.times is not None and not (isinstance(self.times, int) and self.times > 0):
            raise ValueError("times must be a positive whole number")


class Faults:
    def __init__(self) -> None:
        self._faults: list[Fault] = []
        self._lock = threading.Lock()

    def add(self, fault: Fault) -> None:
        with self._lock:
            if len(self._faults) >= MAX_FAULTS:
                raise ValueError(f"at most {MAX_FAULTS} faults can be active")
            self._faults.append(fault)

    def clear(self) -> None:
        with self._lock:
            self._faults.clear()

    def take(self, path: str) -> Fault | None:
        """The oldest fault that matches, counting this use."""
        with self._lock:
            fault = next((fault for fault in self._faults if fault.match in path), None)
            if fault and fault.times is not None:
                fault.times -= 1
                if fault.times == 0:
                    self._faults.remove(fault)
            return fault
