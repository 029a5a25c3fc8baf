"""Runs queries in mrjob and in DuckDB, and compares their rows."""

import json
import math
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pyarrow as pa


def table_options(tables):
    return [f"--table={name}={path}" for name, path in tables.items()]


def rows_of(mrjob, query, *options, tables=None):
    """The result as lists. Every number with a point is a Decimal, and a date or time is text."""
    command = ["sql", "--format=jsonl", *table_options(tables or {}), *options, "--", query]
    lines = mrjob(*command).stdout.splitlines()
    return [list(json.loads(line, parse_float=Decimal).values()) for line in lines]


def duckdb_with(tables):
    """A connection that has these files or Arrow tables as tables, and sorts nulls as Hive does."""
    connection = duckdb.connect(config={"threads": 1})
    connection.sql("SET default_null_order = 'nulls_last_on_asc_first_on_desc'")
    for name, table in tables.items():
        if isinstance(table, pa.Table):
            connection.from_arrow(table).create(name)
        else:
            connection.sql(f"CREATE VIEW {name} AS FROM '{table}'")
    return connection


def is_number(value):
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def same_value(ours, theirs):
    """DuckDB divides decimals as doubles, where Hive rounds to at least six places."""
    if isinstance(theirs, datetime):
        return ours is not None and datetime.fromisoformat(ours) == theirs
    if isinstance(theirs, date):
        return ours == theirs.isoformat()
    if isinstance(theirs, float) and is_number(ours):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-6)
    return ours == theirs


def order_of(row):
    return [
        (0, "") if value is None else (1, round(float(value), 3)) if is_number(value) else (2, text)
        for value in row
        for text in [value.isoformat() if isinstance(value, date) else str(value)]
    ]


def assert_same_result(ours, theirs, ordered=False):
    if not ordered:
        ours, theirs = sorted(ours, key=order_of), sorted(theirs, key=order_of)
    for number, (got, wanted) in enumerate(zip(ours, theirs, strict=False)):
        same = len(got) == len(wanted) and all(map(same_value, got, wanted))
        assert same, f"row {number}: {got}, expecting {wanted}"
    assert len(ours) == len(theirs)


def assert_as_duckdb(mrjob, query, tables, *options, ordered=False):
    theirs = duckdb_with(tables).sql(query).fetchall()
    assert_same_result(rows_of(mrjob, query, *options, tables=tables), theirs, ordered)


def plan_of(mrjob, query, tables, *options):
    return mrjob("sql", *options, *table_options(tables), f"EXPLAIN {query}").stdout
