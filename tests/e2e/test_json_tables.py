"""JSON as a table and as a document, against Python's json module and DuckDB."""

import gzip
import json
import random
import re
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pytest
from harness import TASK_COUNTERS, plugin


def exact(data):
    return [json.loads(line, parse_float=Decimal) for line in data.splitlines()]


def convert(mrjob, text, *options, name="in.jsonl", status=0):
    mrjob.write(name, text)
    return mrjob("convert", "--format=jsonl", *options, name, "-", status=status)


def refusal(mrjob, text, *options, name="in.jsonl"):
    result = convert(mrjob, text, *options, name=name, status=None)
    assert result.returncode and not result.stdout
    return result.stderr


def random_row(chance, number):
    row = {
        "id": number * 10**12 + 1,
        'a very long name, with "marks" in it': chance.choice(["19", "", "é\n}\n{", "x" * 50]),
        "price": Decimal(chance.randint(-(10**11), 10**11) // 10 ** chance.randrange(11)) / 100,
        "ok": chance.random() < 0.5,
        "day": f"2024-03-{chance.randint(1, 31):02}",
        "tags": [[chance.randrange(9)] * chance.randrange(3) for _ in range(chance.randrange(3))],
        "at": {"lat": chance.randrange(90), "name": chance.choice([None, "n"])},
    }
    return {name: None if chance.random() < 0.1 else value for name, value in row.items()}


def spelled(chance, row, **style):
    """With the members shuffled at times, and some of the nulls left out."""
    members = [pair for pair in row.items() if pair[1] is not None or chance.random() < 0.5]
    if chance.random() < 0.2:
        chance.shuffle(members)
    return json.dumps(dict(members), default=float, ensure_ascii=chance.random() < 0.5, **style)


LAYOUTS = {
    "lines.jsonl": ({}, "\n".join),
    "lines.json": ({"separators": (",", ":")}, "\r\n".join),
    "pretty.json": ({"indent": 2}, "\n".join),
    "flush.json": ({"indent": 0}, "\n".join),
    "joined.json": ({}, "".join),
    "array.json": ({}, lambda rows: f"[{','.join(rows)}]"),
    "pretty-array.json.gz": ({"indent": 1}, lambda rows: "\ufeff[\n" + ",\n".join(rows) + "\n]\n"),
    "arrays.json": ({}, lambda rows: "\n".join(f"[{row}]" for row in rows) + "\n[]"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_rows_at_any_split_size(mrjob, name):
    chance = random.Random(name)
    rows = [random_row(chance, number) for number in range(2500)]
    style, join = LAYOUTS[name]
    data = join([spelled(chance, row, **style) for row in rows]).encode()
    mrjob.write(name, gzip.compress(data) if name.endswith(".gz") else data)
    mrjob("convert", "--format=jsonl", "--split-size=30001", name, "out")
    assert exact(mrjob.output()) == rows
    records = mrjob("--input-format=json", "--format=jsonl", "--reducers=0", "identity", name, "-")
    assert [dict.fromkeys(rows[0]) | row for row in exact(records.stdout)] == rows


def test_splits_of_a_document_meet_at_every_byte(mrjob):
    mrjob.write("in.json", '{"a":1}\r\n{\n"a":[\n{}\n]\n}\n[{"a":3},\n{"a":4}]\n{"a":5} {"a":6}\n7')
    options = "--input-format=json", "--format=jsonl", "--reducers=0", "--split-size=1"
    mrjob(*options, "identity", "in.json", "out")
    assert exact(mrjob.output()) == [*({"a": a} for a in (1, [{}], 3, 4, 5, 6)), 7]


def test_a_value_larger_than_a_read_is_whole(mrjob):
    rows = [{"text": "é\\" * 400000, "n": 1}, {"text": "", "n": 2}]
    assert exact(convert(mrjob, json.dumps(rows), name="in.json").stdout) == rows


def test_an_array_is_not_held_as_one_record(mrjob):
    text = json.dumps([{"a": "x" * 100}] * 10000)
    assert (
        convert(mrjob, text, "-Dmrjob.record.limit=1K", name="in.json").stdout.count(b"\n") == 10000
    )


@pytest.mark.parametrize(
    ("values", "schema"),
    [
        ('"19" "007"', "string"),
        ("9007199254740993 -1", "bigint"),
        ("18446744073709551615 1", "decimal"),
        ("1234567890123456789012345 1", "decimal"),
        ("9007199254740993 0.5", "decimal"),
        ("0.12345678901234567890123 1", "decimal"),
        ("1e300 0.30000000000000004", "double"),
        ('"2024-03-01" null', "date"),
        ('"2024-03-01" "2024-02-30"', "string"),
        ('"2024-03-01T12:00:00.25"', "timestamp"),
        ('"2024-03-01T12:00:00Z"', "timestamp with local time zone"),
        ('"true" "1,5"', "string"),
        ("[] [[1],null]", "array<array<bigint>>"),
        (
            '{"a":{"b":{"c":{"d":{"e":true}}}}}',
            "struct<a:struct<b:struct<c:struct<d:struct<e:boolean",
        ),
        ("{} null", "map<string,"),
        (" ".join(f'{{"k{n}":{n}}}' for n in range(300)), "map<string,bigint>"),
    ],
    ids=lambda text: text[:30],
)
def test_an_inferred_type_changes_no_value(mrjob, values, schema):
    text = "".join(f'{{"v":{value}}}\n' for value in values.split())
    assert exact(convert(mrjob, text).stdout) == exact(text)
    assert f"v {schema}" in mrjob("inspect", "--input-format=table", "in.jsonl").stdout.decode()


def follow_advice(mrjob, message):
    schema = re.search(r"give --schema='(.*?)'", message)[1]
    return exact(mrjob("convert", "--format=jsonl", f"--schema={schema}", "in.jsonl", "-").stdout)


@pytest.mark.parametrize(
    ("late", "cause", "kept"),
    [
        ('{"n":0.5}', 'column "n"', {"n": Decimal("0.5")}),
        ('{"n":"19"}', 'column "n"', {"n": "19"}),
        ('{"n":9223372036854775808}', 'column "n"', {"n": 2**63}),
        ('{"new":[1]}', 'member "new"', {"new": [1]}),
        ('{"at":{"y":1}}', 'member "y"', {"at": {"x": None, "y": 1}}),
        ('{"none":true}', "only nulls", {"none": True}),
    ],
)
def test_a_late_value_that_does_not_fit_names_the_schema_to_give(mrjob, late, cause, kept):
    usual = '{"n":1,"at":{"x":1},"none":null,"pad":"' + "x" * 500 + '"}\n'
    message = refusal(mrjob, usual * 1000 + late + "\n" + usual * 8000)
    assert "in.jsonl" in message and "line 1001" in message and cause in message
    assert follow_advice(mrjob, message)[1000].items() >= kept.items()


def test_a_member_of_mixed_types_is_refused_or_read_as_text(mrjob):
    message = refusal(mrjob, '{"v":19}\n{"v":"a"}\n{"v":{"b":[1.50]}}\n')
    assert 'member "v"' in message
    assert follow_advice(mrjob, message) == [{"v": "19"}, {"v": "a"}, {"v": '{"b":[1.50]}'}]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("in.jsonl", '{"a":1}\n{"a":1,"a":2}\n', 'line 2: the member "a" comes twice'),
        ("in.jsonl", '{"a":{"b":1,"b":2}}\n', 'the member "b" comes twice'),
        ("in.jsonl", '[{"a":1}]\n', "--input-format=json"),
        ("in.jsonl", '{\n"a":1}\n', "--input-format=json"),
        ("in.json", "[1,2]", "must be a JSON object"),
        ("in.json", '[{"a":1},\n{"a":2}', "cut short"),
        ("in.json", '[{"a":1},\n{"a":2},]', "line 2"),
        ("in.json", '[{"a":1}\n{"a":2}]', "expected a comma"),
        ("in.json", '{"a":1},\n{"a":2}', "line 1"),
        ("in.json", "2024-03-01", "more text follows"),
    ],
)
def test_what_is_no_table_is_refused(mrjob, name, text, message):
    assert message in refusal(mrjob, text, name=name)


ALL_TYPES = (
    "--schema=t tinyint, f float, d double, m decimal(38,10), n decimal(10,2), b binary, day date, "
    "at timestamp, z timestamp with local time zone, keys map<int,array<date>>"
)
ROW = (
    '{"t":-128,"f":0.1,"d":"NaN","m":1234567890123456789012345678.0123456789,"n":-0.05,'
    '"b":"\\u0000\\u00ff","day":"0001-01-01","at":"2024-03-01T12:00:00.25",'
    '"z":"2024-03-01T12:00:00Z","keys":{"7":["2024-03-01",null]}}\n'
)


def test_every_type_is_written_as_it_is_read(mrjob):
    assert convert(mrjob, ROW, ALL_TYPES).stdout.decode() == ROW


def test_duckdb_reads_what_is_written_and_writes_what_is_read(mrjob):
    types = {"id": "BIGINT", "amount": "DECIMAL(18,3)", "day": "DATE", "seen": "TIMESTAMP"}
    types |= {"tags": "VARCHAR[]"}
    rows = [
        (2**53 + 1, Decimal("19.900"), date(2024, 3, 1), datetime(2024, 3, 1, 12, 0, 1), ["é\t"]),
        (None, Decimal("-0.001"), None, None, []),
    ]
    database = duckdb.connect()
    database.execute(f"CREATE TABLE t ({', '.join(f'{n} {t}' for n, t in types.items())})")
    database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?)", rows)
    database.execute(f"COPY t TO '{mrjob.folder}/in.json' (FORMAT json, ARRAY true)")
    mrjob("convert", "--format=jsonl", "in.json", "out")
    query = f"FROM read_json('{mrjob.folder}/out/part*', columns={types})"
    assert database.execute(query).fetchall() == rows


