"""Joins and groups that do not fit in memory give DuckDB's rows."""

import json

import duckdb
import pytest
from sql import assert_as_duckdb, plan_of

TABLES = {
    "facts": "SELECT i % 30011 AS k, i AS v, 'text ' || i % 977 AS s FROM range(90000) t(i)",
    # One key has a fifth of the rows.
    "other": "SELECT if(i % 5 = 0, 40000, nullif(i, 3)) AS k, i % 7 AS w FROM range(50000) t(i)",
    "sales": "SELECT i, nullif(i % 999 - 9, 77) AS shop,"
    " nullif(i % 7, 0)::decimal(5, 2) AS price FROM range(250000) t(i)",
    "hot": "SELECT i, [7, -1, -3, i, i, i, i, i, i, NULL][i % 10 + 1] AS x,"
    " [i, i, i, 8, -2, -3, i, i, i, NULL][i % 10 + 1] AS y FROM range(9000) t(i)",
    "blanks": "SELECT i, ['', '', 's' || i, NULL][i % 4 + 1] AS s,"
    " [1, 1, i, i, NULL][i % 5 + 1]::decimal(9, 2) AS d,"
    " nullif('s' || i, 's7') AS t FROM range(9000) t(i)",
}
SPILLING = ("-Dmrjob.sql.broadcast.size=0", "-Dmrjob.sql.memory=8K")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*), sum(v), sum(w), count(s) FROM facts FULL JOIN other USING (k)",
        "SELECT count(*), sum(v) FROM facts f WHERE NOT EXISTS"
        " (SELECT 1 FROM other o WHERE o.k = f.k AND w > 2)",
        "SELECT count(*), sum(w) FROM other WHERE k IN (SELECT k FROM other WHERE w = 1) OR w = 2",
        "SELECT k, min(s), count(DISTINCT s), sum(v) FROM facts GROUP BY k",
        "SELECT * FROM facts ORDER BY v DESC LIMIT 3000 OFFSET 5",
    ],
)
def test_spilling(mrjob, tables, query):
    assert_as_duckdb(mrjob, query, tables, *SPILLING)


def test_many_groups_that_repeat(mrjob, tables):
    """The maps' tables outgrow the cache, so their rows are merged in batches."""
    query = (
        "SELECT count(*), sum(n * n), sum(s), sum(length(t)) FROM (SELECT concat('key ', i % 45007)"
        " AS t, count(*) AS n, sum(price) AS s FROM sales GROUP BY concat('key ', i % 45007)) g"
    )
    assert_as_duckdb(mrjob, query, tables, "--workers=1")


def test_groups_that_come_once_go_past_the_table(mrjob, tables):
    """Their rows are adjacent. Each group's sum overflows 64 bits on the way."""
    query = (
        "SELECT count(*), sum(n * g), sum(s), min(s) FROM (SELECT i - i % 3 AS g, count(*) AS n,"
        " sum(CAST(4000000000000000000 + i AS decimal(30, 0))) AS s"
        " FROM sales GROUP BY i - i % 3) t"
    )
    assert_as_duckdb(mrjob, query, tables, "--workers=1")


def test_a_shared_query_gives_only_what_some_use_keeps(mrjob, tables):
    query = (
        "WITH g AS (SELECT k, w, count(*) AS n FROM other GROUP BY k, w)"
        " SELECT count(*), sum(a.n), sum(b.n) FROM g a JOIN g b ON a.k + 1 = b.k"
        " WHERE a.w = 1 AND b.w IN (2, 3) AND a.k > 100"
    )
    assert b"filter (w = 1) or" in plan_of(mrjob, query, tables)
    assert_as_duckdb(mrjob, query, tables)


def test_sets_of_many_rows_are_made_from_the_finest_groups(mrjob, tables):
    query = "SELECT shop, price, count(*), sum(i), max(i) FROM sales GROUP BY CUBE(shop, price)"
    assert plan_of(mrjob, query, tables).count(b": aggregate at") == 2
    assert_as_duckdb(mrjob, query, tables)


