"""Pig scripts, beside real Pig, DuckDB and the same query in HiveQL."""

from pathlib import Path

from bench.frame import cells
from bench.frame.engines import CORES, TAB_SEPARATED, duckdb_program, mrjob, python_peer, sql_text
from bench.frame.model import ROOT, Bench, Command, Engine, Workload, call
from bench.frame.peers import Query, Table

WORDS = """
lines = LOAD '$in0' USING TextLoader AS (line:chararray);
words = FOREACH lines GENERATE FLATTEN(TOKENIZE(line)) AS word;
counts = FOREACH (GROUP words BY word) GENERATE group, COUNT(words);
STORE counts INTO '$out';
"""
JOIN = """
purchases = LOAD '$in0' AS (k:chararray, v:chararray);
customers = LOAD '$in1' AS (k:chararray, v:chararray);
joined = FOREACH (JOIN purchases BY k, customers BY k) GENERATE $0, $1, $3;
STORE joined INTO '$out';
"""
LATEST = """
clicks = LOAD '$in0' USING PigStorage(',') AS (u:chararray, t:long, page:chararray);
latest = FOREACH (GROUP clicks BY u) {
    sorted = ORDER clicks BY t DESC;
    top = LIMIT sorted 3;
    GENERATE group, FLATTEN(top.t);
};
STORE latest INTO '$out';
"""
THREE = """
sales = LOAD '$in0' USING PigStorage(',') AS (id:long, product:chararray, cents:long);
totals = FOREACH (GROUP sales BY product) GENERATE group, SUM(sales.cents);
prices = FOREACH (GROUP sales BY cents % 1000) GENERATE group, COUNT(sales);
large = FILTER sales BY cents > 99000;
STORE totals INTO '$out/totals';
STORE prices INTO '$out/prices';
STORE large INTO '$out/large';
"""
THREE_QUERIES = {
    "totals": Query(
        "SELECT product, sum(cents) FROM {0} GROUP BY product",
        "{0}.group_by('product').agg(pl.col('cents').sum())",
    ),
    "prices": Query(
        "SELECT cents % 1000, count(*) FROM {0} GROUP BY cents % 1000",
        "{0}.group_by(pl.col('cents') % 1000).len()",
    ),
    "large": Query("SELECT * FROM {0} WHERE cents > 99000", "{0}.filter(pl.col('cents') > 99000)"),
}
LATEST_TIMES = Query(
    "SELECT user, unnest(max(time, 3)) FROM {0} GROUP BY user",
    "{0}.group_by('user').agg(pl.col('time').top_k(3)).explode('time')",
    "SELECT user, -arrayJoin(groupArraySorted(3)(-time)) FROM {0} GROUP BY user",
)
WORDS_QUERY = (
    "SELECT word, count(*) FROM t0 LATERAL VIEW explode(split(line, ' ')) w AS word GROUP BY word"
)
JOIN_QUERY = "SELECT t0.k, t0.v, t1.v AS w FROM t0 JOIN t1 ON t0.k = t1.k"
LATEST_QUERY = (
    "SELECT u, t FROM (SELECT u, t, row_number() OVER (PARTITION BY u ORDER BY t DESC) AS n"
    " FROM t0) AS ranked WHERE n <= 3"
)


def script_words(bench: Bench, name: str, script: str, inputs: list[Path]) -> list[str]:
    path = bench.work / f"{name}.pig"
    path.write_text(script)
    values = [f"out={bench.out}", *(f"in{n}={each}" for n, each in enumerate(inputs))]
    return [*(word for value in values for word in ("-p", value)), str(path)]


def real_pig(bench: Bench, words: list[str]) -> Command:
    """In local mode, on every core."""
    jars = call([ROOT / "scripts" / "fetch-hadoop", "pig"]).strip()
    settings = {
        "hadoop.tmp.dir": bench.work / "hadoop",
        "pig.temp.dir": bench.work / "hadoop",
        "pig.logfile": bench.work / "pig.log",
        "mapreduce.local.map.tasks.maximum": CORES,
        "mapreduce.local.reduce.tasks.maximum": CORES,
        "default_parallel": CORES,
        "pig.exec.mapPartAgg": "true",
    }
    java = ["java", f"-Xmx{2 * CORES + 2}g", "-XX:+UseParallelGC", "-cp", jars]
    options = [f"-D{name}={value}" for name, value in settings.items()]
    return [*java, "org.apache.pig.Main", *options, "-x", "local", *words]


