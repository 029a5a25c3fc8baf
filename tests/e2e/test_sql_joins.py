"""Each layout of a broadcast table, and each way to narrow a join's side, gives DuckDB's rows."""

import pytest
from sql import assert_as_duckdb, plan_of

LEAST, MOST = -(2**63), 2**63 - 1
TABLES = {
    # Large enough for its tables to be shared, and to be loaded ahead.
    "keyed": f"""
        SELECT nullif(i - 100, 7)::INT AS dense, i * 3 AS spaced, i // 2 * 5 AS twice,
            CASE i WHEN 0 THEN {LEAST} WHEN 1 THEN {MOST} ELSE i // 2 * 10000019 END AS sparse,
            'key ' || i // 3 AS name, nullif(i * i * (i % 3 - 1), 4) AS n,
            repeat('s', i % 40) AS short, repeat('l', if(i = 21, 5000, i % 3)) AS uneven
        FROM range(70000) t(i)""",
    "probes": f"""
        SELECT x, x::INT AS small, 'key ' || x AS name,
            CASE i WHEN 0 THEN {LEAST} WHEN 1 THEN {MOST} ELSE x * 10000019 END AS far
        FROM (SELECT i, CASE WHEN i % 50 = 49 THEN NULL WHEN i < 40000 THEN i - 200
            ELSE i * 7919 % 250007 - 200 END AS x FROM range(120003) t(i))""",
    "lines": """
        SELECT nullif(i // 4, 8) AS bill, i * 31 % 1009 AS item,
            (i % 97 - 3)::DECIMAL(9, 2) AS price
        FROM range(520000) t(i)""",
    "many": """
        SELECT i // 2 AS k, i % 9 AS n, repeat('w', 90 + i % 2) AS wide FROM range(2400000) t(i)""",
}


@pytest.mark.parametrize(
    ("join", "options"),
    [
        ("JOIN", ["--workers=1"]),
        ("JOIN", ["--workers=8"]),  # threads share the building of a table
        ("LEFT JOIN", []),
    ],
)
def test_records_are_found(mrjob, tables, join, options):
    query = f"""
        SELECT count(*), sum(a.dense), sum(a.n), sum(length(a.short)), sum(b.spaced), sum(b.n),
            sum(length(b.short)), sum(c.n), sum(length(d.uneven)), min(e.sparse), max(e.sparse),
            sum(e.n), sum(f.n), sum(g.n), count(h.twice)
        FROM probes p {join} keyed a ON a.dense = p.small {join} keyed b ON b.spaced = p.x
            {join} keyed c ON c.twice = p.x {join} keyed d ON d.spaced = p.x
            {join} keyed e ON e.sparse = p.far {join} keyed f ON f.name = p.name
            {join} keyed g ON g.dense = p.small AND g.twice % 2 = p.x % 2
            LEFT JOIN (SELECT twice FROM keyed WHERE length(short) > 50) h ON h.twice = p.x"""
    assert_as_duckdb(mrjob, query, tables, *options)


@pytest.mark.parametrize("lacking", ["-AVX512BW", "-AVX512BW,-AVX2"])
def test_older_processors_scan_and_filter_alike(mrjob, tables, lacking):
    mrjob.env["GLIBC_TUNABLES"] = f"glibc.cpu.hwcaps={lacking}"
    query = """
        SELECT count(*), sum(x), sum(far % 1000), max(p.name), sum(length(short))
        FROM probes p JOIN keyed ON twice = x WHERE spaced < 9000 AND small BETWEEN 3 AND 5000"""
    assert_as_duckdb(mrjob, query, tables)


@pytest.mark.parametrize("options", [[], ["-Dmrjob.sql.broadcast.size=500K"]])
def test_numbers_are_tested_and_counted(mrjob, tables, options):
    query = """
        SELECT count(*), sum(x), sum(a.twice), min(b.sparse) FROM probes p
            JOIN keyed a ON a.twice = p.x JOIN keyed b ON b.sparse = p.far
        WHERE EXISTS (SELECT 1 FROM keyed WHERE dense = small)
            AND NOT EXISTS (SELECT 1 FROM keyed WHERE sparse = far AND n > 0)"""
    assert_as_duckdb(mrjob, query, tables, *options)


@pytest.mark.parametrize(
    ("query", "scans"),
    [
        (
            """SELECT count(*), sum(price) FROM lines JOIN keyed ON twice = bill WHERE spaced < 900
                AND price < (SELECT avg(price) FROM lines l WHERE l.bill = twice)""",
            1,
        ),
        (
            """SELECT count(*), sum(price) FROM lines a WHERE item = 5
                AND EXISTS (SELECT 1 FROM lines b WHERE b.bill = a.bill AND b.item > a.item + 50)
                AND NOT EXISTS (SELECT 1 FROM lines c WHERE c.bill = a.bill AND c.price > 20
                    AND c.item > a.item + 80)""",
            2,
        ),
    ],
)
def test_joins_that_keep_the_same_few_rows_share_a_scan(mrjob, tables, query, scans):
    assert plan_of(mrjob, query, tables).count(b"maps lines") == scans
    assert_as_duckdb(mrjob, query, tables)


def test_an_outer_join_on_a_computed_key_feeds_aggregates_that_share_parts(mrjob, tables):
    query = """
        SELECT x % 3, sum(n + x), sum((n + x) % 7) FILTER (WHERE n + x > 0), max(n * 2),
            sum(CASE WHEN n > 0 THEN n * 3 ELSE n + x END), min(n * 3), count(n * 2)
        FROM probes LEFT JOIN keyed k ON k.name = concat('key ', x + 1) GROUP BY x % 3"""
    assert_as_duckdb(mrjob, query, tables)


def test_a_side_of_many_narrow_rows_is_filtered_by_the_others_keys(mrjob, tables):
    query = """
        SELECT count(*), sum(b.n), max(concat(a.wide, b.n)) FROM many a JOIN many b ON a.k = b.k
        WHERE a.n < 3"""
    assert b"semi join on k = k" in plan_of(mrjob, query, tables)
    assert_as_duckdb(mrjob, query, tables)
