"""Each input format, with a job that only counts, and each output format, with no job at all.

Those with named fields are read in rows.py and structured.py, and SequenceFiles in sequence.py.
"""

from pathlib import Path

from bench.frame import cells
from bench.frame.cells import KEYVALUE, generated
from bench.frame.engines import copy, duckdb, mrjob, scan, shell
from bench.frame.model import Bench, Command, Engine, Workload, call
from bench.frame.peers import Output, Query, Source, Table

ROWS, WORDS = cells.ROWS.source, cells.WORDS.source
COUNT = Query("SELECT count(*) FROM {0}", "{0}.select(pl.len())")
NAMED = Query(
    "SELECT k AS key, v AS value FROM {0}",
    "{0}.select(key='k', value='v')",
    settings=cells.IN_ORDER,
)


def reading(
    name: str, text: Source, source: Source, *options: str, count: str = "records", **peers: Engine
) -> Workload:
    """`source` holds the lines of `text` in some form."""
    return Workload(
        f"read-{name}",
        {
            "mrjob": lambda b: mrjob(b, *options, f"{b.job('count')}#{count}", source(b)),
            **(peers or {"scan": lambda b: scan(b, text(b))}),
        },
    )


def as_it_is(name: str, text: Source, *options: str, count: str = "records") -> Workload:
    return reading(name, text, text, f"--input-format={name}", *options, count=count)


def in_form(form: str) -> Source:
    return lambda b: b.converted(f"rows-{form}", ROWS(b), KEYVALUE, f"--format={form}", "identity")


def in_avro(codec: str) -> Source:
    options = (KEYVALUE, "--format=avro", f"--compress={codec}", "identity")
    return lambda b: b.converted(f"rows-avro-{codec}", ROWS(b), *options)


def zipped_rows(bench: Bench) -> Path:
    return bench.converted("rows-gzip", ROWS(bench), KEYVALUE, "--compress=gzip", "identity")


def in_files(bench: Bench) -> Path:
    split = 'mkdir "$2" && split -C 10M "$1" "$2"/'
    return bench.cached("words-files", lambda to: call(["sh", "-c", split, "sh", WORDS(bench), to]))


def in_utf_16(bench: Bench) -> Path:
    return bench.derived("words-UTF-16.txt", 'iconv -t UTF-16 < "$1"', WORDS(bench))


def typed_bytes(bench: Bench) -> Path:
    dump = '"$1" streaming dumptb "$2"'
    return bench.derived("rows.typedbytes", dump, bench.program, in_form("sequence")(bench))


def map_file(bench: Bench) -> Path:
    options = (KEYVALUE, "--format=mapfile", "identity")
    return bench.converted("rows-mapfile", bench.input("ascending"), *options)


def counted_by_duckdb(source: Source, encoding: str) -> Engine:
    """The other peers read only UTF-8."""

    def command(bench: Bench) -> Command:
        rows = cells.lines(source).in_duckdb(bench).removesuffix(")")
        return duckdb(bench, COUNT.duckdb.format(f"{rows}, encoding='{encoding}')"))

    return command


def reading_avro(codec: str) -> Workload:
    peers = COUNT.peers(Table(in_avro(codec), form="avro"))
    return reading(f"avro-{codec}", ROWS, in_avro(codec), count="records", **peers)


def copying(source: Source, form: str, *options: str) -> Engine:
    return lambda b: mrjob(b, "--reducers=0", f"--format={form}", *options, "identity", source(b))


def read_back(bench: Bench) -> Command:
    return [bench.program, "cat", bench.out]


def writing(form: str, source: Source, *options: str) -> Workload:
    """No peer has the format, so only the number of records that can be read back is compared."""
    engines = {"mrjob": copying(source, form, *options), "copy": lambda b: copy(b, source(b))}
    return Workload(f"write-{form}", engines, "wc -l", read_back)


def writing_text(form: str, *options: str, normalise: str | None = None) -> Workload:
    peers = NAMED.peers(cells.ROWS, output=Output(form))
    engines = {"mrjob": copying(ROWS, form, KEYVALUE, *options), **peers}
    return Workload(f"write-{form}", engines, normalise)