def hiveql(query: str, schema: str, *tables: Table) -> Engine:
    separator = tables[0].separator.replace("\t", "tab")
    layout = ["--input-format=hive-text", f"-Dmrjob.input.csv.delimiter={separator}"]
    written = ["--format=hive-text", "-Dmrjob.output.csv.delimiter=tab"]

    def command(bench: Bench) -> Command:
        files = [f"--table=t{n}={each.source(bench)}" for n, each in enumerate(tables)]
        files.append(f"--output={bench.out}")
        return [bench.program, "sql", *files, *layout, f"--schema={schema}", *written, query]

    return command


def duckdb_outputs(bench: Bench) -> Command:
    """It reads the file once, into a table."""
    sales = f"CREATE TEMP TABLE sales AS FROM {cells.SALES.in_duckdb(bench)}"
    copies = [
        f"COPY ({query.duckdb.format('sales')}) TO {sql_text(bench.out / name)} ({TAB_SEPARATED})"
        for name, query in THREE_QUERIES.items()
    ]
    statements = "; ".join([f"SET threads={CORES}", sales, *copies])
    return ["sh", "-c", 'mkdir "$0" && exec "$@"', bench.out, duckdb_program(), "-c", statements]


def clickhouse_outputs(bench: Bench) -> Command:
    """So does this."""
    rows = cells.SALES.in_clickhouse(bench)
    statements = [f"CREATE TEMPORARY TABLE sales AS SELECT * FROM {rows}"]
    for name, query in THREE_QUERIES.items():
        into = f"INSERT INTO FUNCTION file({sql_text(bench.out / name)}, TSVRaw)"
        statements.append(f"{into} {query.duckdb.format('sales')}")
    return python_peer("clickhouse", "; ".join(statements))


def polars_outputs(bench: Bench) -> Command:
    """Sinks that are collected together share the scan."""
    options = "separator='\\t', include_header=False, mkdir=True, lazy=True"
    sinks = [
        f"{query.polars.format('sales')}.sink_csv({str(bench.out / name)!r}, {options})"
        for name, query in THREE_QUERIES.items()
    ]
    work = f"(lambda sales: pl.collect_all([{', '.join(sinks)}]))"
    return python_peer("polars", f"{work}({cells.SALES.in_polars(bench)})")


def workload(name: str, script: str, *tables: Table, **others: Engine) -> Workload:
    def words(bench: Bench) -> list[str]:
        return script_words(bench, name, script, [each.source(bench) for each in tables])

    engines: dict[str, Engine] = {
        "mrjob": lambda b: [b.program, "pig", *words(b)],
        **others,
        "pig": lambda b: real_pig(b, words(b)),
    }
    return Workload(name, engines, any_order=True)


SIDES = (cells.PURCHASES, cells.CUSTOMERS)

WORKLOADS = [
    workload(
        "pig-wordcount",
        WORDS,
        cells.WORDS,
        **cells.WORD_COUNTS.peers(cells.WORDS),
        hiveql=hiveql(WORDS_QUERY, "line string", cells.WORDS),
        native=lambda b: mrjob(b, "wordcount", cells.WORDS.source(b)),
    ),
    workload(
        "pig-join",
        JOIN,
        *SIDES,
        **cells.JOINED.peers(*SIDES),
        hiveql=hiveql(JOIN_QUERY, "k string, v string", *SIDES),
    ),
    workload(
        "pig-nested",
        LATEST,
        cells.VISITS,
        **LATEST_TIMES.peers(cells.VISITS),
        hiveql=hiveql(LATEST_QUERY, "u string, t bigint, page string", cells.VISITS),
    ),
    workload(
        "pig-outputs",
        THREE,
        cells.SALES,
        clickhouse=clickhouse_outputs,
        duckdb=duckdb_outputs,
        polars=polars_outputs,
    ),
]
