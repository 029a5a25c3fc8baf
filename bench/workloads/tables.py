"""Jobs and `mrjob convert` on typed tables. Where it can, a peer writes the input."""

from collections.abc import Callable
from pathlib import Path

from bench.frame.cells import EVERYTHING, ROWS, SALES, SESSIONS, SUMS, VISITS, generated, race
from bench.frame.engines import duckdb_program, mrjob, python_peer, sql_text
from bench.frame.model import Bench, Command, Engine, Workload, call
from bench.frame.peers import FORMS, Output, Query, Table

TOTALS = ("--input-format=table", "-Dtotals.sum=cents", "-Dtotals.places=0", "totals")
WIDE = ", ".join(f"(hash(id, {i}) % 1000000)::BIGINT AS c{i}" for i in range(50))
SHOPS = "*, hash(id) % 1000 AS shop"
SHOP_COLUMNS = {**SALES.columns, "shop": "INTEGER"}
SORTED = Query(
    "SELECT k AS key, v AS value FROM {0} ORDER BY k", "{0}.sort('k').select(key='k', value='v')"
)
SELECTION = Query(
    "SELECT c31 FROM {0} WHERE c7 < 100", "{0}.filter(pl.col('c7') < 100).select('c31')"
)


def written(rows: Table, name: str, form: str, codec: str = "", columns: str = "*") -> Table:
    """The same rows as DuckDB writes them."""
    options = f"FORMAT {FORMS[form][0]}" + (f", COMPRESSION {codec}" if codec else "")

    def source(bench: Bench) -> Path:
        query = f"SELECT {columns} FROM {rows.in_duckdb(bench)}"
        return bench.cached(
            ".".join(filter(None, (name, codec, form))),
            lambda to: call(
                [duckdb_program(), "-c", f"COPY ({query}) TO {sql_text(to)} ({options})"]
            ),
        )

    return Table(source, {} if form == "parquet" else rows.columns, form=form)


def some_sales(share: float) -> Table:
    return Table(generated("sales", share), SALES.columns, ",")


def ours(form: str, codec: str) -> Table:
    options = (f"--format={form}", f"--compress={codec}", "--input-format=table", "identity")
    return Table(lambda b: b.converted(f"sales-{form}", CSV.source(b), *options), form=form)


CSV = written(SALES, "sales", "csv")
JSONL = written(some_sales(0.5), "sales", "jsonl")
PARQUET = {codec: written(SALES, "sales", "parquet", codec) for codec in ("snappy", "zstd")}
ORC = ours("orc", "zstd")
AVRO = ours("avro", "snappy")


def summary(form: str, columns: str) -> Callable[[Bench], Command]:
    """Prints a sum over an output's rows, whether it is one file or a folder of them."""
    if form in ("orc", "avro"):  # which DuckDB cannot read
        return lambda bench: [bench.program, *TOTALS, bench.out, "-"]

    def render(bench: Bench) -> Command:
        files = sql_text(bench.out / "**" / "[!._]*" if bench.out.is_dir() else bench.out)
        query = f"SELECT count(*), sum(hash({columns})) FROM read_{FORMS[form][0]}({files})"
        return [duckdb_program(), "-csv", "-c", query]

    return render


def in_pyarrow(rows: Table, work: str) -> Engine:
    """`work` has {0} for the input's path, and {1} for the output's."""
    return lambda b: python_peer("pyarrow", work.format(str(rows.source(b)), str(b.out)))


def conversion(rows: Table, output: Output, name: str = "", **peers: Engine) -> Workload:
    options = [f"--format={output.form}"]
    options += [f"--compress={output.codec}"] if output.codec else []
    options += [f"--partition-by={output.partition}"] if output.partition else []
    engines = {
        "mrjob": lambda b: mrjob(b, "convert", *options, rows.source(b)),
        **EVERYTHING.peers(rows, output=output),
        **peers,
    }
    name = name or f"convert-{rows.form}-to-{output.form}"
    if output.form == "jsonl":  # every engine writes the same lines
        return Workload(name, engines, any_order=True)
    columns = ", ".join(SHOP_COLUMNS if output.partition else SALES.columns)
    return Workload(name, engines, render=summary(output.form, columns))


def parquet_workloads(codec: str) -> list[Workload]:
    output = Output("parquet", codec)
    visits, rows = (
        written(VISITS, "visits", "parquet", codec),
        written(ROWS, "sort", "parquet", codec),
    )

    def sort(bench: Bench) -> Command:
        job = f"{bench.job('table_jobs')}#sort"
        return mrjob(bench, "--format=parquet", f"--compress={codec}", job, rows.source(bench))

    return [
        race(f"parquet-sum-{codec}", PARQUET[codec], SUMS, *TOTALS),
        race(f"parquet-sessions-{codec}", visits, SESSIONS, "@table_jobs@#sessions"),
        conversion(CSV, output, f"parquet-from-csv-{codec}"),
        Workload(
            f"parquet-sort-{codec}",
            {"mrjob": sort, **SORTED.peers(rows, output=output)},
            render=summary("parquet", "file_row_number, key"),
        ),
    ]


def parquet_selection() -> Workload:
    rows = written(some_sales(0.2), "wide", "parquet", "snappy", WIDE)

    def query(bench: Bench) -> Command:
        text = SELECTION.duckdb.format(sql_text(rows.source(bench)))
        return [bench.program, "sql", "--format=text", f"--output={bench.out}", text]

    return Workload("parquet-2-of-50", {"mrjob": query, **SELECTION.peers(rows)}, any_order=True)


PYARROW_SUMS = (
    "pa.csv.write_csv(pa.orc.read_table({0!r}, ['product', 'cents']).group_by('product')"
    ".aggregate([('cents', 'sum')]).sort_by('product'), {1!r},"
    " pa.csv.WriteOptions(include_header=False, delimiter='\\t', quoting_style='none'))"
)
PYARROW_ORC = "pa.orc.write_table(pa.csv.read_csv({0!r}), {1!r}, compression='zstd')"
TO_PARQUET, TO_ORC = Output("parquet", "snappy"), Output("orc", "zstd")

WORKLOADS = [
    race("table-sum-csv", CSV, SUMS, *TOTALS),
    race("table-sum-jsonl", JSONL, SUMS, *TOTALS),
    conversion(CSV, Output("jsonl")),
    conversion(CSV, Output("avro", "snappy")),
    conversion(JSONL, Output("csv")),
    conversion(JSONL, TO_PARQUET),
    conversion(AVRO, TO_PARQUET),
    conversion(ORC, TO_PARQUET),
    conversion(PARQUET["snappy"], Output("csv")),
    conversion(PARQUET["snappy"], TO_ORC),
    conversion(
        Table(written(SALES, "shops", "csv", columns=SHOPS).source, SHOP_COLUMNS, form="csv"),
        Output("csv", partition="shop"),
        "convert-partitions",
    ),
    *(workload for codec in PARQUET for workload in parquet_workloads(codec)),
    parquet_selection(),
    Workload(
        "orc-sum",
        {
            "mrjob": lambda b: mrjob(b, *TOTALS, ORC.source(b)),
            **SUMS.peers(ORC),
            "pyarrow": in_pyarrow(ORC, PYARROW_SUMS),
        },
    ),
    conversion(CSV, TO_ORC, "orc-from-csv", pyarrow=in_pyarrow(CSV, PYARROW_ORC)),
]
