"""`etl-jobs load` against pandas with ADBC, dlt and ingestr: python -m benchmarks.loads"""