@pytest.mark.parametrize(
    ("value", "schema"),
    [
        ("1.005", "decimal(10,2)"),
        ("123456789", "decimal(10,2)"),
        ('"1,5"', "decimal(10,2)"),
        ("128", "tinyint"),
        ("1.5", "bigint"),
        ("9007199254740993", "double"),
        ("19783", "date"),
        ('"2024-03-01T12:00:00+02:00"', "timestamp"),
        ('"\\u0100"', "binary"),
        ("[1]", "struct<a:int>"),
    ],
)
def test_a_declared_type_never_changes_a_value(mrjob, value, schema):
    message = refusal(mrjob, f'{{}}\n{{"v":{value}}}\n', f"--schema=v {schema}")
    assert 'line 2, column "v"' in message


def test_a_member_is_left_out_only_when_asked(mrjob):
    text = '{"x":[1],"A":"19","y":1}\n' * 2
    assert "drop.columns" in refusal(mrjob, text, "--schema=a int")
    result = convert(mrjob, text, "--schema=a int", "-Dmrjob.input.drop.columns=true")
    assert result.stdout == b'{"a":19}\n' * 2


@pytest.mark.parametrize("name", ["in.jsonl", "in.json"])
@pytest.mark.parametrize("split", [7, 1000])
def test_bad_rows_are_skipped_whole(mrjob, name, split):
    bad = ['{"a":9,"b":"cut', '{"a":9,"b":', '{"b":"x","a":"y"}', '{"a":9,"c":1}', '{"a":9,"a":8}']
    mrjob.write(name, "".join(f'{line}\n{{"a":{n}}}\n' for n, line in enumerate(bad)))
    options = "--schema=a int, b string", "--skip-bad-records=5", f"--split-size={split}"
    counters = mrjob("convert", "--json", "--format=jsonl", *options, name, "out").stdout
    assert exact(mrjob.output()) == [{"a": n, "b": None} for n in range(5)]
    assert json.loads(counters)["counters"][TASK_COUNTERS]["MAP_SKIPPED_RECORDS"] == 5


