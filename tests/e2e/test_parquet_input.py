"""Parquet files that pyarrow, DuckDB and Polars write are read with their values."""

import json
import random
import struct
import subprocess
import sys
from decimal import Decimal

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import SANITIZED, json_lines
from random_tables import (
    SCALARS,
    assert_same_rows,
    random_conditions,
    random_table,
    read_in_splits,
    read_table,
)
from test_memory_bounds import MEASURE

EVERY_TYPE = (*SCALARS, pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64(), pa.binary(3))
EVERY_TYPE += (pa.timestamp("ms"), pa.timestamp("ns", "UTC"))
SMALL_PAGES = {"data_page_size": 300, "write_batch_size": 37, "row_group_size": 300}


def by_pyarrow(**options):
    return lambda table, path: pq.write_table(table, path, **SMALL_PAGES | options)


def by_pyarrow_with(encodings, **options):
    """`encodings` are by physical type."""

    def write(table, path):
        pq.write_table(table, path, **options)
        leaves = pq.ParquetFile(path).schema
        chosen = {
            x.path: encodings[x.physical_type] for x in leaves if x.physical_type in encodings
        }
        by_pyarrow(use_dictionary=False, column_encoding=chosen, **options)(table, path)

    return write


def by_duckdb(options):
    def write(table, path):
        connection = duckdb.connect(config={"threads": 1})
        connection.register("source", table)
        connection.execute(f"COPY source TO '{path}' (FORMAT parquet, {options})")

    return write


def by_polars(**options):
    return lambda table, path: polars.DataFrame(table).write_parquet(path, **options)


DELTAS = dict.fromkeys(["INT32", "INT64"], "DELTA_BINARY_PACKED") | {"BOOLEAN": "RLE"}
DELTAS |= dict.fromkeys(["BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"], "DELTA_BYTE_ARRAY")
FIXED_WIDTHS = ["INT32", "INT64", "FLOAT", "DOUBLE", "FIXED_LEN_BYTE_ARRAY"]
STREAMS = dict.fromkeys(FIXED_WIDTHS, "BYTE_STREAM_SPLIT")
STREAMS["BYTE_ARRAY"] = "DELTA_LENGTH_BYTE_ARRAY"
WRITERS = {
    "dictionaries": by_pyarrow(write_page_checksum=True),
    "full dictionaries": by_pyarrow(
        dictionary_pagesize_limit=200, write_page_index=True, compression="zstd"
    ),
    "plain": by_pyarrow(use_dictionary=False, compression="none", store_decimal_as_integer=True),
    "version 2": by_pyarrow(data_page_version="2.0", write_page_index=True, compression="lz4"),
    "deltas": by_pyarrow_with(DELTAS, compression="gzip", data_page_version="2.0"),
    "streams": by_pyarrow_with(STREAMS, compression="brotli", write_page_index=True),
    "duckdb 1": by_duckdb("PARQUET_VERSION v1"),
    "duckdb 2": by_duckdb("PARQUET_VERSION v2, COMPRESSION zstd"),
    "polars": by_polars(row_group_size=300, data_page_size=400),
}


@pytest.mark.parametrize(("seed", "writer"), list(enumerate(WRITERS)))
def test_random_tables_at_any_split_size_and_under_conditions(mrjob, seed, writer):
    scalars = SCALARS if writer.startswith(("duckdb", "polars")) else EVERY_TYPE
    table = random_table(seed, 700, scalars, nested=4)
    path = mrjob.folder / "t.parquet"
    WRITERS[writer](table, path)
    size = path.stat().st_size
    assert_same_rows(read_table(mrjob, path), table)
    assert_same_rows(read_in_splits(mrjob, path, f"--split-size={size // 7}")[0], table)
    for number, (where, passing) in enumerate(random_conditions(seed, table, 4), 1):
        options = [f"--where={where}", f"--split-size={size // number}"]
        assert_same_rows(read_in_splits(mrjob, path, *options)[0], passing)