def test_sets_that_lack_the_finest_are_made_in_little_memory(mrjob, tables):
    query = (
        "SELECT count(*), sum(n * n), sum(n * shop), sum(s), count(t), count(price) FROM"
        " (SELECT shop, price, t, count(*) AS n, sum(i) AS s"
        " FROM (SELECT *, concat('text ', i % 41) AS t FROM sales) s"
        " GROUP BY GROUPING SETS ((), (t), (shop, price), (price), (t, shop))) g"
    )
    assert_as_duckdb(mrjob, query, tables, *SPILLING)


def test_windows_stay_in_the_reducers_that_have_their_partitions(mrjob, tables):
    """The last window has other partitions, and then too many rows to sort at once."""
    query = """
        SELECT count(*), sum(r * g), sum(total), sum(before * r), sum(place * g), max(wide) FROM (
            SELECT *, rank() OVER (ORDER BY total DESC, g % 1000) AS place FROM (
                SELECT *, rank() OVER (PARTITION BY s ORDER BY price, g) AS r FROM (
                    SELECT shop AS s, price, i - i % 2 AS g, min(i * 1234567890123456789.5) AS wide,
                        sum(sum(i)) OVER (PARTITION BY price, shop) AS total,
                        lag(count(*)) OVER (PARTITION BY shop, price ORDER BY i - i % 2) AS before
                    FROM sales GROUP BY price, shop, i - i % 2) a) b) c"""
    assert plan_of(mrjob, query, tables).count(b": window at") == 1
    assert_as_duckdb(mrjob, query, tables, "--workers=3")
    assert_as_duckdb(mrjob, query, tables, "-Dmrjob.sql.memory=64K")


def test_calls_with_conditions_are_split_before_a_join(mrjob, tables):
    query = (
        "SELECT sum(CASE WHEN w = 1 THEN price END), count(*) FILTER (WHERE shop IS NULL),"
        " max(if(shop > w, price, NULL)), avg(CASE WHEN w = 2 THEN n END),"
        " count(price) FILTER (WHERE w = 9), sum(price)"
        " FROM (SELECT *, cast(shop AS int) AS n FROM sales) s"
        " FULL JOIN (SELECT i AS k, i % 7 AS w FROM hot) h ON k = shop"
    )
    assert b"count(price) by shop" in plan_of(mrjob, query, tables)
    assert_as_duckdb(mrjob, query, tables)


def test_maps_share_the_row_groups_that_may_pass(mrjob):
    """All of those lie in the first fifth of the file."""
    path = mrjob.folder / "sorted.parquet"
    duckdb.sql(
        "COPY (SELECT i // 100 AS day, i, hash(i) AS noise FROM range(400000) t(i))"
        f" TO '{path}' (ROW_GROUP_SIZE 10240)"
    )
    query = "SELECT i FROM t WHERE day BETWEEN 90 AND 800"
    mrjob("sql", "--workers=3", f"--table=t={path}", "--format=jsonl", "--output=out", query)
    parts = [part.read_text().splitlines() for part in sorted(mrjob.folder.glob("out/part-*"))]
    assert [json.loads(line)["i"] for part in parts for line in part] == list(range(9000, 80100))
    assert len(parts) == 3
    assert min(map(len, parts)) > 10000


def test_a_large_side_is_aggregated_before_its_join(mrjob, tables):
    query = (
        "SELECT w, count(*), count(price), sum(price), min(i) FROM other"
        " FULL JOIN sales ON k = shop GROUP BY w"
    )
    assert b"min(i) by shop" in plan_of(mrjob, query, tables)
    assert_as_duckdb(mrjob, query, tables)


@pytest.mark.parametrize("join", ["JOIN", "FULL JOIN"])
def test_hot_keys_are_spread(mrjob, tables, join):
    """Each side has a hot key that the other has once, one that it lacks, and one in common."""
    query = (
        "SELECT count(*), count(a.i), count(b.i), sum(a.i), sum(b.i)"
        f" FROM hot a {join} hot b ON a.x = b.y"
    )
    options = ("-Dmrjob.sql.broadcast.size=0", "--workers=3")
    assert b"join with hot keys" in plan_of(mrjob, query, tables, *options)
    assert_as_duckdb(mrjob, query, tables, *options)


