"""A sum per product over Avro and over length-delimited protobuf."""

import dataclasses
import json
from pathlib import Path

from bench.frame.cells import EVERYTHING, SUMS
from bench.frame.engines import CORES, hadoop, mrjob
from bench.frame.model import ROOT, SOURCES, Bench, Command, Engine, Workload, call, making
from bench.frame.peers import TEXT, Output, Query, Table

PROTO = ROOT / "samples" / "protosales" / "sales.proto"
FIELDS = {"order": "long", "product": "string", "cents": "long"}
SCHEMA = {
    "type": "record",
    "name": "shop.Sale",
    "fields": [{"name": name, "type": kind} for name, kind in FIELDS.items()],
}
AVRO_SHARE = 1.35
TOTALS = ("-Dtotals.sum=cents", "-Dtotals.places=0", "totals")
# The bare loop groups nothing, so only the grand totals can be compared.
GRAND_TOTAL = """awk '{ sum += $NF } END { printf "%.0f\\n", sum }'"""


def convert(bench: Bench, name: str, share: float, *options: str) -> Path:
    """One file of the sales input. `share` makes up for the binary form being smaller."""

    columns = ("--input-format=csv", f"-Dmrjob.input.csv.columns={','.join(FIELDS)}")
    return bench.converted(name, bench.input("sales", share), *columns, *options, "identity")


def avro_file(bench: Bench) -> Path:
    schema = f"-Davro.output.schema={json.dumps(SCHEMA)}"
    return convert(bench, "shop-avro", AVRO_SHARE, "--format=avro", schema)


def generated(bench: Bench) -> Path:
    """The C for the messages, with its header and the descriptor set beside it."""
    source = bench.work / "sales.pb-c.c"
    described = f"-o{bench.work / 'sales.desc'}"
    with making(source):
        if not source.exists():
            call(["protoc", f"-I{PROTO.parent}", f"--c_out={bench.work}", described, PROTO])
    return source


def message(bench: Bench) -> str:
    return f"shop.Sale@{generated(bench).with_name('sales.desc')}"


def protobuf_file(bench: Bench) -> Path:
    kind = f"-Dmrjob.protobuf.output.message={message(bench)}"
    return convert(bench, "sales-protobuf", 1.12, "--format=protobuf", kind)


def by_name(bench: Bench) -> Command:
    kind = f"-Dmrjob.protobuf.input.message={message(bench)}"
    return mrjob(bench, "--input-format=protobuf", kind, *TOTALS, protobuf_file(bench))


def as_structs(bench: Bench) -> Command:
    job = bench.job("sale_structs", f"-I{bench.work}", generated(bench), "-lprotobuf-c")
    return mrjob(bench, job, protobuf_file(bench))


def bare_loop(bench: Bench) -> Command:
    flags = (f"-I{bench.work}", generated(bench), "-lprotobuf-c", "-pthread")
    program = bench.compile(SOURCES / "unpack_loop.c", *flags)
    return [program, protobuf_file(bench), str(CORES), bench.out]


def rewriting(bench: Bench) -> Command:
    kinds = [f"-Dmrjob.protobuf.{side}.message={message(bench)}" for side in ("input", "output")]
    forms = ("--input-format=protobuf", "--format=protobuf", "--reducers=0")
    return mrjob(bench, *forms, *kinds, "identity", protobuf_file(bench))


def on_protobuf(query: Query, output: Output = TEXT) -> dict[str, Engine]:
    rows = Table(protobuf_file, {"order": "BIGINT", "product": "VARCHAR", "cents": "BIGINT"})
    told = dataclasses.replace(
        query,
        settings=(
            *query.settings,
            f"format_schema='{PROTO}:Sale'",
        ),
    )
    return told.peers(dataclasses.replace(rows, form="protobuf"), output=output)


SUMMING = {**on_protobuf(SUMS), "protobuf-c": bare_loop}

WORKLOADS = [
    Workload(
        "write-protobuf",
        {"mrjob": rewriting, **on_protobuf(EVERYTHING, Output("protobuf"))},
    ),
    Workload(
        "avro",
        {
            "mrjob": lambda b: mrjob(b, *TOTALS, avro_file(b)),
            **SUMS.peers(Table(avro_file, form="avro")),
            "hadoop": lambda b: hadoop(b, "AvroSales", avro_file(b)),
        },
    ),
    Workload("protobuf", {"mrjob": by_name, **SUMMING}, GRAND_TOTAL),
    Workload("protobuf-structs", {"mrjob": as_structs, **SUMMING}, GRAND_TOTAL),
]
