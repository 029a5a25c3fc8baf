"""Avro files, checked against Java Avro's fixtures and against fastavro."""

import functools
import io
import json
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import fastavro
import pytest
from avro_data import (
    SYNC,
    Random,
    array,
    as_json,
    container,
    enum,
    long,
    metadata,
    raw_file,
    read,
    record,
    sized,
)
from harness import FIXTURES, json_lines, parts, plugin

AVRO = FIXTURES / "avro"
ORDERS = AVRO / "orders-null.avro"
CODECS = {
    "null": [],
    "deflate": ["--compress=deflate"],
    "snappy": ["--compress=snappy"],
    "zstandard": ["--compress=zstd"],
    "bzip2": ["--compress=bzip2"],
    "xz": ["--compress=xz"],
}
COPY = ("--reducers=0", "--format=avro", "identity")


@pytest.fixture(autouse=True)
def unaligned_pointers(mrjob):
    """avro-c keeps pointers at odd addresses, where the leak checker does not look unless told."""
    mrjob.env["LSAN_OPTIONS"] = mrjob.env.get("LSAN_OPTIONS", "") + ":use_unaligned=1"


def cat(mrjob, *args):
    return json_lines(mrjob("cat", *args).stdout)


def price_items(item):
    digits = int.from_bytes(item["price"].encode("latin-1"), "big", signed=True)
    return item | {
        "price": digits / 100,
        "bundled": item["bundled"] and price_items(item["bundled"]),
    }


def as_cat_shows(order):
    """Java's toString shows a fixed as a list of signed bytes, and ignores logical types."""
    for name in ("digest", "extra"):
        if isinstance(order[name], list) and order[name] and isinstance(order[name][0], int):
            order[name] = "".join(chr(byte % 256) for byte in order[name])
    placed = datetime(1970, 1, 1) + timedelta(milliseconds=order["placed"])
    return order | {
        "items": list(map(price_items, order["items"])),
        "day": (date(1970, 1, 1) + timedelta(order["day"])).isoformat(),
        "placed": placed.isoformat(timespec="microseconds").rstrip("0").rstrip(".") + "Z",
    }


@pytest.mark.parametrize("name", [*CODECS, "sized-arrays"])
def test_reads_what_java_wrote(mrjob, name):
    expected = json_lines((AVRO / "orders.plain.jsonl").read_bytes())
    assert cat(mrjob, AVRO / f"orders-{name}.avro") == list(map(as_cat_shows, expected))


def test_pairs_and_empty_files(mrjob):
    expected = json_lines((AVRO / "keyvalue.expected").read_bytes())
    assert cat(mrjob, AVRO / "keyvalue.avro") == expected
    mrjob("identity", AVRO / "keyvalue.avro", "out")
    assert mrjob.output().decode() == "".join(f"{r['key']}\t{r['value']}\n" for r in expected)
    mrjob(*COPY, AVRO / "empty.avro", "none")
    assert parts(mrjob.folder / "none") and read(mrjob.folder / "none") == []


def test_writables_become_hadoops_pairs(mrjob):
    mrjob("--format=avro", "wordcount", mrjob.write("in", "b a b\n"), "out")
    assert list(parts(mrjob.folder / "out")) == ["part-r-00000.avro"]
    assert read(mrjob.folder / "out") == [{"key": "a", "value": 1}, {"key": "b", "value": 2}]
    hadoops = fastavro.reader(io.BytesIO((AVRO / "keyvalue.avro").read_bytes())).metadata
    ours = metadata(mrjob.folder / "out")["avro.schema"]
    assert ours == hadoops["avro.schema"].replace('"int"', '"long"')


def test_inspect_shows_the_schema(mrjob):
    shown = mrjob("inspect", AVRO / "orders-xz.avro").stdout.decode()
    assert '"name":"Order"' in shown and "xz" in shown and "60" in shown


