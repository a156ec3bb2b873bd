from etl_jobs.cli import program

program()
