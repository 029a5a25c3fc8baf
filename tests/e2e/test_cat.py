"""mrjob cat and mrjob inspect."""

import bz2
import gzip
import json
import subprocess

import pytest
from harness import FIXTURES, PROGRAM, assert_same_lines, fixture_table, json_lines, parts
from sequence_model import header, record, text

FILES = FIXTURES / "sequencefile"
INDEX = {row["file"]: row for row in fixture_table("sequencefile/index.tsv")}
DECLARED = [
    "--type=com.example.SalesRecord {Text product; DoubleWritable amount}",
    "--type=ArrayWritable:Text as com.example.TextArrayWritable",
]
CODECS = {"Default": "deflate", "Gzip": "gzip", "BZip2": "bzip2", "Snappy": "snappy", "Lz4": "lz4"}


@pytest.mark.parametrize("name", INDEX)
def test_hadoops_files(mrjob, name):
    row = INDEX[name]
    assert mrjob("cat", *DECLARED, FILES / name).stdout == (FILES / row["expected"]).read_bytes()
    facts = json.loads(mrjob("inspect", "--json", FILES / name).stdout)
    assert facts["format"] == "sequence"
    assert (facts["key class"], facts["value class"]) == (row["key_class"], row["value_class"])
    assert facts["compression"] == row["compression"].lower()
    assert facts.get("codec") == CODECS.get(row["codec"].removesuffix("Codec"))
    assert facts["records"] == int(row["records"])


def test_json_lines(mrjob):
    records = json_lines(mrjob("cat", "--json", *DECLARED, FILES / "int-textarray.seq").stdout)
    assert records[3] == {"key": 3, "value": ["", "a", "café"]}
    numbers = json_lines(mrjob("cat", FILES / "int-long.seq", "--json").stdout)
    shown = "".join(f"{each['key']}\t{each['value']}\n" for each in numbers)
    assert shown == (FILES / "int-long.expected").read_text()
    mrjob.write("in", 'say "hi"\n')
    assert json_lines(mrjob("cat", "--json", "in").stdout) == [{"key": 0, "value": 'say "hi"'}]


def test_avro_is_json_with_its_schema(mrjob):
    source = FIXTURES / "avro" / "orders-deflate.avro"
    shown = json_lines(mrjob("cat", source).stdout)
    expected = json_lines((FIXTURES / "avro" / "orders.plain.jsonl").read_bytes())
    assert [list(each) for each in shown] == [list(each) for each in expected]
    facts = json.loads(mrjob("inspect", "--json", source).stdout)
    assert (facts["format"], facts["records"]) == ("avro", 60)
    assert [field["name"] for field in json.loads(facts["schema"])["fields"]] == list(expected[0])


def test_text_comes_out_as_its_own_bytes(mrjob):
    data = b"\xef\xbb\xbfone\r\n\xff\ttwo\n\n" * 30000 + b"no newline"
    mrjob.write("out/part-0", data)
    mrjob.write("out/part-1.gz", gzip.compress(data))
    mrjob.write("out/part-2.bz2", bz2.compress(data))
    mrjob.write("out/part-3", gzip.compress(data))
    mrjob.write("out/part-4", b"")
    mrjob.write("out/_SUCCESS", b"")
    mrjob.write("out/.part-0.crc", b"crc")
    assert mrjob("cat", "out").stdout == data * 4
    assert mrjob("cat", "out/part-[01]*", "out/part-0").stdout == data * 3


def test_an_encoding_or_a_format_can_be_named(mrjob):
    mrjob.write("in", "größe\n".encode("latin-1"))
    assert mrjob("cat", "--encoding=latin1", "in").stdout.decode() == "größe\n"
    assert mrjob("cat", "--input-format=text", "in").stdout.decode() == "0\tgr\ufffd\ufffde\n"


@pytest.mark.parametrize("source", [FILES / "words-block-gzip.seq", FILES / "words.expected"])
@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_piped_input(mrjob, source, name):
    shown = mrjob("cat", name, stdin=source.read_bytes()).stdout
    assert shown == (FILES / "words.expected").read_bytes()
    assert not list((mrjob.folder / ".scratch").iterdir())


