"""The Parquet files that we write, as pyarrow, DuckDB, Polars and we ourselves read them."""

import random
from datetime import datetime

import duckdb
import polars
import pyarrow as pa
import pytest
from pyarrow import parquet
from random_tables import assert_same_rows, comparable, random_table, read_table


def written(mrjob, table, *options, name="ours"):
    parquet.write_table(table, mrjob.folder / "source.parquet")
    mrjob("convert", "--format=parquet", "--split-size=1G", *options, "source.parquet", name)
    (part,) = (mrjob.folder / name).glob("part-*.parquet")
    return part


def assert_same(got, wanted):
    assert got.column_names == wanted.column_names
    for field in wanted.schema:
        assert comparable(got[field.name]) == comparable(wanted[field.name]), field


@pytest.mark.parametrize(("seed", "codec"), [(0, "snappy"), (1, "zstd"), (2, "gzip"), (3, "lz4")])
def test_random_nested_tables_read_back_equal(mrjob, seed, codec):
    table = random_table(seed, rows=700)
    part = written(mrjob, table, f"--compress={codec}")
    copy = parquet.read_table(part, page_checksum_verification=True)
    assert copy.schema.types == parquet.read_table(mrjob.folder / "source.parquet").schema.types
    assert_same(copy, table)
    assert_same_rows(read_table(mrjob, "ours"), table)
    source = mrjob.folder / "source.parquet"
    assert polars.read_parquet(part).equals(polars.read_parquet(source))
    differing = f"FROM '{part}' EXCEPT ALL FROM '{source}'"
    assert duckdb.sql(f"SELECT count(*) FROM ({differing})").fetchall() == [(0,)]


