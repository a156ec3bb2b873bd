"""The Airflow image holds the DAGs that its tag stands for, whatever Docker built before it."""

from ops.images import images
from ops.process import run


def test_an_earlier_builds_extra_dags_stay_out(tmp_path):
    for name in ("first", "second"):
        (folder := tmp_path / name / "dags").mkdir(parents=True)
        (folder / f"{name}.py").write_text("")
        image = images(extra_dags=folder)["airflow"]
        image.build("--load")
        found = run("docker", "run", "--rm", "--network", "none", str(image), "ls", "dags/extra")
        run("docker", "image", "rm", str(image))
        assert found.split() == [f"{name}.py"]