def large_file(mrjob, cut=0):
    """Large enough to be printed in pieces. Gives its path and its lines."""
    lines = [f"{number}\t{'x' * (number % 500)}".encode() for number in range(60000)]
    mrjob.write("large.txt", b"".join(line + b"\n" for line in lines))
    options = ("--input-format=keyvalue", "--format=sequence", "--reducers=0", "--split-size=1G")
    mrjob("identity", *options, "large.txt", "large")
    (whole,) = parts(mrjob.folder / "large").values()
    return mrjob.write("large.seq", whole[: len(whole) - cut]), lines


def test_large_files_are_printed_whole_and_in_order(mrjob):
    path, lines = large_file(mrjob)
    small = mrjob.write("small", "between\n")
    printed = mrjob("cat", small, path, small, path).stdout.splitlines()
    assert_same_lines(printed, [b"between", *lines] * 2)
    values = [each["value"] for each in json_lines(mrjob("cat", "--json", "large.txt").stdout)]
    assert_same_lines(values, [line.decode() for line in lines])


def test_a_large_file_is_printed_up_to_its_damage(mrjob):
    path, lines = large_file(mrjob, cut=3)
    result = mrjob("cat", path, status=1)
    assert_same_lines(result.stdout.splitlines(), lines[:-1])
    assert "large.seq" in result.stderr and "cut short" in result.stderr


@pytest.mark.parametrize("in_pieces", [False, True])
def test_a_closed_pipe_is_quiet(mrjob, in_pieces):
    command = [PROGRAM, "cat", large_file(mrjob)[0] if in_pieces else FILES / "large-none.seq"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(1)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_full_disk_is_reported():
    with open("/dev/full", "wb") as full:
        command = [PROGRAM, "cat", FILES / "words-none.seq"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    assert result.returncode == 1 and b"No space left" in result.stderr


def test_records_before_the_damage_are_printed(mrjob):
    mrjob.write("cut.seq", (FILES / "words-none.seq").read_bytes()[:-3])
    result = mrjob("cat", "cut.seq", status=1)
    assert result.stdout.splitlines() == (FILES / "words.expected").read_bytes().splitlines()[:-1]
    assert "cut.seq" in result.stderr and "cut short" in result.stderr
    assert "cut short" in mrjob("inspect", "cut.seq", status=1).stderr


@pytest.mark.parametrize("tool", ["cat", "inspect"])
def test_refusals(mrjob, tool):
    result = mrjob(tool, FILES / "words-none.seq", "missing", status=2)
    assert not result.stdout and "missing does not exist" in result.stderr
    assert "needs a file" in mrjob(tool, status=2).stderr
    assert "did you mean --json" in mrjob(tool, "--jsno", "x", status=2).stderr
    assert f"mrjob {tool} [--json]" in mrjob(tool, "--help").stdout.decode()


def test_inspect_sums_the_files_that_are_alike(mrjob):
    words = (FILES / "words-metadata.seq").read_bytes()
    mrjob.write("out/a", words)
    mrjob.write("out/b", words)
    assert mrjob("inspect", "out").stdout.decode().splitlines() == [
        "path:         out",
        "format:       sequence",
        "key type:     Text",
        "value type:   Text",
        "version:      6",
        "key class:    org.apache.hadoop.io.Text",
        "value class:  org.apache.hadoop.io.Text",
        "compression:  block",
        "codec:        deflate",
        "metadata.Zeta: 1",
        "metadata.empty: ",
        "metadata.größe: 東京",
        "metadata.source: unit test",
        "files:        2",
        f"bytes:        {2 * len(words)}",
        "records:      400",
        "",
    ]
    mrjob.write("out/c.gz", gzip.compress(b"one\ntwo\n"))
    reports = json_lines(mrjob("inspect", "--json", "out").stdout)
    assert [(r["path"], r["format"], r["codec"], r["files"], r["records"]) for r in reports] == [
        ("out/a", "sequence", "deflate", 2, 400),
        ("out/c.gz", "text", "gzip", 1, 2),
    ]


def test_inspect_shows_control_characters_in_metadata(mrjob):
    mrjob.write(
        "in", header(metadata=[("note", "\x1b[2J\x9b\nrecords: 9")]) + record(text(""), text(""))
    )
    shown = mrjob("inspect", "in").stdout
    assert b"\\x1b[2J\\xc2\\x9b" in shown and b"\x1b" not in shown and b"\nrecords: 9" not in shown
