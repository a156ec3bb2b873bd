"""CPU and memory, as the kind node's kernel and kubelet count them."""

import re
import time
from dataclasses import dataclass

from ops.kube import Cluster
from ops.local import node

MIB = 2**20
POD_SAMPLE = re.compile(r'(\w+)\{container="",.*image="",.*namespace="([^"]+)",pod="([^"]+)"\} (\S+) (\d+)')


@dataclass(frozen=True)
class Sample:
    value: float
    at: float


@dataclass(frozen=True)
class Idle:
    cores: float
    mebibytes: float


def busy_seconds() -> float:
    """CPU time that the whole machine has used."""
    user, nice, system, _idle, _waiting, irq, softirq = map(int, node.execute("head", "-1", "/proc/stat").split()[1:8])
    return (user + nice + system + irq + softirq) / 100


def pod_samples(cluster: Cluster, metric: str) -> dict[tuple[str, str], Sample]:
    """By namespace and pod."""
    matches = map(POD_SAMPLE.fullmatch, cluster.stream(f"/api/v1/nodes/{node.NODE}/proxy/metrics/cadvisor"))
    return {(m[2], m[3]): Sample(float(m[4]), int(m[5]) / 1000) for m in matches if m and m[1] == metric}


def idle(cluster: Cluster, namespaces: dict[str, str], seconds: int) -> dict[str, Idle]:
    """What the pods of each namespace use with no run active, their probes included."""
    before = pod_samples(cluster, "container_cpu_usage_seconds_total")
    time.sleep(seconds)
    after = pod_samples(cluster, "container_cpu_usage_seconds_total")
    memory = pod_samples(cluster, "container_memory_working_set_bytes")
    figures = {}
    for side, namespace in namespaces.items():
        pods = [key for key in before.keys() & after.keys() if key[0] == namespace and after[key].at > before[key].at]
        cores = sum((after[key].value - before[key].value) / (after[key].at - before[key].at) for key in pods)
        figures[side] = Idle(cores, sum(memory[key].value for key in pods) / MIB)
    return figures


def peak_mebibytes(cluster: Cluster, run_id: str) -> float:
    """The peak memory so far of a run's pods, added up."""
    pods = cluster.get("/api/v1/pods", labelSelector=f"run_id={run_id}")["items"]
    peaks = pod_samples(cluster, "container_memory_max_usage_bytes")
    return sum(peaks[pod["metadata"]["namespace"], pod["metadata"]["name"]].value for pod in pods) / MIB