def large_table(rows):
    rng = random.Random(1)
    return pa.table(
        {
            "id": range(rows),
            "few": [rng.choice(["north", "south", None]) for _ in range(rows)],
            "runs": [row // 5000 for row in range(rows)],
            # It outgrows its dictionary, which repeats enough at first to be kept.
            "growing": [f"{row // 2:0200}" for row in range(rows)],
            "late": [None if row < 40000 else row % 7 == 0 for row in range(rows)],
        }
    )


def test_many_pages_give_the_same_bytes_on_any_cores_and_memory(mrjob):
    table = large_table(90000)
    part = written(mrjob, table, "--workers=1")
    assert parquet.read_table(part).equals(table)
    other = written(mrjob, table, "--workers=4", "--memory=64M", name="other")
    assert other.read_bytes() == part.read_bytes()

    group = parquet.read_metadata(part).row_group(0)
    columns = {group.column(i).path_in_schema: group.column(i) for i in range(group.num_columns)}
    assert [name for name in columns if columns[name].has_dictionary_page] == [
        "few",
        "runs",
        "growing",
    ]
    assert all(each.has_column_index and each.has_offset_index for each in columns.values())
    few = columns["few"].statistics
    assert (few.min, few.max, few.null_count) == ("north", "south", table["few"].null_count)
    assert read_table(mrjob, "ours", "--where=id = 70001").count(b"\n") == 1
    assert duckdb.sql(f"SELECT id FROM '{part}' WHERE growing = '{44444:0200}'").fetchall() == [
        (88888,),
        (88889,),
    ]


def test_large_dictionaries_keep_strings_that_start_alike_apart(mrjob):
    rng = random.Random(2)
    stems = ["", "p", "product_", "a long prefix of words ", "nul\0"]
    words = [stem + str(i) + end for stem in stems for i in range(700) for end in ("", "\0")]
    rows = range(70000)
    table = pa.table(
        {
            "word": [rng.choice(words) if row % 9 else None for row in rows],
            "cycle": [row % 9000 for row in rows],
            "pairs": [f"{row // 2}" for row in rows],
            "unique": [f"{rng.random()}" for _ in rows],
        }
    )
    parquet.write_table(table, mrjob.folder / "plain.parquet", use_dictionary=False)
    mrjob("convert", "--format=parquet", "plain.parquet", "out")
    (part,) = (mrjob.folder / "out").glob("part*")
    assert parquet.read_table(part).equals(table)
    group = parquet.read_metadata(part).row_group(0)
    assert [group.column(i).has_dictionary_page for i in range(4)] == [True, True, True, False]
    for i, values in enumerate(table.columns):
        known, present = group.column(i).statistics, values.drop_null().to_pylist()
        assert (known.min, known.max) == (min(present), max(present))


def test_bounds_cover_zeros_and_long_strings_and_leave_out_nan(mrjob):
    texts = ["é" * 40, "a" * 63 + "é" * 9]
    table = pa.table({"zero": [0.0, 0.0], "nan": [1.0, float("nan")], "text": texts})
    group = parquet.read_metadata(written(mrjob, table)).row_group(0)
    zero, nan, text = (group.column(i).statistics for i in range(3))
    assert (repr(zero.min), repr(zero.max)) == ("-0.0", "0.0")
    assert not nan.has_min_max
    assert (text.min, text.max) == ("a" * 63, "é" * 40)


def test_nanoseconds_are_kept_or_refused(mrjob):
    table = pa.table({"at": pa.array([0, -1], pa.timestamp("ns"))})
    parquet.write_table(table, mrjob.folder / "source.parquet")
    error = mrjob("convert", "--format=parquet", "source.parquet", "out", status=1).stderr
    assert "row 2" in error and "column at" in error and "timestamps=nanos" in error
    for unit in ("nanos", "int96"):
        part = written(mrjob, table, "-D", f"mrjob.output.parquet.timestamps={unit}", name=unit)
        assert parquet.read_table(part).equals(table)


def test_far_times_fit_microseconds(mrjob):
    table = pa.table({"at": [datetime(1, 1, 1), datetime(9999, 12, 31, 23, 59, 59, 999999)]})
    assert parquet.read_table(written(mrjob, table)).equals(table)


def test_writable_pairs_need_no_schema(mrjob):
    (mrjob.folder / "in.txt").write_text("b a b\n")
    mrjob("--format=parquet", "wordcount", "in.txt", "out")
    rows = parquet.read_table(mrjob.folder / "out" / "part-r-00000.parquet").to_pylist()
    assert rows == [{"key": "a", "value": 1}, {"key": "b", "value": 2}]


def test_an_empty_part_keeps_its_columns(mrjob):
    (mrjob.folder / "in.txt").write_text("\n")
    mrjob("--format=parquet", "wordcount", "in.txt", "out")
    table = parquet.read_table(mrjob.folder / "out" / "part-r-00000.parquet")
    assert (table.column_names, len(table)) == (["key", "value"], 0)


def test_text_that_is_not_utf8_is_refused(mrjob):
    (mrjob.folder / "in.txt").write_bytes(b"caf\xe9\n")
    assert "--encoding" in mrjob("--format=parquet", "wordcount", "in.txt", "out", status=1).stderr


def test_a_bad_part_of_a_nested_value_is_named_by_its_row(mrjob):
    times = [[0, None], None, [], [1000, None, 1, 2000], [3000], []]
    table = pa.table({"at": pa.array(times, pa.list_(pa.timestamp("ns")))})
    parquet.write_table(table, mrjob.folder / "source.parquet")
    error = mrjob("convert", "--format=parquet", "source.parquet", "out", status=1).stderr
    assert "row 4 " in error and "column at" in error


def test_sparse_columns_and_long_quoted_text_pass_through_csv(mrjob):
    rng = random.Random(3)
    rows = range(9000)

    def sparse(make):
        """The share of nulls changes along the column."""
        return [make() if rng.random() < (0.02, 0.5, 1)[row // 700 % 3] else None for row in rows]

    def text():
        return "".join(rng.choices(["word", " ", ",", '"'], [30, 5, 2, 1], k=rng.randrange(30)))

    table = pa.table({"n": sparse(lambda: rng.randrange(1 << 40)), "text": sparse(text)})
    parquet.write_table(table, mrjob.folder / "source.parquet")
    mrjob("convert", "--format=csv", "source.parquet", "csv")
    mrjob("convert", "--format=parquet", "--schema=n bigint, text string", "csv", "out")
    (part,) = (mrjob.folder / "out").glob("part*")
    assert parquet.read_table(part).equals(table)
