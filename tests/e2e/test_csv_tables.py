"""Delimited text with types, against DuckDB, Polars and Python's csv module."""

import csv
import io
import json
import random
import re
from datetime import date, timedelta
from decimal import Decimal

import duckdb
import polars
import pyarrow as pa
import pytest
from harness import parts
from random_tables import SCALARS, assert_same_rows, comparable, hive_columns, random_table

PLAIN = tuple(kind for kind in SCALARS if kind != pa.binary())
SPARK_NAME = "part-00000-0b1c2d3e-0b1c-4d3e-8b1c-0b1c2d3e4f50-c000.csv"


def option(name, value):
    return f"-Dmrjob.input.csv.{name}={value}"


def printed(mrjob, source, *options):
    return mrjob("convert", "--format=jsonl", *options, source, "-").stdout.decode()


def rows(mrjob, text, *options, name="in.csv"):
    lines = printed(mrjob, mrjob.write(name, text), *options).split("\n")[:-1]
    return [json.loads(line, parse_float=Decimal) for line in lines]


def column(mrjob, text, *options):
    return [row["b"] for row in rows(mrjob, text, *options)]


def refusal(mrjob, text, *options, name="in.csv"):
    result = mrjob("convert", "--format=jsonl", *options, mrjob.write(name, text), "-", status=None)
    assert result.returncode in (1, 2)
    return result.stderr


def test_runs_of_plain_cells_end_at_any_other(mrjob):
    numbers = [f"{10**size - less}" for size in range(19) for less in (0, 1)]
    odd = {"-5": -5, "": None, '"12"': 12, " 7": 7, "007": 7, "+3": 3}
    cells = [cell for other in odd for cell in (*numbers[:31], other, *numbers)]
    texts = {"word": "word", '"a,b"': "a,b", "": None, " x": " x"}
    names = [list(texts)[(i % 41 == 0) * (i % 4)] for i in range(len(cells))]
    text = "a,b\n" + "".join(f"{a},{b}\n" for a, b in zip(names, cells, strict=True))
    assert rows(mrjob, text, "--schema=a string, b bigint") == [
        {"a": texts[a], "b": odd[b] if b in odd else int(b)}
        for a, b in zip(names, cells, strict=True)
    ]
    for bad in ("32768", "1:", "1/"):
        text = "b\n" + "32767\n" * 5 + f"{bad}\n" + "0\n" * 5
        assert bad in refusal(mrjob, text, "--schema=b smallint")
    assert column(mrjob, "b\n1\n2\n03\n4\n") == ["1", "2", "03", "4"]


@pytest.mark.parametrize("seed", range(2))
def test_duckdb_and_polars_exchange_every_scalar_type(mrjob, seed):
    table = random_table(seed, 2500, scalars=PLAIN, nested=0)
    schema = f"--schema={hive_columns(table.schema)}"
    database = duckdb.connect(config={"threads": 1})
    database.sql("SET TimeZone = 'UTC'")
    database.from_arrow(table).write_csv(str(mrjob.folder / "duck.csv"))
    polars.from_arrow(table).write_csv(mrjob.folder / "polars.csv")
    for name in ("duck.csv", "polars.csv"):
        assert_same_rows(printed(mrjob, name, schema, "--split-size=70001"), table)

    mrjob("convert", "--format=csv", schema, "duck.csv", "ours")
    (path,) = (mrjob.folder / "ours").glob("part*")
    types = [str(kind) for kind in database.from_arrow(table).types]
    theirs = database.read_csv(str(path), dtype=types, allow_quoted_nulls=False).to_arrow_table()
    assert list(map(comparable, theirs.columns)) == list(map(comparable, table.columns))


@pytest.mark.parametrize("seed", range(3))
def test_numbers_and_dates_of_every_length(mrjob, seed):
    chance = random.Random(seed)

    def number(most_places):
        digits = chance.randrange(10 ** chance.randint(1, 17)) * chance.choice((1, -1))
        return Decimal(digits).scaleb(-chance.randint(0, most_places))

    wanted = [
        (
            number(0),
            number(seed * 3 + 2),
            number(9),
            date.min + timedelta(chance.randrange(3652059)),
        )
        for _ in range(5000)
    ]
    end = ("|\n", "\r\n", "\r")[seed]
    text = "".join(f"{a:f}|{b:f}|{float(c)!r}|{d}{end}" for a, b, c, d in wanted)
    found = rows(mrjob, text, f"--schema=a bigint, b decimal(30,{seed * 3 + 2}), c double, d date")
    assert [(r["a"], r["b"], float(r["c"]), r["d"]) for r in found] == [
        (a, b, float(c), str(d)) for a, b, c, d in wanted
    ]