@pytest.mark.parametrize("seed", range(18))
def test_random_schemas_both_ways(mrjob, seed):
    model = Random(random.Random(seed))
    values = [model.value() for _ in range(40)]
    codecs = list(CODECS)
    source = mrjob.write("in.avro", model.file(values, codec=codecs[seed % 6], sync_interval=500))
    assert cat(mrjob, source) == [model.json(value) for value in values]
    codec = codecs[seed // 3]
    job = ["identity", plugin("structured#rebuild"), plugin("avro_objects#copy")][seed % 3]
    pieces = f"--split-size={source.stat().st_size // 3}"
    mrjob("--reducers=0", "--format=avro", pieces, *CODECS[codec], job, source, "out")
    assert read(mrjob.folder / "out") == [model.plain(value) for value in values]
    assert metadata(mrjob.folder / "out")["avro.codec"] == codec


@pytest.mark.parametrize("seed", range(10))
def test_keys_sort_and_group_as_avro_says(mrjob, seed):
    model = Random(random.Random(100 + seed), keys=True, width=4)
    values = [model.value() for _ in range(150)] * 2
    source = mrjob.write("in.avro", model.file(values))
    schema = mrjob.write("key.avsc", json.dumps(model.schema))
    mrjob(f"-Dtest.type=avro:@{schema}", "--format=avro", plugin("structured#count"), source, "out")
    groups = []
    for value in sorted(values, key=functools.cmp_to_key(model.compare)):
        if not groups or model.compare(groups[-1][0], value):
            groups.append([value, 0])
        groups[-1][1] += 1
    expected = [{"key": model.plain(value), "value": count} for value, count in groups]
    assert read(mrjob.folder / "out") == expected


def test_secondary_sort_on_leading_fields(mrjob):
    schema = record(user=(["null", "string"], {"order": "descending"}), time="long")
    rows = [{"user": u, "time": t} for t in (5, -1, 3) for u in ("a", None, "a\0", "")]
    source = mrjob.write("in.avro", container(schema, rows))
    options = (f"-Dtest.type=avro:{json.dumps(schema)}", "-Dtest.group=1", "--format=avro")
    mrjob(*options, "--reducers=3", plugin("structured#count"), source, "out")
    found = {
        (row["key"]["user"], row["key"]["time"], row["value"]) for row in read(mrjob.folder / "out")
    }
    assert found == {(user, -1, 3) for user in ("a", None, "a\0", "")}


def test_each_plain_field_is_found_after_any_other(mrjob):
    schema = record(
        a=["null", "long"],
        b=["string", "null"],
        c=["null", "boolean"],
        d=["float", "null"],
        e=["null", "int"],
        f="double",
        g="string",
    )
    rows = [
        (-(2**63), "x" * 200, True, 0.5, -(2**31), 1.5, "first"),
        (300, "é", False, -2.5, 2**31 - 1, 2.5, "second"),
        (None, None, None, None, None, 3.5, "third"),
    ]
    values = [dict(zip("abcdefg", row, strict=True)) for row in rows]
    source = mrjob.write("in.avro", container(schema, values))
    mrjob("identity", "--reducers=0", "--format=csv", source, "out")
    assert mrjob.output().decode().splitlines()[1:] == [
        f"{-(2**63)},{'x' * 200},true,0.5,{-(2**31)},1.5,first",
        f"300,é,false,-2.5,{2**31 - 1},2.5,second",
        ",,,,,3.5,third",
    ]


def test_a_map_cannot_be_a_key(mrjob):
    schema = record(labels={"type": "map", "values": "int"})
    source = mrjob.write("in.avro", container(schema, [{"labels": {}}]))
    option = f"-Dtest.type=avro:{json.dumps(schema)}"
    assert (
        "maps have no order"
        in mrjob(option, plugin("structured#count"), source, "o", status=1).stderr
    )


WRITER = record(
    "a.Old",
    id="int",
    gone=array("string"),
    name="string",
    suit=enum("Suit", "CLUBS", "HEARTS", "STARS"),
    maybe=["null", "int"],
    parts=array(record("Part", x="long", y="float")),
)
READER = record(
    "b.New",
    parts=array(record("Part", y="double", z=("string", {"default": "é"}), x="double")),
    suit=enum("Suit", "HEARTS", "OTHER", "CLUBS", default="OTHER"),
    title=("bytes", {"aliases": ["name"]}),
    id=["null", "long"],
    maybe=["double", "null"],
    blob=("bytes", {"default": "\u0000\u00ff"}),
    ratio=(["double", "long"], {"default": 2}),
    inner=(record("Inner", n=("int", {"default": 4}), m=array("int")), {"default": {"m": [1]}}),
) | {"aliases": ["a.Old"]}
ROWS = [
    {
        "id": 7,
        "gone": ["x"],
        "name": "é",
        "suit": suit,
        "maybe": maybe,
        "parts": [{"x": 3, "y": 0.5}],
    }
    for suit, maybe in [("CLUBS", None), ("HEARTS", 5), ("STARS", -1)]
]


def test_reader_schema(mrjob):
    source = mrjob.write("in.avro", container(WRITER, ROWS))
    text = json.dumps(READER, indent=3) + "\r\n"
    schema = mrjob.write("new.avsc", "\ufeff" + text)
    mrjob(f"-Davro.input.schema=@{schema}", *COPY, source, "out")
    same = {
        "parts": [{"y": 0.5, "z": "é", "x": 3.0}],
        "title": "é".encode(),
        "id": 7,
        "blob": b"\0\xff",
        "ratio": 2.0,
        "inner": {"n": 4, "m": [1]},
    }
    rows = read(mrjob.folder / "out")
    assert rows == [
        same | {"suit": suit, "maybe": maybe}
        for suit, maybe in [("CLUBS", None), ("HEARTS", 5.0), ("OTHER", -1.0)]
    ]
    assert isinstance(rows[0]["ratio"], float)
    assert metadata(mrjob.folder / "out")["avro.schema"] == text


@pytest.mark.parametrize("seed", range(6))
def test_random_projections_agree_with_fastavro(mrjob, seed):
    rng = random.Random(200 + seed)
    model = Random(rng)
    data = model.file([model.value() for _ in range(30)])
    fields = model.schema["fields"]
    plain = [f for f in fields if f["type"] in ("int", "long", "string", "double", "boolean")]
    kept = [f for f in fields if f not in plain]
    for field in plain[1:]:
        wider = {"int": "long", "string": ["null", "string"]}.get(field["type"], field["type"])
        kept.insert(rng.randint(0, len(kept)), field | {"type": wider})
    reader = model.schema | {"fields": [*kept, {"name": "new", "type": "int", "default": 9}]}
    expected = as_json(list(fastavro.reader(io.BytesIO(data), reader)))
    option = f"-Davro.input.schema={json.dumps(reader)}"
    assert cat(mrjob, option, mrjob.write("in.avro", data)) == expected


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"other": "int"}, 2, 'no field "other"'),
        ({"name": "int"}, 2, "field name: the Avro string cannot be read as int"),
        ({"maybe": "int"}, 1, "the Avro null cannot be read as int"),
        ({"suit": enum("Suit", "CLUBS")}, 1, "no symbol HEARTS"),
        ({"n": ("int", {"default": "x"})}, 2, "the default"),
        ({"n": ("R", {"default": {}})}, 2, "refers to itself"),
    ],
)
def test_unsuitable_reader_schemas(mrjob, fields, status, message):
    source = mrjob.write("in.avro", container(WRITER, ROWS))
    option = f"-Davro.input.schema={json.dumps(record(**fields))}"
    assert message in mrjob(option, *COPY, source, "out", status=status).stderr


