"""Fixtures that several of these modules share."""

import duckdb
import pytest


@pytest.fixture(scope="module")
def tables(request, tmp_path_factory):
    """A Parquet file for each of the queries in the module's TABLES."""
    folder = tmp_path_factory.mktemp("tables")
    for name, query in request.module.TABLES.items():
        duckdb.sql(f"COPY ({query}) TO '{folder}/{name}.parquet'")
    return {name: folder / f"{name}.parquet" for name in request.module.TABLES}
