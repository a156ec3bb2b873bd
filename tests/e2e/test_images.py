"""The Airflow image holds the DAGs that its tag stands for, whatever Docker built before it."""

from ops.images import images
from ops.process import run


def extra_dags_in_image(folder):
    image = images("localhost/e2e", folder)["airflow"]
    image.build("--load")
    try:
        return run("docker", "run", "--rm", "--network", "none", str(image), "ls", "dags/extra").split()
    finally:
        run("docker", "image", "rm", str(image))


def test_an_earlier_builds_extra_dags_stay_out(tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.py").write_text("")
    for name in 2 * ("first", None, "second"):
        assert extra_dags_in_image(name and tmp_path / name) == ([f"{name}.py"] if name else [])
