"""`etl-jobs load`: match a file to a table, check its values, and apply them in one transaction."""