def test_a_later_files_extra_field_is_not_dropped_quietly(mrjob):
    mrjob.write("in/a.avro", container(record(a="int"), [{"a": 1}]))
    mrjob.write("in/b.avro", container(record(a="int", b="int"), [{"a": 2, "b": 3}]))
    assert '"b" would be lost' in mrjob(*COPY, "in", "out", status=1).stderr
    both = record(a="int", b=("int", {"default": 0}))
    mrjob(f"-Davro.input.schema={json.dumps(both)}", *COPY, "in", "out")
    assert read(mrjob.folder / "out") == [{"a": 1, "b": 0}, {"a": 2, "b": 3}]


@pytest.mark.parametrize("kind", [{"type": "bytes"}, {"type": "fixed", "name": "F", "size": 8}])
@pytest.mark.parametrize("optional", [False, True])
def test_a_decimal_is_not_read_with_another_scale(mrjob, kind, optional):
    def prices(precision, scale):
        price = kind | {"logicalType": "decimal", "precision": precision, "scale": scale}
        return record(price=["null", price] if optional else price)

    rows = [{"price": Decimal("19.99")}]
    mrjob.write("in/a.avro", container(prices(12, 2), rows))
    mrjob.write("in/b.avro", container(prices(9, 2), rows))
    mrjob(*COPY, "in", "same")
    assert read(mrjob.folder / "same") == rows * 2
    mrjob.write("in/c.avro", container(prices(12, 4), rows))
    assert "scale 4 cannot be read with scale 2" in mrjob(*COPY, "in", "out", status=1).stderr
    schema = f"-Davro.output.schema={json.dumps(prices(12, 2))}"
    mrjob("--reducers=0", "--format=csv", "identity", "in/c.avro", "table")
    mrjob(schema, "--input-format=csv", *COPY, "table", "rescaled")
    assert read(mrjob.folder / "rescaled") == rows


