"""Queries that read only some fields of a table's structs, or the items of its arrays."""

import pyarrow.parquet as pq
import pytest
from sql import assert_same_result, duckdb_with, rows_of

ROWS = """
    SELECT i AS id, CASE WHEN i % 7 > 0 THEN {
        'os': CASE WHEN i % 5 > 0 THEN 'os' || i % 3 END, 'width': nullif(i % 50, 9),
        'place': CASE WHEN i % 4 > 0 THEN {'x': i} END,
        'tags': CASE WHEN i % 11 > 0 THEN [nullif(i % 6, 2), 1][:i % 3] END} END AS device
    FROM range(5000) AS numbers(i)"""
QUERY = """
    SELECT a.device.os, count(*), max(a.device.place.x), sum(b.device.tags[{first}]),
           count(b.device), sum(b.device.width)
    FROM t a LEFT JOIN t b ON a.device.width = b.id
    WHERE a.device.width < 40 OR a.id % 7 = 0 GROUP BY a.device.os"""


@pytest.mark.parametrize(("name", "kind"), [("t.parquet", "parquet"), ("t.jsonl", "json")])
def test_fields_beside_whole_structs(mrjob, tmp_path, name, kind):
    """Parquet decodes a field alone, and the engine takes JSON's structs apart."""
    tables = {"t": tmp_path / name}
    duckdb_with({}).sql(f"COPY ({ROWS}) TO '{tables['t']}' (FORMAT {kind})")
    theirs = duckdb_with(tables).sql(QUERY.format(first=1)).fetchall()
    assert_same_result(rows_of(mrjob, QUERY.format(first=0), tables=tables), theirs)


ARRAYS = """
    SELECT i AS id, CASE WHEN i % 7 > 0 THEN
        [nullif('t' || i % 5, 't3'), '', 'tag ' || i][:i % 4] END AS tags,
        CASE WHEN i % 5 > 0 THEN [[i, NULL], NULL, []][:i % 4] END AS lists
    FROM range(5000) AS numbers(i)"""
OF_ITEMS = """
    SELECT id, tag, {size}, t[{first} + 1], lists[{first}][{first}], {contains}, t IS NULL
    FROM (SELECT id, tags AS t, lists FROM t WHERE id % 3 > 0) r {exploded}
    WHERE id % 100 < 9 OR t[{first}] = 't1'"""


@pytest.mark.parametrize("name", ["t.parquet", "t.jsonl"])
def test_items_beside_whole_arrays(mrjob, tmp_path, name):
    """The Parquet file has many pages, and gives up its dictionary."""
    tables = {"t": tmp_path / name}
    rows = duckdb_with({}).sql(ARRAYS)
    if name == "t.parquet":
        limits = {"data_page_size": 99, "dictionary_pagesize_limit": 999, "write_batch_size": 50}
        pq.write_table(rows.to_arrow_table(), tables["t"], row_group_size=3000, **limits)
    else:
        rows.query("r", f"COPY r TO '{tables['t']}' (FORMAT json)")
    theirs = OF_ITEMS.format(
        first=1,
        size="coalesce(len(t), -1)",
        contains="coalesce(array_contains(t, ''), false)",
        exploded="LEFT JOIN unnest(t) e (tag) ON true",
    )
    ours = OF_ITEMS.format(
        first=0,
        size="size(t)",
        contains="array_contains(t, '')",
        exploded="LATERAL VIEW OUTER explode(t) e AS tag",
    )
    assert_same_result(
        rows_of(mrjob, ours, tables=tables), duckdb_with(tables).sql(theirs).fetchall()
    )
