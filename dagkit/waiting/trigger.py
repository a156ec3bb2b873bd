"""The wait itself, in the triggerer."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from datetime import UTC, datetime
from typing import Any

from airflow.triggers.base import BaseTrigger, TriggerEvent

from dagkit.waiting.judge import Judge, Verdict
from dagkit.waiting.targets import Wait
from dagkit.waiting.viewer_api import CannotWait, Unreachable, ViewerApi


class WaitTrigger(BaseTrigger):
    """Fires once, with a verdict on each target. `give_up_at` is a time, so a restart does not extend the wait."""

    def __init__(
        self,
        waits: list[dict[str, Any]],
        allowed_states: list[str],
        failed_states: list[str],
        give_up_at: str,
        poll_seconds: float,
    ) -> None:
        super().__init__()
        self.waits = waits
        self.allowed_states = allowed_states
        self.failed_states = failed_states
        self.give_up_at = give_up_at
        self.poll_seconds = poll_seconds

    def serialize(self) -> tuple[str, dict[str, Any]]:
        names = ("waits", "allowed_states", "failed_states", "give_up_at", "poll_seconds")
        return f"{__name__}.{type(self).__name__}", {name: getattr(self, name) for name in names}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        try:
            async with aclosing(ViewerApi()) as api:
                verdicts = await self._wait(Judge(api, self.allowed_states, self.failed_states))
        except CannotWait as error:
            yield TriggerEvent({"error": str(error), "verdicts": []})
        else:
            records = [wait.to_json() | verdict._asdict() for wait, verdict in verdicts.items()]
            yield TriggerEvent({"error": None, "verdicts": records})

    async def _wait(self, judge: Judge) -> dict[Wait, Verdict]:
        waits = [Wait.from_json(record) for record in self.waits]
        verdicts: dict[Wait, Verdict] = {}
        logged = None
        while True:
            # Targets that passed are judged again each time: someone may have cleared them meanwhile.
            try:
                verdicts = {wait: await judge.verdict(wait) for wait in waits}
            except Unreachable as error:
                reason = f"cannot be checked: Airflow's API does not answer ({error})"
                verdicts = {w: Verdict("waiting", verdicts[w].run_id if verdicts else None, reason) for w in waits}
            statuses = {verdict.status for verdict in verdicts.values()}
            seconds_left = (datetime.fromisoformat(self.give_up_at) - datetime.now(UTC)).total_seconds()
            if "failed" in statuses or statuses == {"passed"} or seconds_left <= 0:
                return verdicts
            pending = "; ".join(f"{w.name} {v.reason}" for w, v in verdicts.items() if v.status == "waiting")
            if pending != logged:
                self.log.info("Still waiting: %s", pending)
                logged = pending
            await asyncio.sleep(min(self.poll_seconds, seconds_left))