@pytest.mark.parametrize("keys", ["a.s = b.t", "a.d = b.d AND a.s = b.t"])
def test_null_keys_beside_a_hot_empty_string_or_decimal(mrjob, tables, keys):
    query = f"SELECT count(*), sum(a.i), sum(b.i) FROM blanks a FULL JOIN blanks b ON {keys}"
    options = ("-Dmrjob.sql.broadcast.size=0", "--workers=3")
    assert b"join with hot keys" in plan_of(mrjob, query, tables, *options)
    assert_as_duckdb(mrjob, query, tables, *options)


def test_a_revised_plan_reads_an_edge_whose_readers_have_finished(mrjob, tables):
    large = mrjob.folder / "large.parquet"
    duckdb.sql(f"COPY (SELECT i % 50021 AS k, i % 1000 AS v FROM range(600000) t(i)) TO '{large}'")
    query = (
        "SELECT count(*), sum(f.v) FROM large f JOIN other o ON f.k = o.k WHERE o.w = 3"
        " AND o.k % 13 = 1 AND f.v < (SELECT avg(v) FROM large g WHERE g.k = o.k)"
    )
    options = ("--workers=3", "-Dmrjob.sql.broadcast.size=4K")
    assert_as_duckdb(mrjob, query, {**tables, "large": large}, *options)


def test_sides_that_prove_too_large_are_shuffled_by_the_same_job(mrjob, tables):
    query = (
        "SELECT count(*), sum(v), sum(a.w), sum(b.w) FROM facts f"
        " JOIN (SELECT * FROM other WHERE w * 0 = 0) a ON a.k = f.k"
        " LEFT JOIN (SELECT * FROM other WHERE w * 1 = w) b ON b.k = v"
    )
    assert_as_duckdb(mrjob, query, tables, "-Dmrjob.sql.broadcast.size=200K")
    (job,) = json.loads(mrjob("history", "--json").stdout)
    steps = json.loads(mrjob("status", "--json", job["id"]).stdout)["steps"]
    done = [step["name"].split()[0] for step in steps if step["state"] == "succeeded"]
    assert done == ["scan", "scan", "join", "join", "aggregate"]


@pytest.mark.parametrize(
    ("query", "part", "count"),
    [
        pytest.param(
            "WITH u AS (SELECT 'f' AS t, k % 9 AS g, sum(v) AS n FROM facts GROUP BY k % 9"
            " UNION ALL SELECT 'o', w, count(*) FROM other GROUP BY w)"
            " SELECT * FROM u a JOIN u b ON a.g = b.g JOIN u c ON c.g = a.g + 1 - 2 * 1"
            " WHERE a.t = 'f' AND b.t <> 'f' AND (c.t = 'o' OR c.t = 'x')",
            b"union",
            0,
            id="each use of a union reads only its input",
        ),
        pytest.param(
            "SELECT count(*), sum(v), count(o.w) FROM facts f LEFT JOIN other o ON f.k = o.k"
            " AND w > 1 WHERE o.k IS NULL AND f.k BETWEEN 2 AND 5000",
            b"between(k, 2, 5000)",
            2,
            id="an anti join, whose keys are filtered on both sides",
        ),
        pytest.param(
            "SELECT count(*), count(y) FROM facts f LEFT JOIN hot h ON f.k = h.i"
            " LEFT JOIN other o ON o.k = h.x WHERE y IS NULL AND EXISTS"
            " (SELECT 1 FROM hot e WHERE e.i = h.x)",
            b"left join",
            1,
            id="a join above drops the rows with no match",
        ),
        pytest.param(
            "SELECT count(*), sum(v) FROM facts f, other o, hot h WHERE f.k = o.k AND h.i = f.k"
            " AND h.i BETWEEN (SELECT DISTINCT w FROM other WHERE k = 6)"
            " AND (SELECT v FROM facts WHERE v = 77)",
            b"scalar subquery join  (about 9,000 rows)",
            2,
            id="scalar subqueries go to the table that they test",
        ),
        pytest.param(
            "SELECT count(*) FROM hot WHERE x IN"
            " (SELECT a.k FROM facts a JOIN facts b ON a.k = b.k AND a.s = b.s AND a.v <= b.v"
            " JOIN sales ON shop = a.k % 2)",
            b"semi join",
            2,
            id="repeats do not count",
        ),
        pytest.param(
            "SELECT max(v) FROM (SELECT v FROM facts WHERE k IN (SELECT i FROM hot WHERE y > 8)"
            " UNION ALL SELECT w FROM other WHERE k IN (SELECT i FROM hot WHERE y > 8)"
            " UNION ALL SELECT i FROM sales WHERE shop IN (SELECT i FROM hot WHERE y > 988)) u"
            " ORDER BY 1 LIMIT 5",
            b"Step ",
            3,
            id="equal broadcasts are made once, and one row is not sorted",
        ),
        pytest.param(
            "SELECT count(*), sum(a.n) FROM (SELECT shop, sum(i) AS n FROM sales GROUP BY shop) a,"
            " (SELECT shop, sum(i) AS n FROM sales GROUP BY shop) b,"
            " (SELECT shop, max(i) AS n FROM sales GROUP BY shop) c"
            " WHERE a.shop = b.shop + 1 AND a.n > b.n AND c.shop = a.shop AND c.n > 249500",
            b"scan sales",
            2,
            id="equal aggregates are made once",
        ),
        pytest.param(
            "SELECT DISTINCT k % 9 FROM facts EXCEPT SELECT DISTINCT w FROM other",
            b"Step ",
            1,
            id="DISTINCT is left to the set operation",
        ),
        pytest.param(
            "SELECT s, upper(s), lower(s), sum(price * price - price / 2), avg(w)"
            " FROM (SELECT *, cast(shop AS int) AS w FROM sales) t"
            " RIGHT JOIN facts ON v = i % 60000 GROUP BY s, upper(s), lower(s)",
            b"sum(w), count(w) by i",
            1,
            id="arithmetic is summed before a join that adds texts",
        ),
    ],
)
def test_a_rewrite(mrjob, tables, query, part, count):
    assert plan_of(mrjob, query, tables).count(part) == count
    assert_as_duckdb(mrjob, query, tables)


