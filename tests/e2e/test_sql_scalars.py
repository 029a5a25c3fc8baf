"""What scalar functions do where they cannot be compared with Hive."""

from datetime import UTC, datetime
from uuid import UUID

import pytest
from sql import rows_of


def test_the_current_time_is_one_value(mrjob):
    before = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
    [[now, again, day, same_seconds]] = rows_of(
        mrjob,
        "SELECT current_timestamp, current_timestamp() b, current_date,"
        " unix_timestamp() = unix_timestamp(current_timestamp)",
    )
    assert before <= datetime.fromisoformat(now) <= datetime.now(UTC).replace(tzinfo=None)
    assert (again, day, same_seconds) == (now, now[:10], True)


def test_rand_differs_by_row_use_and_run(mrjob):
    query = "SELECT rand() a, rand() b FROM (VALUES (1), (2), (3)) t"
    drawn = [value for _ in range(2) for row in rows_of(mrjob, query) for value in row]
    assert len(set(drawn)) == 12
    assert all(0 <= value < 1 for value in drawn)


def test_what_hive_lacks_or_refuses(mrjob):
    query = (
        "SELECT 9223372036854775807 = '9223372036854775806', 9007199254740993 = '9007199254740993',"
        " nvl2(NULL, 1, 2), nvl2(0, 1, 2), try_cast(300 AS tinyint), 1 % 0"
    )
    assert rows_of(mrjob, query) == [[False, True, 2, 1, None, None]]


def test_text_in_a_mixed_list_is_compared_as_text(mrjob):
    mrjob.write("t.csv", "s\n01\n1\n2.0\n")
    query = "SELECT s IN ('01', 2), s NOT IN ('01', 2, NULL) FROM 't.csv'"
    found = mrjob("sql", "--schema=s string", query).stdout
    assert found == b"true\tfalse\nfalse\tNULL\ntrue\tfalse\n"


def test_text_is_never_rounded_to_match_a_wide_decimal(mrjob):
    mrjob.write("t.csv", f"s,d\n{10**30}.0,{10**30}\n1.4,1\n")
    query = "SELECT s = d FROM 't.csv' WHERE d {} 1"
    schema = "--schema=s string, d decimal(38,0)"
    assert mrjob("sql", schema, query.format(">")).stdout == b"true\n"
    assert '"1.4" has more places' in mrjob.fails("sql", schema, query.format("="), status=1)


def test_decimals_are_compared_with_all_their_places(mrjob):
    large = 10**37
    (mrjob.folder / "t.csv").write_text(f"a,b\n1,1.4\n2,2\n{large},9\n-{large},-9\n,0\n")
    tests = [
        ("a = b", [2]),
        ("a < b", [-9, 1.4]),
        ("a > 1.5", [2, 9]),
        ("a > '1.5'", [2, 9]),
        ("a IN (1.4, 2)", [2]),
        ("a BETWEEN 1.2 AND 2.2", [2]),
        ("CASE a WHEN b THEN true END", [2]),
        (f"b > -{large} AND b < {large}", [-9, 0, 1.4, 2, 9]),
        (f"b IN (2, {large})", [2]),
        ("b IN (SELECT a FROM t)", [2]),
        ("CASE WHEN b BETWEEN 1 AND 2 THEN struct(a, 'x') = struct(b, 'x') END", [2]),
    ]
    query = " UNION ALL ".join(f"SELECT {i}, b FROM t WHERE {t}" for i, (t, _) in enumerate(tests))
    schema = "--schema=a decimal(38,0), b decimal(38,10)"
    rows = sorted(rows_of(mrjob, query, schema, tables={"t": "t.csv"}))
    assert [(t, [float(b) for i, b in rows if i == n]) for n, (t, _) in enumerate(tests)] == tests


def test_edges_of_round_collect_set_and_div(mrjob):
    (mrjob.folder / "t.csv").write_text("n,x\n0,NaN\n1,Infinity\n")
    query = """
        SELECT * FROM (SELECT max(round(9.99, n)), size(collect_set(x - x)) FROM t) a,
            (SELECT count(*) FROM t WHERE n <> 0 AND 10 DIV n > 1) b,
            (SELECT count(*) FROM t WHERE n > 0 AND 10 DIV n > 1) c"""
    assert rows_of(mrjob, query, "--schema=n int, x double", tables={"t": "t.csv"}) == [
        [10, 1, 1, 1]
    ]


def test_char_and_intervals_keep_their_types_through_a_query(mrjob):
    query = """
        WITH t AS (
            SELECT cast(name AS char(3)) code, cast(day AS date) - DATE '2024-01-01' age
            FROM (VALUES ('a', '2024-01-11'), ('a  x', '2024-01-03'), ('b', NULL)) v(name, day))
        SELECT code, max(age), count(*) FROM t WHERE code IN ('a ', 'b') GROUP BY code
        UNION ALL SELECT cast('c' AS char(4)), (SELECT min(age) FROM t), 0 ORDER BY 2"""
    assert rows_of(mrjob, query) == [
        ["c   ", "2 00:00:00.000000000", 0],
        ["a   ", "10 00:00:00.000000000", 2],
        ["b   ", None, 1],
    ]


def test_uuids_numeric_conditions_and_scripts_without_select(mrjob):
    query = "FROM (VALUES (0), (1), (2)) t(n) MAP uuid() USING 'cat' AS id WHERE n"
    drawn = {UUID(row[0]) for row in rows_of(mrjob, query)}
    assert [each.version for each in drawn] == [4, 4]
    query = "WITH t AS (SELECT position('c' IN 'abc') n) FROM t REDUCE n USING 'cat' AS a"
    assert rows_of(mrjob, query) == [["3"]]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("cast(300 AS tinyint)", '"300" cannot be cast to tinyint'),
        ("cast('f' AS boolean)", '"f" cannot be cast to boolean'),
        ("cast('2024-01-05 01:02' AS timestamp)", "cannot be cast to timestamp"),
        ("hour('2024-01-05T01:02:03Z')", "cast it to TIMESTAMP WITH LOCAL TIME ZONE"),
        ("cast(1 AS timestamp)", "use from_unixtime"),
        ("cast(current_timestamp AS bigint)", "use unix_timestamp"),
        ("unix_timestamp('5 May', 'yyyy-MM-dd')", '"5 May" is no time of the form yyyy-MM-dd'),
        ("date_format(current_date, 'GGGG')", "GGGG is not supported"),
        ("from_unixtime(1700000000000)", "a Unix time is in seconds"),
        ("from_utc_timestamp(current_timestamp, 'Europe/Pari')", "Europe/Pari"),
        ("`.`(1)", ". cannot take (int)"),
        ("1 DIV 0", "DIV cannot divide by zero"),
        ("cast('a' AS char(256))", "from 1 to 255"),
        ("INTERVAL 1 DAY * 2", "cannot take an interval"),
        ("INTERVAL 1 DAY > 1", "interval_day_time and int have no common type"),
        ("INTERVAL 1 DAY + INTERVAL 1 MONTH", "(interval_day_time, interval_year_month)"),
        ("INTERVAL '1 24:00:00' DAY TO SECOND", "expected an interval such as"),
        ("assert_true(1 > 2)", "assert_true is not true"),
    ],
)
def test_failures(mrjob, expression, message):
    result = mrjob("sql", f"SELECT {expression}", status=None)
    assert result.returncode in (1, 2)
    assert message in result.stderr
