"""The operator that runs one `etl-jobs` command in a pod of its own."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.sdk import Context
from airflow.sdk.exceptions import AirflowException, AirflowFailException, AirflowRuntimeError, AirflowTaskTimeout

from dagkit import assets
from dagkit.job_outcome import Outcome, Stopped
from dagkit.job_pods import spec
from dagkit.job_pods.api import PodApi
from dagkit.job_pods.orphans import remove_task_pod
from dagkit.job_pods.runner import PodRunner
from dagkit.job_process import ProcessRunner
from dagkit.positional import PositionalArguments
from pod_causes import Cause, Kind
from pod_causes.steps import Step

STATES_THAT_RUN_AGAIN = ("running", "up_for_retry", "scheduled", "queued")


class EtlJob(KubernetesPodOperator, metaclass=PositionalArguments):
    """Run `etl-jobs ARGUMENTS`, with the named Secrets mounted as files. The job's result is the XCom.

    The platform owns the rest of the pod, but KubernetesPodOperator's arguments for it still pass through.
    """

    def __init__(
        self,
        task_id: str,
        arguments: list[Any],
        *,
        secrets: Sequence[str] = (),
        size: str = "small",
        **kwargs: Any,
    ) -> None:
        if isinstance(arguments, str) or isinstance(secrets, str):
            raise TypeError(f"{task_id}: arguments and secrets are lists, with one item for each word or name")
        if size not in spec.SIZES:
            raise ValueError(f"{task_id}: size is one of {', '.join(spec.SIZES)}, not {size!r}")
        if kwargs.get("deferrable"):
            raise ValueError(f"{task_id}: an EtlJob watches its own pod and cannot be deferred")
        if kwargs.get("pod_template_dict"):
            raise ValueError(f"{task_id}: the platform owns the pod's template; add to it with full_pod_spec=")
        super().__init__(task_id=task_id, arguments=arguments, **kwargs)
        self.secret_names = list(dict.fromkeys(secrets))
        self.size = size
        # The sidecar that this flag adds to the stock operator's pod is left out of ours.
        self.do_xcom_push = self.multiple_outputs = kwargs.get("do_xcom_push", True)
        self.outlets = [*self.outlets, *assets.loaded_tables(arguments)]
        self.on_failure_callback = [*self.on_failure_callback, remove_task_pod]
        self._stop_requested = False

    def execute(self, context: Context) -> dict[str, Any]:
        runner = self._runner(context)
        try:
            outcome = runner.run()
        except Stopped:
            self._leave(runner, context)
        except AirflowTaskTimeout:
            runner.remove()
            self._fail(Cause(Kind.DEADLINE, f"the job did not finish within {self.execution_timeout}"))
        runner.remove()
        return self._result(outcome, context)

    def on_kill(self) -> None:
        # Runs in a signal handler, where a call to the supervisor could deadlock.
        self._stop_requested = True

    def _runner(self, context: Context) -> PodRunner | ProcessRunner:
        step = Step.of_task(context["ti"])
        run = f"{step.dag_id}/{step.run_id}/{step.task_id}" + (f"/{step.map_index}" if step.map_index >= 0 else "")
        arguments = [str(argument) for argument in self.arguments]
        match os.environ.get("ETL_JOB_RUNNER", "pod"):
            case "pod":
                pod = spec.build(self, context, arguments, run)
                return PodRunner(PodApi(), pod, self.log, lambda: self._stop_requested)
            case "subprocess":
                return ProcessRunner(arguments, self.secret_names, run, self.log, lambda: self._stop_requested)
            case other:
                raise AirflowFailException(f"ETL_JOB_RUNNER is pod or subprocess, not {other!r}")

    def _result(self, outcome: Outcome, context: Context) -> dict[str, Any]:
        if outcome.cause:
            # When a run times out, its callback may delete the job's pod before this worker is told.
            if outcome.cause.kind is Kind.KILLED and (stop := _stop_from_outside(context["ti"])):
                self._fail(stop)
            self._fail(outcome.cause, retry=outcome.worth_retrying)
        result: dict[str, Any] = json.loads(outcome.message or "{}")
        assets.announce(context, result)
        return result

    def _leave(self, runner: PodRunner | ProcessRunner, context: Context) -> NoReturn:
        """A drain and a person's stop both arrive as SIGTERM; only the task's state tells them apart."""
        ti = context["ti"]
        if stop := _stop_from_outside(ti):
            runner.remove()
            self._fail(stop)
        if ti.try_number > ti.max_tries or isinstance(runner, ProcessRunner):
            runner.remove()
            self._fail(Cause(Kind.KILLED, "the worker pod was deleted or evicted, so its job was stopped"))
        self._fail(Cause(Kind.KILLED, "the worker pod was deleted or evicted; the next try reattaches to its job"))

    def _fail(self, cause: Cause, retry: bool = True) -> NoReturn:
        for line in cause.log_lines():
            self.log.error("%s", line)
        raise (AirflowException if retry else AirflowFailException)(str(cause)) from None


def _stop_from_outside(ti: Any) -> Cause | None:
    """The cause, if a person or the scheduler has ended this task."""
    with suppress(AirflowRuntimeError):
        states = ti.get_task_states(ti.dag_id, Step.of_task(ti).map_index, task_ids=[ti.task_id], run_ids=[ti.run_id])
        state = next(iter(states.get(ti.run_id, {}).values()), None)
        if state not in STATES_THAT_RUN_AGAIN:
            return Cause(Kind.STOPPED, f"the task was set to {state or 'run again'}, so its job was stopped")
    return None
