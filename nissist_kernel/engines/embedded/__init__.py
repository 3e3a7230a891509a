"""A subset of Kusto over a folder of files, on duckdb-kql, in a process of its own."""
