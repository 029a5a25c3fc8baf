"""A table of a local server into Parquet, against ClickHouse and a dump piped into DuckDB."""

import contextlib
import functools
import importlib
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from bench.frame.engines import CORES, duckdb, python_peer, table
from bench.frame.model import ROOT, Bench, Command, Engine, Workload
from bench.frame.peers import Output
from bench.frame.report import comparison, markdown, spread
from bench.frame.timing import Plan, measure, time_once
from bench.workloads.tables import summary

MATRIX_SHARE = 0.25  # of the run's size, since a server is slow to fill its table
ROW_BYTES = 90
COLUMNS = {
    "id": "BIGINT",
    "customer": "INTEGER",
    "amount": "DECIMAL(12,2)",
    "day": "DATE",
    "state": "VARCHAR(10)",
    "note": "VARCHAR(60)",
}
VALUES = """seq, seq * 7919 % 1000003, seq * 31 % 1000000 / 100.0,
    DATE '2020-01-01' + {days}, CONCAT('state-', seq % 5),
    CONCAT('a note about ', MD5(CONCAT(seq)))"""


def create(days: str, numbers: str) -> str:
    columns = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
    return f"""CREATE TABLE t ({columns}, PRIMARY KEY (id));
        INSERT INTO t SELECT {VALUES.format(days=days)} FROM {numbers};"""


def fill_postgres(rows: int) -> str:
    numbers = f"generate_series(1::int8, {rows}) AS seq"
    return create("(seq % 1500)::int", numbers) + "VACUUM FREEZE ANALYZE t; CHECKPOINT"


def fill_mariadb(rows: int) -> str:
    pool = f"SET GLOBAL innodb_buffer_pool_size = {max(2 * rows * ROW_BYTES, 128 << 20)};"
    return pool + create("INTERVAL seq % 1500 DAY", f"seq_1_to_{rows}")


@dataclass(frozen=True)
class Database:
    server: str  # its class among the interop tests
    fill: Callable[[int], str]
    dump: tuple[str, ...]  # the client's arguments
    ways: dict[str, list[str]]  # of importing, the default first


DATABASES = {
    "sqoop-postgres": Database(
        "Postgres", fill_postgres, ("-c", "COPY t TO STDOUT"), {"postgres": []}
    ),
    "sqoop-mariadb": Database(
        "MariaDb",
        fill_mariadb,
        ("--skip-unbuffered", "--quick", "-e", "SELECT * FROM t"),
        {"mariadb": [], "mariadb_relaxed": ["--relaxed-isolation", "-m", str(CORES)]},
    ),
}


@contextlib.contextmanager
def filled(database: Database, size: float) -> Iterator[Any]:
    sys.path += [str(ROOT / "tests" / folder) for folder in ("e2e", "interop")]
    module = importlib.import_module(f"{database.server.lower()}_server")
    with contextlib.closing(getattr(module, database.server)()) as server:
        server.sql(database.fill(int(size) // ROW_BYTES))
        os.environ.update(server.env)
        yield server


def dump(database: Database, server: Any) -> str:
    return shlex.join(map(str, [*server.client, *database.dump]))


def workload(database: Database, server: Any, way: str) -> Workload:
    def ours(bench: Bench) -> Command:
        login = ["--connect", server.jdbc, "--username", "tester"]
        options = ["--table", "t", "--as-parquetfile", *database.ways[way]]
        return [bench.program, "sqoop", "import", *login, *options, "--target-dir", bench.out]

    def in_clickhouse(bench: Bench) -> Command:
        uri = urlsplit(server.uri)
        password = importlib.import_module("postgres_server").PASSWORD
        login = (f"{uri.hostname}:{uri.port}", uri.path[1:], "t", uri.username, password)
        query = f"SELECT * FROM {uri.scheme}{login}"
        return python_peer("clickhouse", Output("parquet", "snappy").in_clickhouse(bench, query))

    def in_duckdb(bench: Bench) -> Command:
        rows = f"SELECT * FROM {table(Path('/dev/stdin'), chr(9), **COLUMNS)}"
        loading = duckdb(bench, rows, form="FORMAT parquet")
        return ["bash", "-o", "pipefail", "-c", f'{dump(database, server)} | "$@"', "-", *loading]

    engines: dict[str, Engine] = {"mrjob": ours, "clickhouse": in_clickhouse, "duckdb": in_duckdb}
    values = ", ".join(f"{name}::{kind}" for name, kind in COLUMNS.items())
    return Workload(way, engines, render=summary("parquet", values))


def run(database: Database, bench: Bench, plan: Plan) -> str:
    with filled(database, bench.size) as server:
        results = {w: measure(bench, workload(database, server, w), plan) for w in database.ways}
        dumping = ["sh", "-c", f"{dump(database, server)} >/dev/null"]
        alone = [time_once(bench, dumping) for _ in range(plan.rounds)]
    shares = [
        [name, spread(alone), f"{median(times['mrjob']) / median(alone):.2f}"]
        for name, times in results.items()
    ]
    heading = ["Workload", "The dump alone, seconds", "mrjob's time over that"]
    return f"{comparison(results)}\n{markdown(heading, shares)}"


@contextlib.contextmanager
def cell(database: Database, bench: Bench) -> Iterator[Workload]:
    with filled(database, bench.size * MATRIX_SHARE) as server:
        yield workload(database, server, next(iter(database.ways)))


RUNS = {name: functools.partial(run, each) for name, each in DATABASES.items()}
CELLS = {name: functools.partial(cell, each) for name, each in DATABASES.items()}
