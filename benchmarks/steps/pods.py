"""When each task pod was created, started and seen to end, from one watch on the whole cluster."""

import json
import threading
import time
from dataclasses import dataclass
from datetime import datetime

from ops.kube import Cluster
from ops.project import JOBS_NAMESPACE
from pod_causes.view import PodView


@dataclass
class PodTimes:
    created: float
    started: float | None = None
    ended: float | None = None


class PodRecorder:
    def __init__(self, cluster: Cluster) -> None:
        self._times: dict[tuple[str, str, str], PodTimes] = {}
        self._changed = threading.Condition()
        threading.Thread(target=self._record, args=(cluster,), daemon=True).start()

    def of(self, role: str, run_id: str, task_id: str) -> PodTimes:
        """`role` is worker or job."""
        return self._times[role, run_id, task_id]

    def await_end(self, run_id: str, task_id: str) -> float:
        key = ("job", run_id, task_id)
        with self._changed:
            ended = self._changed.wait_for(lambda: key in self._times and self._times[key].ended, timeout=300)
        if not ended:
            raise TimeoutError(f"The pod {task_id} of {run_id} did not end")
        return float(ended)

    def _record(self, cluster: Cluster) -> None:
        while True:
            for line in cluster.stream("/api/v1/pods", watch="true", labelSelector="run_id,task_id"):
                now, pod = time.time(), PodView(json.loads(line)["object"], ())
                labels, ended = pod.metadata["labels"], pod.state("terminated")
                role = "job" if pod.metadata["namespace"] == JOBS_NAMESPACE else "worker"
                with self._changed:
                    times = self._times.setdefault((role, labels["run_id"], labels["task_id"]), PodTimes(now))
                    if stamp := (pod.state("running") or ended).get("startedAt"):
                        # Stamps are cut to the second, so on average they are half of one early.
                        times.started = times.started or datetime.fromisoformat(stamp).timestamp() + 0.5
                    if ended:
                        times.ended = times.ended or now
                    self._changed.notify_all()