def test_whole_amounts_in_a_column_of_decimals(mrjob):
    amounts = [10**digits - 1 for digits in range(8)] * 20
    text = "".join(f"{amount},x\n" for amount in amounts)
    schema = "--schema=a decimal(9,2), b string"
    assert [row["a"] for row in rows(mrjob, text, schema)] == amounts
    assert 'line 162: column "a"' in refusal(mrjob, f"a,b\n{text}10000000,x\n1,x\n", schema)


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        ("tinyint", "128"),
        ("int", "1.5"),
        ("bigint", "1-2"),
        ("decimal(4,2)", "100.00"),
        ("decimal(9,2)", "1.2.3"),
        ("decimal(9,1)", "0.25"),
        ("decimal(9,2)", "1/25"),
        ("date", "2023-02-29"),
        ("date", "2024-13-01"),
        ("timestamp", "2024-03-01T12:00:00Z"),
        ("binary", "6g"),
        ("array<int>", "[1"),
    ],
)
def test_a_cell_that_does_not_fit_names_its_place(mrjob, kind, cell):
    message = refusal(mrjob, f"a,b\n1,\n2,{cell}\n", f"--schema=a int, b {kind}")
    assert re.search(r'in.csv.*line 3: column "b"', message), message


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('a,b\n1,\n2,""\n3,x\n,\n', [None, "", "x", None]),
        ('a,b\n1,5\n2,""\n', ["5", ""]),
        ('"a","b"\n"x","5"\n"y",""\n', [5, None]),
        ("b\n1\n\n2\n", [1, None, 2]),
        ("a,b\n1,007\n2,8\n", ["007", "8"]),
        ("a,b\n1,+4420\n2,1e5x\n", ["+4420", "1e5x"]),
        ("a;b\n1;2,5\n2;1.234,50\n", [Decimal("2.5"), Decimal("1234.5")]),
        ("a;b\n1;2,5\n2;1.200\n", ["2,5", "1.200"]),
        ("a;b\n1;1.200\n", ["1.200"]),
        ("a;b\n1;2.5\n2;1.200\n", [Decimal("2.5"), Decimal("1.2")]),
        ('a,b\n1,"1,234.50"\n2,3\n', [Decimal("1234.5"), 3]),
        ('a,b\n1,"1,2"\n2,"3,4"\n', ["1,2", "3,4"]),
        ("a;b\n1;10.100.200.250\n", ["10.100.200.250"]),
    ],
)
def test_inference_keeps_every_value(mrjob, text, values):
    assert column(mrjob, text) == values


@pytest.mark.parametrize("late", ["007", "+44", "1.5", "x"])
def test_a_value_outside_the_samples_fails_with_the_type_to_give(mrjob, late):
    filler = "some text of no interest,1\n"
    message = refusal(mrjob, "a,b\n" + filler * 5500 + f"x,{late}\n" + filler * 60000)
    assert re.search(r'line 5502: column "b".*--schema=.* b (string|decimal)', message), message


def test_the_end_of_a_large_file_is_sampled(mrjob):
    assert column(mrjob, "a,b\n" + ("x" * 200 + ",1\n") * 8000 + "y,z\n")[-2:] == ["1", "z"]


@pytest.mark.parametrize(
    "reader", [["--input-format=csv"], ["--schema=product string, amount double"]]
)
@pytest.mark.parametrize("apart", ["rows", "splits", "files"])
def test_decimal_marks_never_mix_in_a_column(mrjob, reader, apart):
    header = "product\tamount\n"
    mrjob.write("in/a.tsv", header + "k\t1.200\n" * 300 + ("" if apart == "files" else "k\t2,50\n"))
    mrjob.write("in/b.tsv", header + ("k\t2,50\n" if apart == "files" else ""))
    job = (
        "--input-format=tsv",
        *reader,
        "--workers=2",
        f"--split-size={99999 if apart == 'rows' else 500}",
    )
    assert "decimal.mark" in mrjob(*job, "totals", "in", "no", status=1).stderr
    assert not (mrjob.folder / "no").exists()
    assert (
        "360002.5" in mrjob(*job, "-Dmrjob.decimal.mark=comma", "totals", "in", "-").stdout.decode()
    )


def test_the_schema_tells_a_header_from_data(mrjob):
    schema = "--schema=a int, b string"
    for text in ("1,x\n", "B,A\nx,1\n", "Stock\n\na,b\n1,x\n", "1|x|\n"):
        assert rows(mrjob, text, schema) == [{"a": 1, "b": "x"}]
    assert "csv.header" in refusal(mrjob, "id,name\n1,x\n", schema)
    assert rows(mrjob, "id,name\n1,x\n", schema, option("header", "true")) == [{"a": 1, "b": "x"}]


