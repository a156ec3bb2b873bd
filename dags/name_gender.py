"""First names and their gender, from a CSV over HTTP. Fetches the present: to repair, start a new run."""

import os

from airflow.sdk import Param

from dagkit import EtlJob, landing, pipeline

URL = os.environ.get("ETL_NAME_GENDER_URL", "https://s3-geospatial.s3-us-west-2.amazonaws.com/name_gender.csv")
SQL_NAME = r"^[a-z_][a-z0-9_]{0,62}$(?!\n)"
PARAMS = {
    "url": Param(URL, type="string", pattern=r"^https?://\S+$"),
    "schema": Param("raw_data", type="string", pattern=SQL_NAME),
    "table": Param("name_gender", type="string", pattern=SQL_NAME),
}

with pipeline("name_gender", schedule="0 2 * * *", owner="data", params=PARAMS):
    names = EtlJob("extract", ["fetch", "{{ params.url }}", "--out", landing("name_gender.csv")])
    target = ["--table", "{{ params.schema }}.{{ params.table }}", "--ddl", "warehouse/tables/name_gender.sql"]
    EtlJob("load", ["load", names.output["path"], *target], secrets=["warehouse"])
