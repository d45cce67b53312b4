"""The work behind `aftercall report` and the console's page of reports.

Nothing is imported here: a server needs `keys`, and `loading` would bring in DuckDB.
"""
