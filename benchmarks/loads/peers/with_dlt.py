"""dlt at its fastest: an Arrow table, loaded as Parquet through ADBC."""

import sys

import dlt
import pyarrow.csv

path, dsn, mode = sys.argv[1:]
table = pyarrow.csv.read_csv(path, convert_options=pyarrow.csv.ConvertOptions(strings_can_be_null=True))
pipeline = dlt.pipeline("bench", pipelines_dir="dlt", destination=dlt.destinations.postgres(dsn), dataset_name="bench")
pipeline.run(
    table,
    table_name="orders",
    write_disposition="replace" if mode == "replace" else "merge",
    primary_key="id",
    loader_file_format="parquet",
)