def test_the_most_columns_are_converted(mrjob):
    row = {f"c{n}": n for n in range(100000)}
    rows = [row, dict(reversed(row.items()))]
    assert exact(convert(mrjob, "\n".join(map(json.dumps, rows))).stdout) == rows
    assert "100" in refusal(mrjob, json.dumps(row | {"more": 1}))


def test_text_that_is_not_utf8_is_refused(mrjob):
    text = b"product,note\r\ncaf\xe9,\\udce9\r\n"
    assert "--encoding" in refusal(mrjob, text, name="in.csv")
    result = convert(mrjob, text, "--encoding=windows-1252", name="in.csv")
    assert exact(result.stdout) == [{"product": "café", "note": "\\udce9"}]


def test_a_job_needs_guard_and_copies_members_to_the_last_digit(mrjob):
    numbers = "18446744073709551615,0.12345678901234567890123,12345678901234.567,1e999,1e-999,0.1"
    members = ",".join(f'"m{n}":{text}' for n, text in enumerate(numbers.split(",")))
    mrjob.write("in", f"{{{members}}}\n{{oops}}\n")
    mrjob(plugin("json_copy"), "--skip-bad-records=1", "in", "out")
    assert mrjob.lines() == [f'{{{members},"first":1.8446744073709552E19}}']
    assert "byte 2: expected a name" in (mrjob.folder / "out/_skipped/map-00000").read_text()