def writing_avro(name: str, codec: str = "") -> Workload:
    ours = copying(ROWS, "avro", KEYVALUE, *([f"--compress={codec}"] if codec else []))
    peers = NAMED.peers(cells.ROWS, output=Output("avro", codec))
    return Workload(f"write-{name}", {"mrjob": ours, **peers}, "wc -l", read_back)


def generating(bench: Bench) -> Command:
    """The input format `ranges`, which reads nothing."""
    return mrjob(bench, "teragen", str(bench.size // 100))


def discarding(bench: Bench) -> Command:
    """Only the job's counters can tell how many records it had."""
    job = '"$1" --json --overwrite --reducers=0 --format=null identity "$2" "$3"'
    count = """sed -nE 's/.*"MAP_OUTPUT_RECORDS": ?([0-9]+).*/\\1/p' | head -1"""
    return shell(bench, f"{job} | {count}", bench.program, ROWS(bench), bench.work / "nothing")


CSV = "-Dmrjob.output.csv."
SEQUENCE_BYTES = "-Dmapreduce.output.seqbinaryoutputformat."
LINES_PER_MAP = "-Dmapreduce.input.lineinputformat.linespermap=500000"

WORKLOADS = [
    reading("text", WORDS, WORDS, count="records", **COUNT.peers(cells.WORDS)),
    reading("keyvalue", ROWS, ROWS, KEYVALUE, count="records", **COUNT.peers(cells.ROWS)),
    as_it_is("nline", ROWS, LINES_PER_MAP),
    as_it_is("fixed", ROWS, "-Dfixedlengthinputformat.record.length=100"),
    as_it_is("chunks", WORDS, count="newlines"),
    as_it_is(
        "xml",
        generated("elements"),
        "-Dstream.recordreader.begin=<doc>",
        "-Dstream.recordreader.end=</doc>",
    ),
    reading("tera", ROWS, ROWS, "--plugin=terasort.so", "--input-format=tera"),
    reading("wholefile", WORDS, in_files, "--input-format=wholefile", count="newlines"),
    reading("wholetext", WORDS, in_files, "--input-format=wholetext", count="newlines"),
    reading("paths", WORDS, in_files, "--input-format=paths", count="in-files"),
    reading("nline-gzip", ROWS, zipped_rows, "--input-format=nline", LINES_PER_MAP),
    reading_avro("deflate"),
    reading_avro("snappy"),
    reading("utf-16", WORDS, in_utf_16, duckdb=counted_by_duckdb(in_utf_16, "utf-16")),
    reading(
        "latin-1", WORDS, WORDS, "--encoding=latin1", duckdb=counted_by_duckdb(WORDS, "latin-1")
    ),
    reading("sequence-text", ROWS, in_form("sequence"), "--input-format=sequence-text"),
    reading("sequence-bytes", ROWS, in_form("sequence"), "--input-format=sequence-bytes"),
    reading("mapfile", generated("ascending"), map_file, "--input-format=mapfile"),
    reading("typedbytes", ROWS, typed_bytes, "--input-format=typedbytes"),
    writing_text("text"),
    writing_text(
        "csv",
        *(f"{CSV}{option}=false" for option in ("crlf", "formula.guard")),
        normalise="tr -d '\"' | grep -vxF key,value",  # ClickHouse's quotes; each part's header
    ),
    writing_text("jsonl"),
    writing("tera", ROWS, "--plugin=terasort.so", "--input-format=tera"),
    writing_avro("avro"),
    writing_avro("avro-deflate", "deflate"),
    writing_avro("avro-snappy", "snappy"),
    writing("sequence", ROWS, KEYVALUE),
    writing(
        "sequence-bytes",
        in_form("sequence"),
        "--input-format=sequence-bytes",
        *(f"{SEQUENCE_BYTES}{side}.class=org.apache.hadoop.io.Text" for side in ("key", "value")),
    ),
    Workload("teragen", {"mrjob": generating, "copy": lambda b: copy(b, ROWS(b))}, "wc -c"),
    Workload("write-null", {"mrjob": discarding, "scan": lambda b: scan(b, ROWS(b))}),
    writing("mapfile", generated("ascending"), KEYVALUE),
]