def test_totals_of_the_same_tables_share_a_pass(mrjob, tables):
    joined = "FROM facts f, hot h WHERE f.k = h.i AND v < 80000 AND"
    query = (
        "SELECT a.*, b.*, (SELECT count(*) FROM other WHERE w = 9), (SELECT min(k) FROM other),"
        " (SELECT 2 * sum(w) FILTER (WHERE k > 9) FROM other WHERE w IN (1, 2))"
        f" FROM (SELECT count(*) AS n, max(s) AS m {joined} x = 7 AND v > 40) a,"
        f" (SELECT avg(y) + 1 AS p {joined} y < 0) b"
    )
    assert plan_of(mrjob, query, tables).count(b"scan other") == 1
    assert plan_of(mrjob, query, tables).count(b"scan facts") == 1
    assert_as_duckdb(mrjob, query, tables)


def test_a_filter_on_one_sides_key_narrows_the_other(mrjob, tables):
    """Not across a union, whose other input has all the keys."""
    few = "IN (SELECT i FROM hot WHERE i < 2500)"
    counted = "count(*), count(w)"
    query = (
        f"SELECT {counted} FROM (SELECT k FROM facts WHERE k {few}) f LEFT JOIN other USING (k)"
        f" UNION ALL SELECT {counted} FROM (SELECT k FROM facts WHERE k {few}"
        " UNION ALL SELECT v FROM facts) u LEFT JOIN other USING (k)"
    )
    assert plan_of(mrjob, query, tables).count(b"filters by the keys") == 1
    assert_as_duckdb(mrjob, query, tables)


def test_decimals_are_divided_to_the_nearest(mrjob):
    query = (
        "SELECT a / b FROM (SELECT cast(x AS decimal(5, 2)) AS a, cast(y AS decimal(3, 0)) AS b"
        " FROM (VALUES (1, 128), (-1, 128), (2, 3), (-1, 3), (1, -128), (7, 0)) v (x, y)) t"
    )
    wanted = b"0.007813 -0.007813 0.666667 -0.333333 -0.007813 NULL"
    assert mrjob("sql", query).stdout.split() == wanted.split()
