"""How a job ended, whether it ran as a pod or as a process."""

from dataclasses import dataclass

from pod_causes import Cause

# Usage, bad data, and bad configuration or credentials: another try would end the same way.
FINAL_EXIT_STATUSES = (2, 65, 78)


class Stopped(Exception):
    """The worker was told to stop before the job's end was seen."""


@dataclass(frozen=True)
class Outcome:
    exit_status: int | None
    message: str
    cause: Cause | None

    def __post_init__(self) -> None:
        if self.cause is None and self.exit_status != 0:
            raise ValueError(f"Only exit status 0 is a success, not {self.exit_status}")

    @property
    def worth_retrying(self) -> bool:
        return self.exit_status not in FINAL_EXIT_STATUSES
