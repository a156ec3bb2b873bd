"""The sensor. It runs briefly before and after the wait, which happens in the triggerer."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import BaseOperator, Context, DagRunState, TaskInstanceState
from airflow.sdk.exceptions import AirflowFailException, AirflowSensorTimeout, AirflowSkipException

from dagkit.positional import PositionalArguments
from dagkit.run_dates import run_time
from dagkit.waiting.targets import Target, Wait
from pod_causes import Cause, Kind

# The trigger times out by itself, naming what it waited for. Airflow's timeout is for a triggerer that is down.
TRIGGERER_GRACE = timedelta(minutes=5)


class WaitFor(BaseOperator, metaclass=PositionalArguments):
    """Pass when all targets have succeeded, and fail as soon as one has failed.

    Each target is judged by its latest run in a window that is set from this run's time. With neither `offset` nor
    `within`, that is the run with the same logical date.

    :param targets: Each is `"dag_id"`, `"dag_id.task_id"`, or a `Target` with its own `offset` or `within`.
    :param offset: How long before this run's time the window ends.
    :param within: How long the window is. Without it, the target's run must be at exactly that time.
    :param allowed_states: States that pass.
    :param failed_states: States that fail. By default `failed` and `upstream_failed`, unless they are allowed.
    :param skip_on_timeout: Skip instead of failing after `timeout`. A failed target still fails the sensor.
    """

    ui_color = "#e6f1f2"

    def __init__(
        self,
        task_id: str,
        targets: str | Target | Iterable[str | Target],
        *,
        offset: timedelta | None = None,
        within: timedelta | None = None,
        allowed_states: Collection[str] = ("success",),
        failed_states: Collection[str] | None = None,
        timeout: timedelta = timedelta(hours=6),
        skip_on_timeout: bool = False,
        poke_interval: timedelta = timedelta(seconds=10),
        **kwargs: Any,
    ) -> None:
        # A pipeline's default execution timeout is sized for work, not for waiting.
        kwargs.setdefault("execution_timeout", None)
        super().__init__(task_id=task_id, **kwargs)
        self.targets = _checked_targets(targets, offset, within)
        self.allowed_states, self.failed_states = _checked_states(allowed_states, failed_states, self.targets)
        self.timeout = _checked_duration("timeout", timeout)
        self.skip_on_timeout = skip_on_timeout
        self.poke_interval = _checked_duration("poke_interval", poke_interval)

    def execute(self, context: Context) -> None:
        from dagkit.waiting.trigger import WaitTrigger

        waits = [target.wait_for_run_at(run_time(context)) for target in self.targets]
        for wait in waits:
            self.log.info("Waiting for the run of %s %s", wait.name, wait.window)
        records = [wait.to_json() for wait in waits]
        context["ti"].xcom_push("waits_for", records)
        trigger = WaitTrigger(
            waits=records,
            allowed_states=self.allowed_states,
            failed_states=self.failed_states,
            give_up_at=(datetime.now(UTC) + self.timeout).isoformat(),
            poll_seconds=self.poke_interval.total_seconds(),
        )
        self.defer(trigger=trigger, method_name="finish", timeout=self.timeout + TRIGGERER_GRACE)

    def finish(self, context: Context, event: dict[str, Any]) -> None:
        verdicts = event["verdicts"]
        self._record_for_rerun(context, verdicts)
        for verdict in verdicts:
            self.log.info("%s", _describe([verdict]))
        if event["error"]:
            raise AirflowFailException(str(Cause(Kind.CONFIGURATION, event["error"])))
        if failed := [verdict for verdict in verdicts if verdict["status"] == "failed"]:
            repair = f"make rerun DAG={failed[0]['dag_id']} RUN={shlex.quote(failed[0]['run_id'])}"
            raise AirflowFailException(str(Cause(Kind.UPSTREAM, f"{_describe(failed)}. To repair: {repair}")))
        if pending := [verdict for verdict in verdicts if verdict["status"] == "waiting"]:
            timed_out = AirflowSkipException if self.skip_on_timeout else AirflowSensorTimeout
            raise timed_out(str(Cause(Kind.DEADLINE, f"after waiting {self.timeout}, {_describe(pending)}")))

    @staticmethod
    def _record_for_rerun(context: Context, verdicts: list[dict[str, Any]]) -> None:
        """The key names the judged run, so that one query of Airflow's API finds all that waited on it."""
        by_key = defaultdict(list)
        for verdict in verdicts:
            by_key[f"waited_on:{verdict['dag_id']}:{verdict['run_id'] or ''}"].append(verdict)
        for key, records in by_key.items():
            context["ti"].xcom_push(key, records)


def _describe(verdicts: list[dict[str, Any]]) -> str:
    return "; ".join(f"{Wait.from_json(verdict).name} {verdict['reason']}" for verdict in verdicts)


def _checked_targets(
    given: str | Target | Iterable[str | Target], offset: timedelta | None, within: timedelta | None
) -> list[Target]:
    targets = []
    for entry in [given] if isinstance(given, str | Target) else given:
        if not isinstance(entry, str | Target):
            raise ValueError(f"A target is 'dag_id', 'dag_id.task_id' or a Target, not {entry!r}.")
        target = Target.parse(entry) if isinstance(entry, str) else entry
        if target.offset is None and target.within is None:
            target = target._replace(offset=offset, within=within)
        target.check()
        targets.append(target)
    if not targets:
        raise ValueError("WaitFor needs at least one target.")
    return targets


def _checked_states(
    allowed_states: Collection[str], failed_states: Collection[str] | None, targets: list[Target]
) -> tuple[list[str], list[str]]:
    allowed = _state_names(allowed_states)
    failed = {"failed", "upstream_failed"} - allowed if failed_states is None else _state_names(failed_states)
    if both := allowed & failed:
        raise ValueError(f"{', '.join(sorted(both))} cannot be both allowed and failed.")
    for target in targets:
        if not allowed & {state.value for state in (TaskInstanceState if target.task_id else DagRunState)}:
            raise ValueError(f"allowed_states holds no state that {target.task_id or target.dag_id} can reach.")
    return sorted(allowed), sorted(failed)


def _state_names(states: Collection[str]) -> set[str]:
    known = [state.value for state in TaskInstanceState]
    names = {getattr(state, "value", state) for state in ([states] if isinstance(states, str) else states)}
    if unknown := names.difference(known):
        raise ValueError(f"Unknown state {unknown.pop()!r}. The states are: {', '.join(known)}.")
    return names


def _checked_duration(option: str, value: timedelta) -> timedelta:
    if not isinstance(value, timedelta) or value < timedelta(seconds=1):
        raise ValueError(f"{option} must be a timedelta of at least a second, not {value!r}.")
    return value
