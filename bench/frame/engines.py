"""Command lines for mrjob and its peers. Each leaves its result at bench.out."""

import functools
import importlib.util
import os
import shlex
import shutil
import sys
from pathlib import Path

from bench.frame.model import ROOT, SOURCES, Bench, BenchError, Command, call, fingerprint

CORES = len(os.sched_getaffinity(0))
LIMITS = ("copy", "scan", "floor", "protobuf-c")  # no peers: they do less
OURS = ("native", "hiveql", "pipe", "loose")  # no peers: other ways to run mrjob
SLOW = ("hadoop", "hive", "spark", "pig")  # these run --slow-rounds times, with no warm-up
PYTHON_PEER = SOURCES / "python_peer.py"
HIVE_OPENS = "lang net util util.regex util.concurrent util.concurrent.atomic io nio"


def mrjob(bench: Bench, *arguments: str | Path) -> Command:
    return [bench.program, *arguments, bench.out]


def shell(bench: Bench, script: str, *paths: Path) -> Command:
    """A pipeline whose standard output is the result. The paths are $1, $2 and so on."""
    line = f"export LC_ALL=C; {{ {script}; }} > {shlex.quote(str(bench.out))}"
    return ["bash", "-o", "pipefail", "-c", line, "bash", *paths]


def gnu_sort(bench: Bench, source: Path, memory: str = "50%") -> Command:
    return shell(bench, f'sort --parallel={CORES} -S {memory} -T "$2" "$1"', source, bench.work)


def copy(bench: Bench, source: Path) -> Command:
    """The hardware's limit for work that writes as much as it reads."""
    return ["dd", "bs=4M", "oflag=direct", "status=none", f"if={source}", f"of={bench.out}"]


def scan(bench: Bench, source: Path) -> Command:
    """The hardware's limit, on one core, for work that only reads. Gives the number of lines."""
    return shell(bench, 'wc -l < "$1"', source)


@functools.cache
def duckdb_program() -> Path:
    """The native program, not the Python script that the duckdb-cli package puts on PATH."""
    package = importlib.util.find_spec("duckdb_cli")
    found = Path(package.origin).with_name("duckdb") if package and package.origin else None
    program = found or shutil.which("duckdb")
    if not program:
        raise BenchError("DuckDB is missing; start the benchmark with scripts/bench")
    return Path(program)


def sql_text(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def table(source: Path, separator: str, **columns: str) -> str:
    """DuckDB's quickest reading of delimited text: nothing to detect and no quotes to find."""
    types = ", ".join(f"'{name}': '{kind}'" for name, kind in columns.items())
    return (
        f"read_csv({sql_text(source)}, delim={sql_text(separator)}, columns={{{types}}},"
        " header=false, auto_detect=false, quote='', escape='')"
    )


TAB_SEPARATED = "FORMAT csv, DELIMITER '\t', HEADER false, QUOTE '', ESCAPE ''"


def duckdb(
    bench: Bench, query: str, *settings: str, form: str = TAB_SEPARATED, name: str = ""
) -> Command:
    """Writes the query's rows, in a folder if the file needs a `name`."""
    spilling = f"temp_directory={sql_text(bench.work / 'duckdb')}"
    statements = [f"SET {each}" for each in (f"threads={CORES}", spilling, *settings)]
    statements.append(f"COPY ({query}) TO {sql_text(bench.out / name)} ({form})")
    command: Command = [duckdb_program(), "-c", "; ".join(statements)]
    return ["sh", "-c", 'mkdir "$0" && exec "$@"', bench.out, *command] if name else command


def python_peer(name: str, work: str) -> Command:
    return [sys.executable, PYTHON_PEER, name, work]


@functools.cache
def hadoop_class_path(product: str = "hadoop") -> str:
    jars = call([ROOT / "scripts" / "fetch-hadoop", product]).strip().split(":")
    # hive-exec holds newer copies of some classes that other jars have too.
    return ":".join(sorted(jars, key=lambda jar: "/hive-exec" not in jar))


def java(bench: Bench, main: str, product: str = "hadoop") -> Command:
    """Starts a class from the product's jars, or from its folder in bench/."""
    class_path = hadoop_class_path(product)
    folder = SOURCES / product
    source = folder / f"{main}.java"
    if source.exists():
        classes = bench.kept(
            f"classes-{main}-{fingerprint(*sorted(folder.glob('*.java')))}",
            lambda to: call(
                ["javac", "-proc:none", "-cp", class_path, "-sourcepath", folder, "-d", to, source]
            ),
        )
        class_path = f"{classes}:{class_path}"
    opened = HIVE_OPENS.split() if product == "hive" else []
    options = [f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in opened]
    return [
        "java",
        f"-Xmx{2 * CORES + 2}g",
        "-XX:+UseParallelGC",
        *options,
        "-cp",
        class_path,
        main,
    ]


def hadoop(bench: Bench, main: str, *arguments: str | Path) -> Command:
    """Runs a Tool in the LocalJobRunner on every core. The output folder is its last argument."""
    settings = {
        "hadoop.tmp.dir": bench.work / "hadoop",
        "mapreduce.jobtracker.staging.root.dir": bench.work / "hadoop" / "staging",
        "mapreduce.local.map.tasks.maximum": CORES,
        "mapreduce.local.reduce.tasks.maximum": CORES,
        "mapreduce.task.io.sort.mb": 512,
        "mapreduce.input.fileinputformat.split.minsize": min(128 << 20, bench.size // CORES),
        "mapreduce.client.completion.pollinterval": 50,
    }
    options = [f"-D{name}={value}" for name, value in settings.items()]
    return [*java(bench, main), *options, *arguments, bench.out]


def spark_program() -> Command:
    if not importlib.util.find_spec("pyspark"):
        raise BenchError("Spark is missing; start the benchmark with scripts/bench")
    return [sys.executable, SOURCES / "spark_query.py"]


def spark(bench: Bench, query: str, source: Path, separator: str, schema: str) -> Command:
    """Runs Spark SQL in local mode over one table, named `input`."""
    return [*spark_program(), bench.work, query, source, separator, schema, bench.out]
