# Both images, as the targets `etl-jobs` and `airflow`. ops/images.py builds them and passes the arguments.
ARG PYTHON_IMAGE=must-be-set

FROM ${PYTHON_IMAGE} AS uv
RUN --mount=source=requirements/uv.txt,target=/uv.txt \
    pip install --no-cache-dir --require-hashes --target /uv -r /uv.txt


FROM ${PYTHON_IMAGE} AS base
# The base image has no bytecode, and a pod with a read-only file system would compile on every start.
RUN python -m compileall -q -j0 "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" -x 'site-packages|/test/' \
 && python -m venv --without-pip /opt/venv
ENV VIRTUAL_ENV=/opt/venv PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1


FROM base AS etl-jobs
RUN --mount=from=uv,source=/uv/bin/uv,target=/usr/local/bin/uv \
    --mount=source=images/etl-jobs/requirements.txt,target=/requirements.txt \
    uv pip install --no-cache --compile-bytecode --require-hashes -r /requirements.txt \
 && useradd --uid 10001 --home-dir /tmp --no-create-home etl
WORKDIR /app
ENV PYTHONPATH=/app
COPY --chmod=755 images/etl-jobs/etl-jobs /opt/venv/bin/
COPY etl_jobs etl_jobs
COPY warehouse warehouse
RUN python -m compileall -q . && chmod -R a+rX .
USER 10001
ENTRYPOINT ["etl-jobs"]


# Airflow without our code. The migration Job runs on this, so that a DAG edit does not run it again.
FROM base AS airflow-runtime
RUN --mount=from=uv,source=/uv/bin/uv,target=/usr/local/bin/uv \
    --mount=source=images/airflow/requirements.txt,target=/requirements.txt \
    uv pip install --no-cache --compile-bytecode --require-hashes -r /requirements.txt \
 && useradd --uid 50000 --gid 0 --create-home airflow \
 && install -d -o airflow -g 0 -m 775 /opt/airflow /opt/airflow/logs /opt/airflow/config
COPY --chmod=755 images/airflow/entrypoint /entrypoint
COPY --chmod=755 images/airflow/check-heartbeat images/airflow/run-worker /opt/venv/bin/
ENV AIRFLOW_HOME=/opt/airflow
WORKDIR /opt/airflow
USER 50000
ENTRYPOINT ["/entrypoint"]


# Empty, unless `--build-context extra-dags=FOLDER` replaces it.
FROM scratch AS extra-dags


FROM airflow-runtime AS airflow
ENV PYTHONPATH=/opt/airflow/lib
COPY --chown=50000:0 pod_causes lib/pod_causes
COPY --chown=50000:0 dagkit lib/dagkit
RUN python -m compileall -q lib
COPY --chown=50000:0 --from=extra-dags / dags/extra
COPY --chown=50000:0 dags dags
ARG JOB_IMAGE
ENV ETL_JOB_IMAGE=${JOB_IMAGE}