@pytest.mark.parametrize("writer", ["dictionaries", "plain", "deltas", "streams"])
def test_a_few_scattered_rows_of_long_pages(mrjob, monkeypatch, writer):
    monkeypatch.setitem(SMALL_PAGES, "row_group_size", 10**6)
    monkeypatch.setitem(SMALL_PAGES, "data_page_size", 10**4)
    table = pa.concat_tables([random_table(20, 500, nested=2)] * 12)
    rng = random.Random(1)
    picks = [rng.random() < 0.01 for _ in range(len(table))]
    table = table.append_column("picked", pa.array(picks))
    WRITERS[writer](table, mrjob.folder / "t.parquet")
    assert_same_rows(read_table(mrjob, "t.parquet", "--where=picked = true"), table.filter(picks))


def test_strings_in_lists_outlive_their_page(mrjob):
    table = pa.table({"words": [[f"{row}.{i}" for i in range(30)] for row in range(700)]})
    options = {"use_dictionary": False, "max_rows_per_page": 100}
    pq.write_table(table, mrjob.folder / "t.parquet", **options)
    assert_same_rows(read_table(mrjob, "t.parquet"), table)


def test_integers_of_every_bit_width(mrjob):
    rng = random.Random(2)
    columns = {f"w{bits}": [rng.getrandbits(bits) for _ in range(300)] for bits in range(64)}
    table = pa.table(columns)
    by_pyarrow_with(DELTAS)(table, mrjob.folder / "t.parquet")
    assert_same_rows(read_table(mrjob, "t.parquet"), table)


def schema_of(mrjob, path):
    return json.loads(mrjob("inspect", "--json", path).stdout)["schema"]


def test_types_that_hive_lacks_become_the_nearest(mrjob):
    halves = struct.pack("<HH", 1, 0xFBFF)
    columns = {
        "u8": pa.array([0, 255], pa.uint8()),
        "u32": pa.array([0, 2**32 - 1], pa.uint32()),
        "u64": pa.array([0, 2**64 - 1], pa.uint64()),
        "half": pa.Array.from_buffers(pa.float16(), 2, [None, pa.py_buffer(halves)]),
        "ms": pa.array([0, 45_296_250], pa.time32("ms")),
        "ns": pa.array([1, None], pa.time64("ns")),
        "nothing": pa.nulls(2),
        "doc": pa.array(["{}", "[1]"], pa.json_()),
    }
    pq.write_table(pa.table(columns), mrjob.folder / "a.parquet")
    assert schema_of(mrjob, "a.parquet") == (
        "u8 smallint, u32 bigint, u64 decimal(20,0), half float, ms string, ns string, "
        "nothing void, doc string"
    )
    assert [list(row.values()) for row in json_lines(read_table(mrjob, "a.parquet"))] == [
        [0, 0, 0, pytest.approx(2**-24), "00:00:00", "00:00:00.000000001", None, "{}"],
        [255, 2**32 - 1, 2**64 - 1, -65504, "12:34:56.25", None, None, "[1]"],
    ]
    uuid = "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"
    duckdb.execute(
        f"""COPY (SELECT '{uuid}'::uuid AS u, 'b'::enum('a', 'b') AS e, '24:00:00'::time AS t,
        interval '14 months 3 days 4 seconds' AS i) TO '{mrjob.folder}/b.parquet'"""
    )
    interval = {"months": 14, "days": 3, "millis": 4000}
    expected = [{"u": uuid, "e": "b", "t": "24:00:00", "i": interval}]
    assert json_lines(read_table(mrjob, "b.parquet")) == expected


def test_int96_timestamps(mrjob):
    table = random_table(3, 200, [pa.timestamp("ns")], nested=1)
    pq.write_table(table, mrjob.folder / "t.parquet", use_deprecated_int96_timestamps=True)
    assert_same_rows(read_table(mrjob, "t.parquet"), table)


def test_a_file_without_rows_has_its_schema(mrjob):
    pq.write_table(pa.table({"a": pa.array([], pa.int32())}), mrjob.folder / "t.parquet")
    assert schema_of(mrjob, "t.parquet") == "a int"
    assert read_table(mrjob, "t.parquet") == b""


