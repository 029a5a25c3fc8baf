"""Parquet and ORC within a small --memory, measured over all of a job's processes."""

import duckdb
import pyarrow as pa
import pytest
from harness import SANITIZED
from pyarrow import orc, parquet

from bench.frame.processes import peak_memory

# Each fills what a writer keeps for a row group, and a reader's streams or one page.
TABLES = {
    "distinct": "SELECT md5((i // 2)::text) a, 'b' || i // 3 b, [i // 2] c FROM range(300000) t(i)",
    "long": "SELECT repeat(md5(i::text), 100) a FROM range(8000) t(i)",
    "wide": "SELECT "
    + ", ".join(f"(hash(i, {n}) % 2000)::int c{n}" for n in range(600))
    + " FROM range(2500) t(i)",
}
READERS = {"parquet": parquet.read_table, "orc": orc.read_table}


def run_within(mrjob, megabytes, command, *args):
    with mrjob.start(command, f"--memory={megabytes}M", *args) as process:
        peak = peak_memory(process)
        _, messages = process.communicate()
    assert process.returncode == 0, messages
    assert SANITIZED or peak <= megabytes << 20  # a sanitizer's own memory is most of the total


@pytest.mark.parametrize("shape", TABLES)
def test_conversions_fit_and_give_the_same_bytes(mrjob, shape):
    source = mrjob.folder / "source.parquet"
    duckdb.sql(TABLES[shape]).write_parquet(str(source))
    table = parquet.read_table(source)
    for form in ("orc", "parquet"):
        options = [f"--format={form}", "--split-size=1G", source]
        run_within(mrjob, 16, "convert", *options, form)
        mrjob("convert", *options, f"ample-{form}")
        (source,) = (mrjob.folder / form).glob("part-*")
        assert source.read_bytes() == (mrjob.folder / f"ample-{form}" / source.name).read_bytes()
        assert READERS[form](source).cast(table.schema).equals(table)


def test_thousands_of_columns_with_small_pages_fit(mrjob):
    table = pa.table({f"c{n}": pa.array(range(n, n + 200)).cast("string") for n in range(3000)})
    parquet.write_table(table, mrjob.folder / "t.parquet")
    run_within(mrjob, 16, "convert", "--format=orc", "--split-size=1G", "t.parquet", "out")
    (part,) = mrjob.folder.glob("out/part-*")
    assert orc.read_table(part).equals(table)


@pytest.mark.parametrize("form", READERS)
def test_many_partitions_fit(mrjob, form):
    rows = "SELECT if(i % 8 > 0, 0, i // 8 % 50) p, md5((i // 2)::text) a FROM range(300000) t(i)"
    duckdb.sql(rows).write_parquet(str(mrjob.folder / "t.parquet"))
    options = [f"--format={form}", "--partition-by=p"]
    run_within(mrjob, 16, "convert", *options, "t.parquet", "out")
    written = pa.concat_tables(READERS[form](path) for path in mrjob.folder.glob("out/*/part-*"))
    wanted = parquet.read_table(mrjob.folder / "t.parquet")
    assert written["a"].sort().equals(wanted["a"].sort())


def test_a_reducer_and_its_writer_fit_together(mrjob):
    mrjob.write("in", "".join(f"{i // 2:030}\t{i // 3:030}\n" for i in range(300000)))
    run_within(mrjob, 16, "--format=orc", "--input-format=keyvalue", "identity", "in", "out")
    (part,) = mrjob.folder.glob("out/part-*")
    assert orc.read_table(part)["value"].to_pylist() == [f"{i // 3:030}" for i in range(300000)]


def test_a_query_and_its_shuffle_fit_together(mrjob):
    rows = "SELECT i % 50000 k, repeat(md5(i::text), 6) a FROM range(500000) t(i)"
    duckdb.sql(rows).write_parquet(str(mrjob.folder / "t.parquet"))
    query = "SELECT length(a) n, rank() OVER (PARTITION BY k ORDER BY a) r FROM 't.parquet'"
    mrjob("sql", "--workers=2", "--format=parquet", "--output=ample", query)  # it compiles
    run_within(mrjob, 64, "sql", "--workers=2", "--format=parquet", "--output=out", query)
    totals = duckdb.sql(f"SELECT sum(n), sum(r) FROM '{mrjob.folder}/out/*.parquet'").fetchall()
    assert totals == [(500000 * 192, 50000 * 55)]
