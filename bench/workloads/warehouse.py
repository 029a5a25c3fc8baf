"""CSV into a table of Parquet that has 1,000 partitions, with the statements that Hive takes."""

from pathlib import Path

from bench.frame.cells import EVERYTHING, SALES
from bench.frame.engines import duckdb_program, java, sql_text
from bench.frame.model import Bench, Command, Workload, call
from bench.frame.peers import Output, Table
from bench.workloads.tables import SHOP_COLUMNS, SHOPS, summary

HIVE_SETTINGS = (
    "-Dhive.metastore.try.direct.sql=false",  # on Derby it fails to add partitions
    "-Dhive.stats.autogather=false",
    "-Dhive.stats.column.autogather=false",
    "-Dhive.exec.max.dynamic.partitions=2000",
    "-Dhive.exec.max.dynamic.partitions.pernode=2000",
    "-Dhive.optimize.sort.dynamic.partition.threshold=1",  # one open file at a time
)


def source(bench: Bench) -> Path:
    """A folder of one file, since a table's location is a folder."""
    rows = f"SELECT {SHOPS} FROM {SALES.in_duckdb(bench)}"

    def write(folder: Path) -> None:
        folder.mkdir()
        copy = f"COPY ({rows}) TO {sql_text(folder / 'sales.csv')} (HEADER false)"
        call([duckdb_program(), "-c", copy])

    return bench.cached("shop-sales", write)


def statements(bench: Bench) -> list[str]:
    columns = "id bigint, product string, cents bigint"
    return [
        "DROP TABLE IF EXISTS sales",
        "DROP TABLE IF EXISTS raw",
        f"CREATE EXTERNAL TABLE raw ({columns}, shop int)"
        f" ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '{source(bench)}'",
        f"CREATE EXTERNAL TABLE sales ({columns}) PARTITIONED BY (shop int)"
        f" STORED AS PARQUET LOCATION '{bench.out}' TBLPROPERTIES ('parquet.compression'='SNAPPY')",
        "INSERT OVERWRITE TABLE sales PARTITION (shop) SELECT * FROM raw",
    ]


def in_mrjob(bench: Bench) -> Command:
    return [bench.program, "sql", f"--warehouse={bench.work / 'wh'}", "; ".join(statements(bench))]


def in_hive(bench: Bench) -> Command:
    """The first statement starts the metastore, so its time is left out."""
    files = []
    for number, statement in enumerate(["SHOW TABLES", *statements(bench)]):
        files.append(bench.work / f"load{number}.sql")
        files[-1].write_text(statement)
    program, *rest = java(bench, "HiveQueries", "hive")
    total = '/ failed: / { exit 1 } /^load[1-9] / { all += $2 } END { print "seconds:", all }'
    timed = ["bash", "-o", "pipefail", "-c", '"$@" | awk "$0"', total]
    return [*timed, program, *HIVE_SETTINGS, *rest, bench.work, *files]


RAW = Table(lambda bench: source(bench) / "sales.csv", SHOP_COLUMNS, ",")
PEERS = EVERYTHING.peers(RAW, output=Output("parquet", "snappy", "shop"))

WORKLOADS = [
    Workload(
        "warehouse-load",
        {"mrjob": in_mrjob, **PEERS, "hive": in_hive},
        render=summary("parquet", ", ".join(SHOP_COLUMNS)),
    )
]
