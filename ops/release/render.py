"""What helmfile would apply, with the sync waves that give ArgoCD the same order."""

import tempfile
from pathlib import Path
from typing import Any

import yaml

from ops import helmfile
from ops.process import Failure
from ops.release.environments import images_of
from ops.release.files import Manifest

WAVE = "argocd.argoproj.io/sync-wave"
# A release that is not named here goes last, with Airflow.
RELEASE_WAVES = {"etl-runtime": 1, "local-services": 2, "migration": 3}
LAST_WAVE = 4
CLUSTER_SCOPED = {
    *("ClusterRole", "ClusterRoleBinding", "Namespace", "PersistentVolume", "PriorityClass", "StorageClass"),
    *("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"),
}
HOLD_DATA = {"Namespace", "PersistentVolume", "PersistentVolumeClaim"}


def state_values(environment: str, chart: Path | None = None) -> dict[str, Any]:
    return helmfile.state_values(images_of(environment), chart)


def render(environment: str, values: dict[str, Any] | None = None) -> list[Manifest]:
    manifests = []
    with tempfile.TemporaryDirectory() as folder:
        layout = "{{ .OutputDir }}/{{ .Release.Namespace }}/{{ .Release.Name }}"
        output = ("--output-dir", folder, "--output-dir-template", layout)
        helmfile.helmfile(environment, values or state_values(environment), "template", "--skip-tests", *output)
        for path in sorted(Path(folder).rglob("*.yaml")):
            namespace, release, *_ = path.relative_to(folder).parts
            documents = yaml.load_all(path.read_bytes(), yaml.CSafeLoader)
            manifests += [for_argocd(manifest, namespace, release) for manifest in documents if manifest]
    return manifests


def for_argocd(manifest: Manifest, namespace: str, release: str) -> Manifest:
    kind, metadata = manifest["kind"], manifest["metadata"]
    annotations = metadata["annotations"] = metadata.get("annotations") or {}
    what = f"The release {release} renders the {kind} {metadata['name']}"
    if kind == "Secret":
        raise Failure(f"{what}, which would end up in git. List it in secrets.yaml, and give the chart its name.")
    if "helm.sh/hook" in annotations:
        raise Failure(f"{what} as a Helm hook, which ArgoCD would run on every sync. Set its useHelmHooks to false.")
    if kind not in CLUSTER_SCOPED:
        metadata.setdefault("namespace", namespace)
    if kind in HOLD_DATA:
        annotations["argocd.argoproj.io/sync-options"] = "Prune=false,Delete=false"
        # One that has left git then stays in the cluster without keeping the Application OutOfSync.
        annotations["argocd.argoproj.io/compare-options"] = "IgnoreExtraneous"
    annotations[WAVE] = str(_wave(kind, metadata["name"], release))
    return manifest


def _wave(kind: str, name: str, release: str) -> int:
    """ArgoCD starts a wave only when all of the one before is healthy."""
    if kind in ("Namespace", "PersistentVolume"):
        return 1
    if kind == "CronJob":  # Unhealthy after a failed run, which must not hold up a release.
        return LAST_WAVE
    if (kind, name) == ("PersistentVolumeClaim", "backups"):  # May stay Pending until the Job mounts it.
        release = "migration"
    return RELEASE_WAVES.get(release, LAST_WAVE)