def test_a_time_is_not_read_in_another_unit(mrjob):
    for name, unit in [("a", "millis"), ("b", "micros")]:
        schema = record(at={"type": "long", "logicalType": f"timestamp-{unit}"})
        mrjob.write(f"in/{name}.avro", container(schema, [{"at": 5000}]))
    assert "in micros cannot be read in millis" in mrjob(*COPY, "in", "out", status=1).stderr
    mrjob(f"-Davro.input.schema={json.dumps(record(at='long'))}", *COPY, "in", "plain")
    assert read(mrjob.folder / "plain") == [{"at": 5000}] * 2


def test_pair_sides_may_share_a_named_type(mrjob):
    point = record("Point", x="int")
    pair = record("org.apache.avro.mapreduce.KeyValuePair", key=point, value=array("Point"))
    rows = [{"key": {"x": x}, "value": [{"x": -x}]} for x in (2, 1)]
    mrjob("--format=avro", "identity", mrjob.write("in.avro", container(pair, rows)), "out")
    assert read(mrjob.folder / "out") == rows[::-1]


def test_blocks_without_records_hide_nothing(mrjob):
    data = raw_file("long", (0, b""), (2, long(1) + long(2)), (0, b""), (1, long(3)))
    source = mrjob.write("in.avro", data)
    assert cat(mrjob, source) == [1, 2, 3]
    mrjob("--split-size=7", "--reducers=0", "identity", source, "out")
    assert mrjob.output() == b"1\n2\n3\n"


def test_large_records_and_schemas(mrjob):
    schema = record(text="string", **{f"f{i}": "int" for i in range(3000)})
    rows = [{"text": "x" * 3_000_000} | {f"f{i}": i for i in range(3000)}]
    source = mrjob.write("in.avro", container(schema, rows))
    mrjob("--format=avro", plugin("structured#rebuild"), source, "out")
    assert read(mrjob.folder / "out") == rows


def test_same_bytes_whatever_the_workers(mrjob):
    source = mrjob.write(
        "in", "".join(f"w{i % 40000} " + "\n" * (i % 9 == 0) for i in range(90000))
    )
    options = ("--format=avro", "--compress=deflate", "-Davro.meta.text.origin=test", "wordcount")
    mrjob("--workers=1", *options, source, "one")
    mrjob("--workers=3", "--split-size=100K", *options, source, "three")
    assert parts(mrjob.folder / "one") == parts(mrjob.folder / "three")
    assert metadata(mrjob.folder / "one")["origin"] == "test"


def test_a_file_stored_in_its_twin_misleads_no_split(mrjob):
    first = [b"a" * 100]
    options = ("-Davro.mapred.sync.interval=50", *COPY)
    mrjob(*options, mrjob.write("a.avro", container("bytes", first * 3)), "inner")
    (inner,) = parts(mrjob.folder / "inner").values()
    rows = [*first, inner, b"last"]
    mrjob(*options, mrjob.write("b.avro", container("bytes", rows)), "outer")
    (outer,) = parts(mrjob.folder / "outer").values()
    assert outer[-16:] not in inner
    mrjob("--split-size=90", *COPY, "outer", "out")
    assert read(mrjob.folder / "out") == rows


def test_chains_and_sequence_files_keep_the_schema(mrjob):
    mrjob("--reducers=0", "identity", "--then", "identity", "--format=sequence", ORDERS, "seq")
    mrjob(*COPY, "seq", "out")
    assert cat(mrjob, "out") == cat(mrjob, ORDERS)


def test_a_sequence_file_cannot_name_a_schema_file(mrjob):
    source = mrjob.write("in.avro", container(array("int"), [[1]]))
    mrjob("--reducers=0", "--format=sequence", "identity", source, "seq")
    schema = json.dumps(array("int"))
    name = mrjob.write("s" * (len(schema) - 1), schema).name
    data = mrjob.output("seq")
    assert schema.encode() in data
    changed = mrjob.write("in.seq", data.replace(schema.encode(), f"@{name}".encode()))
    assert "names a file" in mrjob("cat", changed, status=1).stderr


