"""Each kind of key, sorted; and each kind of value, combined."""

import json
from collections.abc import Callable

from bench.frame.cells import BY_KEY, SALES, generated, lines, pairs, race
from bench.frame.engines import mrjob
from bench.frame.model import SOURCES, Bench, Command, Workload, call, fingerprint
from bench.frame.peers import Query, Table

RECORDS = Query(
    "SELECT product, cents, id FROM {0} ORDER BY product, cents DESC, id",
    "{0}.select('product', 'cents', 'id').sort('product', 'cents', 'id',"
    " descending=[False, True, False])",
)
TALLIES = Query(
    "SELECT product, count(*), sum(cents) FROM {0} GROUP BY product ORDER BY product",
    "{0}.group_by('product').agg(pl.len(), pl.col('cents').sum()).sort('product')",
)
LOG = Table(generated("accesses"), dict.fromkeys(("ip", "verb", "page", "status"), "VARCHAR"), " ")
ADDRESSES = Query(
    "SELECT ip, count(*) FROM {0} GROUP BY ip ORDER BY string_split(ip, '.')::INT[]",
    "{0}.group_by('ip').len().sort(pl.col('ip').str.split('.').cast(pl.List(pl.UInt8)))",
    "",
)
ADDRESSES_IN_LINES = Query(  # ClickHouse does not cut CSV at spaces
    duckdb="",
    polars="",
    clickhouse="SELECT toIPv4(substring(line, 1, position(line, ' ') - 1)) AS ip, count()"
    " FROM {0} GROUP BY ip ORDER BY ip",
)


def by_key(name: str, kind: str, column: str, *job: str) -> Workload:
    return race(f"key-{name}", pairs(kind, column), BY_KEY, *(job or [f"@keys@#{name}"]))


def by_parts(name: str, key_type: str) -> Workload:
    return by_key(name, "sort", "VARCHAR", f"-Dbench.type={key_type}", "@keys@#parts")


def by_fields(name: str, value_type: Callable[[Bench], str]) -> Workload:
    def ours(bench: Bench) -> Command:
        job = f"{bench.job('values')}#fields"
        return mrjob(bench, f"-Dbench.type={value_type(bench)}", job, SALES.source(bench))

    return Workload(f"value-{name}", {"mrjob": ours, **TALLIES.peers(SALES)})


def tally_message(bench: Bench) -> str:
    proto = SOURCES / "jobs" / "tally.proto"
    described = bench.kept(
        f"tally-{fingerprint(proto)}.desc",
        lambda to: call(["protoc", f"-I{proto.parent}", f"-o{to}", proto]),
    )
    return f"protobuf:Tally@{described}"


TALLY_SCHEMA = {
    "type": "record",
    "name": "Tally",
    "fields": [{"name": name, "type": "long"} for name in ("count", "cents")],
}

WORKLOADS = [
    by_key("int", "integers", "INTEGER"),
    by_key("long", "integers", "BIGINT"),
    by_key("vlong", "integers", "BIGINT"),
    by_key("double", "doubles", "DOUBLE"),
    by_key("bytes", "sort", "VARCHAR"),
    by_key("opaque", "sort", "VARCHAR"),
    by_key("typed-bytes", "sort", "VARCHAR"),
    by_parts("array", "ArrayWritable:Text"),
    by_parts("csv", "csv:key,value"),
    by_parts("json", "json:array"),
    race("key-record", SALES, RECORDS, "@keys@#record"),
    race("key-avro", SALES, RECORDS, "@keys@#avro"),
    Workload(
        "key-own-serde",
        {
            "mrjob": lambda b: mrjob(b, "addresses", LOG.source(b)),
            **ADDRESSES_IN_LINES.peers(lines(LOG.source)),
            **ADDRESSES.peers(LOG),
        },
    ),
    *(
        race(f"value-{kind}", SALES, TALLIES, f"@values@#{kind}")
        for kind in ("record", "array", "map", "opaque")
    ),
    by_fields("csv", lambda b: "csv:count,cents"),
    by_fields("json", lambda b: 'json:{"count":"long","cents":"long"}'),
    by_fields("avro", lambda b: f"avro:{json.dumps(TALLY_SCHEMA)}"),
    by_fields("protobuf", tally_message),
]