@pytest.mark.parametrize("size", [97, 10**6])
def test_bad_rows_are_skipped_in_one_pass(mrjob, size):
    bad = ["1,2,3", "x,short", '2,"a"b', "3", "4,caf\udce9"]
    lines = [bad[i // 10 % 5] if i % 10 == 9 else f'{i},"two\nlines"' for i in range(100)]
    mrjob.write("in.csv", "\n".join(["a,b", *lines, ""]).encode(errors="surrogateescape"))
    options = "--schema=a int, b string", "--skip-bad-records=10", f"--split-size={size}"
    mrjob("convert", "--format=jsonl", *options, "in.csv", "out")
    found = [json.loads(line)["a"] for line in mrjob.output().splitlines()]
    assert found == [i for i in range(100) if i % 10 != 9]


def test_backslash_escapes(mrjob):
    text = 'a,b\n1,"say \\"hi\\", ok"\n2,"c:\\\\,"\n3,d:\\\n'
    assert column(mrjob, text, option("escape", "\\")) == ['say "hi", ok', "c:\\,", "d:\\"]
    assert "csv.escape" in refusal(mrjob, text)
    text = 'a,b\n2,"c:\\\\,"\n'
    assert column(mrjob, text) == ["c:\\\\,"]
    assert "csv.escape" in refusal(mrjob, text, name=SPARK_NAME)
    assert rows(mrjob, text, option("escape", "none"), name=SPARK_NAME)[0]["b"] == "c:\\\\,"


def test_another_spelling_of_null(mrjob):
    assert column(mrjob, 'a,b\n1,NA\n2,\n3,"NA"\n', option("null", "NA")) == [None, "", "NA"]
    assert column(mrjob, "a,b\n1,-999\n2,5\n", option("null", "-999")) == [None, 5]


NESTED = "a binary, b map<string,array<int>>, c struct<t:timestamp,s:string>, d array<string>"
NESTED_CSV = '''a,b,c,d
00 ff,"{""k"":[1,null],""e"":[]}","{""t"":""2024-03-01T12:00:00"",""s"":""\\n""}","["""",""\\\\N""]"
"",{},"{""t"":null,""s"":""""}",[]
,,,
'''


def test_nested_and_binary_values_pass_through_csv_and_hive_text(mrjob):
    schema = f"--schema={NESTED}"
    mrjob.write("in.csv", NESTED_CSV)
    escapes = "-Dmrjob.output.csv.escape=\\"
    assert (
        "csv.escape"
        in mrjob("convert", "--format=hive-text", schema, "in.csv", "no", status=1).stderr
    )
    mrjob("convert", "--format=hive-text", schema, escapes, "in.csv", "hive")
    assert mrjob.output("hive").split(b"\n") == [
        b"AP8=\1k\0031\4\\N\2e\3\0012024-03-01 12:00:00\2\\n\1\2\\\\N",
        b"\1\1\\N\2\1",
        b"\\N\1\\N\1\\N\1\\N",
        b"",
    ]
    back = "--input-format=hive-text", option("escape", "\\"), "-Dmrjob.output.csv.crlf=false"
    mrjob("convert", "--format=csv", schema, *back, "hive", "back")
    assert mrjob.output("back").decode() == NESTED_CSV


@pytest.mark.parametrize("value", ["[null]", '[""]', '["\\\\N","x"]'])
def test_hive_text_refuses_what_would_read_back_changed(mrjob, value):
    mrjob.write("in.jsonl", f'{{"a":{value}}}\n')
    arguments = "--format=hive-text", "--schema=a array<string>", "in.jsonl", "out"
    assert "would read back" in mrjob("convert", *arguments, status=1).stderr


def test_hive_text_is_detected(mrjob):
    mrjob.write("000000_0", '"a"\1\\N\1\n')
    found = mrjob("cat", "--json", "--input-format=csv", "000000_0").stdout
    assert json.loads(found) == {"column1": '"a"', "column2": None, "column3": ""}


def test_a_hundred_thousand_columns(mrjob):
    names = [f"c{i}" for i in range(100000)]
    cells = [str(i) for i in range(100000)]
    mrjob.write("in.csv", f"{','.join(names)}\n{','.join(cells)}\n")
    mrjob("convert", "--format=csv", "in.csv", "out")
    (written,) = parts(mrjob.folder / "out").values()
    assert list(csv.reader(io.StringIO(written.decode()))) == [names, cells]