def test_avro_c_values_of_the_jobs_own(mrjob):
    job = plugin("avro_objects#halve")
    mrjob(f"-Dtest.schema={json.dumps(record('Half', half='double'))}", job, ORDERS, "out")
    assert json_lines(mrjob.output()) == [{"half": o["quantity"] / 2} for o in cat(mrjob, ORDERS)]
    other = f"-Dtest.schema={json.dumps(record('Half', whole='double'))}"
    assert "does not have the declared schema" in mrjob(other, job, ORDERS, "o", status=1).stderr


def test_sample(mrjob):
    schema = record(order="long", product="string", cents=["null", "int"])
    rows = [{"order": i, "product": "ba"[i % 2], "cents": i} for i in range(5)]
    mrjob("avrosales", mrjob.write("in.avro", container(schema, rows)), "out")
    assert read(mrjob.folder / "out") == [
        {"product": "a", "orders": 2, "cents": 4},
        {"product": "b", "orders": 3, "cents": 6},
    ]


LIST = record("Node", next=["null", "Node"])
GOOD = raw_file("long", (1, long(1)), (1, long(2)))
DOUBLING = functools.reduce(
    lambda inner, i: record(f"R{i + 1}", a=inner, b=f"R{i}"), range(60), record("R0")
)
DAMAGE = {
    "is empty": b"",
    "does not begin with Obj": b"id,name\n",
    "header is cut short": GOOD[:30],
    "past the end of the file": GOOD[:-1],
    "counts are cut short": GOOD + b"\x80",
    "not followed by the sync marker": GOOD[:-1] + b"?",
    "cannot be joined": GOOD + GOOD,
    "runs past the end of the file": GOOD + long(1) + long(1 << 60) + SYNC,
    "more than its count": raw_file("long", (1, long(1) + long(2))),
    "cannot hold its 1099511627776 records": raw_file("long", (1 << 40, b"\2")),
    "records that take no bytes": raw_file("null", (1 << 40, b"")),
    "enum's index": raw_file(enum("E", "A"), (1, long(1))),
    "union's index": raw_file(["null", "int"], (1, long(-1))),
    "exceeds 32 bits": raw_file("int", (1, long(1 << 31))),
    "exceeds 64 bits": raw_file("long", (1, b"\xff" * 10 + b"\1")),
    "neither 0 nor 1": raw_file("boolean", (1, b"\2")),
    "length is negative or runs past": raw_file("string", (1, long(1 << 50))),
    "declares more than the data holds": raw_file(array("int"), (1, long(1 << 50))),
    "parts that take no bytes": raw_file(array("null"), (1, long(1 << 50) + b"\0")),
    "limit of 1000000 parts": raw_file(DOUBLING, (1, b"")),
    "limit of 1000 levels": raw_file(LIST, (1, b"\2" * 300_000 + b"\0")),
    "none of null, deflate": raw_file("long", codec="lzma"),
    "deflate": raw_file("long", (1, b"\xff\xff"), codec="deflate"),
    "snappy": raw_file("long", (1, b"\1\0\2CRC!"), codec="snappy"),
    "not JSON": raw_file(b"[" * 100_000),
    "holds no schema": raw_file(b"@in.avro"),
    "not defined": raw_file(array("Missing")),
    "defined twice": raw_file([record("A"), array(record("A"))]),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_damage_is_named(mrjob, message):
    mrjob.write("in.avro", DAMAGE[message])
    result = mrjob("--input-format=avro", *COPY, "in.avro", "out", status=None)
    assert result.returncode in (1, 2)
    assert message in result.stderr and "in.avro" in result.stderr and "offset" in result.stderr


def test_nesting_up_to_the_limit_is_read(mrjob):
    source = mrjob.write("in.avro", raw_file(LIST, (1, b"\2" * 999 + b"\0")))
    mrjob(plugin("avro_objects#copy"), source, "out")
    assert mrjob.output() == b'{"next":' * 1000 + b"null" + b"}" * 1000 + b"\n"


def test_a_block_that_expands_past_the_record_limit(mrjob):
    source = mrjob.write("in.avro", container("bytes", [bytes(1 << 20)], codec="zstandard"))
    assert "offset" in mrjob("-Dmrjob.record.limit=64K", *COPY, source, "out", status=1).stderr


def test_text_that_is_not_utf8_passes_through(mrjob):
    mrjob(
        "--reducers=0",
        "identity",
        mrjob.write("in.avro", raw_file("string", (1, sized(b"\xff")))),
        "out",
    )
    assert mrjob.output() == b"\xff\n"