def test_inspect_shows_row_groups_and_columns(mrjob):
    table = pa.table({"n": [5, None, -3, 9], "tags": [["b"], [], ["a", "z"], ["c"]]})
    pq.write_table(table, mrjob.folder / "t.parquet", row_group_size=3, write_page_index=True)
    facts = json.loads(mrjob("inspect", "--json", "t.parquet").stdout)
    metadata = pq.read_metadata(mrjob.folder / "t.parquet")
    size = sum(metadata.row_group(i).column(0).total_compressed_size for i in range(2))
    assert (facts["format"], facts["row groups"], facts["records"]) == ("parquet", "2", 4)
    assert facts["row group 0"].startswith("3 rows")
    assert facts["column n"].startswith(f"{size} bytes")
    assert facts["column n"].endswith("rle_dictionary; nulls 1; min -3, max 9; page index")
    assert 'min "a", max "z"' in facts["column tags.list.element"]


def test_inspect_cuts_a_long_bound_between_characters(mrjob):
    pq.write_table(pa.table({"s": ["a" + "é" * 30]}), mrjob.folder / "t.parquet")
    facts = json.loads(mrjob("inspect", "--json", "t.parquet").stdout)
    assert f'min "a{"é" * 19}"...' in facts["column s"]


def test_plain_strings_that_look_like_lengths_and_plain_numbers_in_a_range(mrjob):
    rng = random.Random(3)
    odd = ["", "\0\0\0", "\2\0\0\0ab", "x" * 256, None]
    rows = range(9000)
    texts = [odd[row // 700 % 5] if row % 700 == 699 else "w" * rng.randint(1, 40) for row in rows]
    numbers = [rng.choice([None, -(2**63), 2**63 - 1, rng.randint(-9, 9)]) for _ in rows]
    table = pa.table({"text": texts, "number": numbers})
    pq.write_table(table, mrjob.folder / "t.parquet", use_dictionary=False)
    assert_same_rows(read_table(mrjob, "t.parquet"), table)
    passing = table.filter([number is not None and -3 <= number < 5 for number in numbers])
    assert_same_rows(read_table(mrjob, "t.parquet", "--where=number >= -3 and number < 5"), passing)


def scan(mrjob, where):
    """The ids that pass, the row groups that were read, and the pages."""
    printed, counters = read_in_splits(mrjob, "t.parquet", f"--where={where}")
    counts = [counters["Parquet"].get(name, 0) for name in ("ROW_GROUPS_READ", "PAGES_READ")]
    return [row["id"] for row in json_lines(printed)], *counts


def test_statistics_and_the_page_index_skip(mrjob):
    table = pa.table({"id": range(4000), "tags": [[i] for i in range(4000)]})
    options = {"row_group_size": 1000, "max_rows_per_page": 100, "use_dictionary": False}
    pq.write_table(table, mrjob.folder / "t.parquet", write_page_index=True, **options)
    assert scan(mrjob, "id >= 1299 and id < 1301") == ([1299, 1300], 1, 4)
    assert scan(mrjob, "id is null") == ([], 0, 0)


def test_other_columns_are_decompressed_only_where_rows_pass(mrjob):
    table = pa.table({"id": range(1000), "other": range(1000)})
    options = {"max_rows_per_page": 100, "use_dictionary": False, "write_statistics": False}
    pq.write_table(table, mrjob.folder / "t.parquet", **options)
    assert scan(mrjob, "other = 555") == ([555], 1, 10 + 1)


def test_dictionaries_skip_unless_some_pages_do_without(mrjob):
    table = pa.table({"id": range(900), "name": ["a", "z", "b"] * 299 + ["a", "z", "m"]})
    pq.write_table(table, mrjob.folder / "t.parquet", row_group_size=300)
    assert scan(mrjob, "name = 'm'")[:2] == ([899], 1)
    by_pyarrow(dictionary_pagesize_limit=1)(table, mrjob.folder / "t.parquet")
    assert scan(mrjob, "name = 'm'")[:2] == ([899], 3)


BLOOM_TYPES = {
    "small": (pa.int16(), lambda n: n - 500, "{}"),
    "large": (pa.uint64(), lambda n: 2**63 + n, "{}"),
    "real": (pa.float32(), lambda n: n / 4, "{}"),
    "double": (pa.float64(), lambda n: n / 8, "{}"),
    "price": (pa.decimal128(20, 2), lambda n: Decimal(n - 500) / 4, "{}"),
    "name": (pa.string(), "{:03}".format, "'{}'"),
    "time": (pa.timestamp("ms"), lambda n: n, "'1970-01-01T00:00:00.{:03}'"),
}


def test_bloom_filters_skip(mrjob):
    numbers = [number for start in range(3) for number in range(start, 900, 3)]
    columns = {name: pa.array(map(f, numbers), kind) for name, (kind, f, _) in BLOOM_TYPES.items()}
    filters = {name: {"ndv": 300, "fpp": 0.0001} for name in columns}
    options = {"row_group_size": 300, "use_dictionary": False, "bloom_filter_options": filters}
    pq.write_table(pa.table(columns | {"id": numbers}), mrjob.folder / "t.parquet", **options)
    for name, (_, make, literal) in BLOOM_TYPES.items():
        assert scan(mrjob, f"{name} = {literal.format(make(400))}")[:2] == ([400], 1), name


def test_nan_and_the_two_zeros_are_not_skipped(mrjob):
    table = pa.table({"id": range(4), "x": [1.0, float("nan"), -0.0, -1.0]})
    options = {"row_group_size": 2, "bloom_filter_options": {"x": {"ndv": 4}}}
    pq.write_table(table, mrjob.folder / "t.parquet", **options)
    assert scan(mrjob, "x > 5")[0] == [1]
    assert scan(mrjob, "x != 1")[0] == [1, 2, 3]
    assert scan(mrjob, "x = 0")[0] == [2]


def test_one_row_group_is_shared_by_the_maps(mrjob):
    pq.write_table(pa.table({"id": range(30000)}), mrjob.folder / "t.parquet")
    size = (mrjob.folder / "t.parquet").stat().st_size
    read_in_splits(mrjob, "t.parquet", f"--split-size={size // 3 + 1}")
    counts = [len(path.read_bytes().splitlines()) for path in mrjob.folder.glob("rows/part-*")]
    assert counts == [pytest.approx(10000, abs=5)] * 3


def convert_within(mrjob, megabytes, *options):
    """Fails if any one process of the job is larger. A sanitizer needs far more for itself."""
    command = [mrjob.program, "convert", f"--memory={megabytes}M", "--workers=1", *options]
    line = [sys.executable, "-S", "-c", MEASURE, *command, "t.parquet", "out"]
    kilobytes = subprocess.check_output(line, cwd=mrjob.folder, env=mrjob.env)
    assert SANITIZED or int(kilobytes) < megabytes << 10


def test_memory_goes_by_page_even_if_a_few_rows_are_long(mrjob):
    texts = [f"{i:0300000}" if i < 300 else "" for i in range(50000)]
    options = {"use_dictionary": False, "write_batch_size": 1, "compression": "zstd"}
    pq.write_table(pa.table({"text": texts}), mrjob.folder / "t.parquet", **options)
    convert_within(mrjob, 48, "--format=null", "--where=text != 'x'")


def test_a_table_may_have_more_pages_than_fit(mrjob):
    texts = pa.array(f"{i:01000}" for i in range(600))
    columns = {f"c{i}": texts for i in range(120)}
    table = pa.table({"picked": [i % 200 == 0 for i in range(600)]} | columns)
    options = {"use_dictionary": list(columns)[::2], "compression": "zstd"}
    pq.write_table(table, mrjob.folder / "t.parquet", **options)
    convert_within(mrjob, 48, "--format=jsonl", "--where=picked = true")
    assert_same_rows(mrjob.output(), table.filter(table["picked"]))
