"""The ways in other than a C job: plain functions, plugins, `mrjob cat` and `mrjob fs`."""

from bench.frame import cells
from bench.frame.cells import EVERYTHING, KEYVALUE, generated, race
from bench.frame.engines import copy, mrjob, shell
from bench.frame.model import Bench, Command, Engine, Workload
from bench.frame.peers import Output, Query, Source, Table
from bench.workloads.formats import ROWS, in_form


def printing(name: str, source: Source, *command: str, **peers: Engine) -> Workload:
    def ours(bench: Bench) -> Command:
        return shell(bench, f'"$1" {" ".join(command)} "$2"', bench.program, source(bench))

    others = peers or {"copy": lambda b: copy(b, ROWS(b))}
    return Workload(name, {"mrjob": ours, **others}, "wc -l")


LOW = Query(
    "SELECT * FROM {0} WHERE v < 'A'", "{0}.filter(pl.col('v') < 'A')", settings=cells.IN_ORDER
)
SIZES = Query(
    "SELECT k, strlen(k) + strlen(v) FROM {0}",
    "{0}.select('k', n=pl.col('k').str.len_bytes() + pl.col('v').str.len_bytes())",
    "SELECT k, length(k) + length(v) FROM {0}",
    cells.IN_ORDER,
)
GREATEST = Query(
    "SELECT k, max(v) FROM {0} GROUP BY k ORDER BY k", "{0}.group_by('k').max().sort('k')"
)
MATCHES = Query(
    "SELECT m, count(*) FROM (SELECT unnest(regexp_extract_all(line, 'qu[a-e]+')) AS m FROM {0})"
    " GROUP BY m ORDER BY m",
    "{0}.select(pl.col('line').str.extract_all('qu[a-e]+').explode().drop_nulls())"
    ".group_by('line').len().sort('line')",
    "SELECT arrayJoin(extractAll(line, 'qu[a-e]+')) AS m, count() FROM {0}"
    " WHERE line LIKE '%qu%' GROUP BY m ORDER BY m",
)
SWAPPED = Query("SELECT v, k FROM {0} ORDER BY v", "{0}.select('v', 'k').sort('v')")
TALLIES = Table(generated("tallies"), {"k": "VARCHAR", "v": "BIGINT"})
TOTALS = Query(
    "SELECT split_part(k, ':', 2), sum(v) FROM {0} GROUP BY k ORDER BY k",
    "{0}.group_by('k').sum().sort('k').with_columns(pl.col('k').str.split(':').list.get(1))",
    "SELECT splitByChar(':', k)[2], sum(v) FROM {0} GROUP BY k ORDER BY k",
)
MEASURE = "@functions@:long measure(const char *, size_t, const char *, size_t)"

WORKLOADS = [
    race(
        "function-filter",
        cells.ROWS,
        LOW,
        KEYVALUE,
        "--reducers=0",
        "--filter=@functions@:bool is_low(const char *, size_t)",
        "identity",
    ),
    race("function-map", cells.ROWS, SIZES, KEYVALUE, MEASURE),
    race("combiner-plugin", cells.PURCHASES, GREATEST, KEYVALUE, "max"),
    race("grep", cells.WORDS, MATCHES, "-Dgrep.pattern=qu[a-e]+", "grep"),
    race(
        "fieldsel",
        cells.ROWS,
        SWAPPED,
        KEYVALUE,
        "-Dmapreduce.fieldsel.map.output.key.value.fields.spec=1:0",
        "-Dmapreduce.fieldsel.reduce.output.key.value.fields.spec=0:1",
        "fieldsel",
    ),
    race("aggregate", TALLIES, TOTALS, KEYVALUE, "aggregate"),
    printing("cat-text", ROWS, "cat"),
    printing(
        "cat-json", ROWS, "cat", "--json", **EVERYTHING.peers(cells.ROWS, output=Output("jsonl"))
    ),
    printing("cat-sequence", in_form("sequence"), "cat"),
    printing(
        "cat-avro",
        in_form("avro"),
        "cat",
        **EVERYTHING.peers(Table(in_form("avro"), form="avro"), output=Output("jsonl")),
    ),
    printing("fs-cat", ROWS, "fs", "-cat"),
    printing("fs-text", in_form("sequence"), "fs", "-text"),
    Workload(
        "fs-cp",
        {"mrjob": lambda b: mrjob(b, "fs", "-cp", ROWS(b)), "copy": lambda b: copy(b, ROWS(b))},
    ),
]
