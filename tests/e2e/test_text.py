"""Text as people save it, and the formats made from it."""

import codecs
import gzip
import random
from pathlib import Path

import pytest
from harness import FIXTURES, TASK_COUNTERS, parts

TEXT = "naïve café\n東京 tower 🗼\n\nlast"
COUNTS = "café\t1\nlast\t1\nnaïve\t1\ntower\t1\n東京\t1\n🗼\t1\n".encode()
WIDE = ("x" * 99).encode("utf-16")
KEEP = ("identity", "--reducers=0")


def refused(mrjob, *args):
    result = mrjob(*args, "out", status=None)
    assert result.returncode in (1, 2), result.stderr
    assert not (mrjob.folder / "out").exists()
    return result.stderr


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode(),
        codecs.BOM_UTF16_LE + TEXT.replace("\n", "\r\n").encode("utf-16-le"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        TEXT.encode("utf-32"),
    ],
    ids=["lf", "bom-crlf", "cr", "utf-16-le", "utf-16-be", "utf-32"],
)
def test_every_way_of_saving_gives_the_same_counts(mrjob, data):
    mrjob("wordcount", "--split-size=7", mrjob.write("a.txt", data), "split")
    mrjob("wordcount", mrjob.write("a.txt.gz", gzip.compress(data)), "packed")
    mrjob("wordcount", "-", "piped", stdin=data)
    assert [mrjob.output(name) for name in ("split", "packed", "piped")] == [COUNTS] * 3


def test_invalid_utf8_passes_unchanged(mrjob):
    mrjob(*KEEP, FIXTURES / "text" / "invalid-utf8.txt", "out")
    assert (
        mrjob.output() == b"0\tcaf\xe9\n5\t\xff\xfe\n8\tnul\0byte\n17\tcut \xe6\x9d\n24\t\xc3\xa9\n"
    )


def test_a_named_encoding_yields_to_a_mark(mrjob):
    mrjob.write("in/a", "café €\n".encode("cp1252"))
    mrjob.write("in/b", "café €\n".encode("utf-8-sig"))
    mrjob.write("in/c", "café €\n".encode("utf-16"))
    mrjob("wordcount", "--encoding=windows-1252", "in", "out")
    assert mrjob.output() == "café\t3\n€\t3\n".encode()


@pytest.mark.parametrize(
    ("encoding", "letters"),
    [
        ("UTF-16LE", "é\u0100\u0141\u4100東\ud7ff\ue000\uffff🗼\U0010ffff"),
        ("UTF-16BE", "é\u0100\u0141\u4100東\ud7ff\ue000\uffff🗼\U0010ffff"),
        ("latin1", "\x80éÿ"),
        ("cp1252", "€é™"),
        ("cp500", "é¢"),  # EBCDIC
        ("cp1255", "שלום"),  # iconv holds each letter back
        ("euc-jp", "東京"),
        ("iso-2022-jp", "東京"),
        ("utf-7", "é東+"),
    ],
)
def test_runs_of_every_length_are_converted(mrjob, encoding, letters):
    noise = random.Random(encoding)
    text = "".join(
        "plain\n" * noise.randrange(4)
        + "x" * noise.randrange(20)
        + "".join(noise.choices(letters, k=noise.randrange(12)))
        for _ in range(12_000)
    )
    source = mrjob.write("in", text.encode(encoding))
    assert mrjob("cat", f"--encoding={encoding}", source).stdout == text.encode()


def test_a_large_converted_file_is_shared_with_true_offsets(mrjob):
    text = "".join(f"{i} 東京🗼\n" for i in range(90_000))
    mrjob(*KEEP, mrjob.write("plain", text), "expected")
    mrjob(*KEEP, "--workers=3", mrjob.write("wide", text.encode("utf-16")), "out")
    assert len(parts(mrjob.folder / "out")) == 3
    assert mrjob.output() == mrjob.output("expected")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"ok\n", ["--encoding=klingon"], "unknown encoding 'klingon'"),
        (b"ok\n\xe9\n", ["--encoding=ASCII"], "offset 3: these bytes are not valid ASCII"),
        ("ok\n".encode("utf-16")[:-1], [], "offset 6: the file ends inside a character"),
        (b"x" * 99 + b"\x81" * 99, ["--encoding=cp1252"], "offset 99: these bytes are not valid"),
        (WIDE + b"\x3d\xd8" + WIDE, [], "offset 200: these bytes are not valid UTF-16"),
        (WIDE + b"\x00\xdc" * 2 + WIDE, [], "offset 200: these bytes are not valid UTF-16"),
        (WIDE + b"\x3d\xd8", [], "offset 200: the file ends inside a character"),
        (b"ab\n" + b"x" * 500_000, ["-Dmrjob.record.limit=1K"], "line at offset 3"),
        (b"x" * 2000, ["--input-format=wholefile", "-Dmrjob.record.limit=1K"], "over the limit"),
        (b"x", ["--input-format=fixed"], "fixedlengthinputformat.record.length=BYTES"),
        (b"x", ["--input-format=xml"], "stream.recordreader.begin"),
    ],
    ids=[
        "unknown",
        "invalid",
        "cut",
        "unassigned",
        "lone-high",
        "lone-low",
        "cut-pair",
        "long-line",
        "large-file",
        "no-length",
        "no-marks",
    ],
)
def test_bad_input_is_named(mrjob, data, options, message):
    assert message in refused(mrjob, *KEEP, *options, mrjob.write("in.txt", data))


def test_separators_in_and_out(mrjob):
    mrjob(
        *KEEP,
        "--input-format=org.apache.hadoop.mapred.KeyValueTextInputFormat",
        "-Dmapreduce.input.keyvaluelinerecordreader.key.value.separator=§",
        "-Dmapreduce.output.textoutputformat.separator= => ",
        "-Dtextinputformat.record.delimiter=;",
        mrjob.write("in", "©a§1§2;no separator;§\n"),
        "out",
    )
    assert mrjob.output().decode() == "©a => 1§2\nno separator => \n => \n\n"


def test_texts_of_every_length_are_written_whole(mrjob):
    letters = random.Random(1).randbytes(100).hex()
    lines = "".join(f"{letters[:a]}\t{letters[a:b]}\n" for a in range(40) for b in range(a, 80))
    mrjob(*KEEP, "--input-format=keyvalue", mrjob.write("in", lines), "out")
    assert mrjob.output().decode() == lines


def test_nline_gives_each_map_its_lines(mrjob):
    options = ["--input-format=nline", "-Dmapreduce.input.lineinputformat.linespermap=2"]
    mrjob(*KEEP, *options, mrjob.write("in", "\na\nb\nc\nd"), "out")
    expected = [b"0\t\n1\ta\n", b"3\tb\n5\tc\n", b"7\td\n"]
    assert list(parts(mrjob.folder / "out").values()) == expected


def bytes_read():
    """By this process and by those that it has waited for."""
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("in.gz", lambda text: gzip.compress(text.encode())),
        ("marked.gz", lambda text: gzip.compress(text.encode("utf-8-sig"))),
        ("wide", lambda text: text.encode("utf-16")),
    ],
)
def test_nline_decodes_a_file_once(mrjob, name, encode):
    rng = random.Random(1)
    text = "".join(f"{rng.randbytes(200).hex()}\n" for _ in range(10000))
    options = ["--input-format=nline", "-Dmapreduce.input.lineinputformat.linespermap=100"]
    plain = text.encode("utf-8-sig" if name == "marked.gz" else "utf-8")
    mrjob(*KEEP, *options, mrjob.write("plain", plain), "expected")
    path = mrjob.write(name, encode(text))
    before = bytes_read()
    mrjob(*KEEP, *options, path, "out")
    assert bytes_read() - before < 10 * len(text)
    assert len(parts(mrjob.folder / "out")) == 100
    assert parts(mrjob.folder / "out") == parts(mrjob.folder / "expected")


@pytest.mark.parametrize(
    ("name", "values"),
    [("wholefile", ["ef bb bf 61 0a 62", "", "7a"]), ("wholetext", ["a\nb", "", "z"])],
)
def test_whole_files_are_keyed_by_path(mrjob, name, values):
    files = {"a": b"\xef\xbb\xbfa\nb", "b": b"", "c.gz": gzip.compress(b"z")}
    paths = [mrjob.write(f"in/{file}", data) for file, data in files.items()]
    mrjob("identity", f"--input-format={name}", "--split-size=2", mrjob.folder / "in", "out")
    expected = "".join(f"{path}\t{value}\n" for path, value in zip(paths, values, strict=True))
    assert mrjob.output().decode() == expected


def test_fixed_records_from_a_compressed_file(mrjob):
    options = ["--input-format=fixed", "-Dfixedlengthinputformat.record.length=2"]
    mrjob(*KEEP, *options, mrjob.write("in.gz", gzip.compress(b"\xff\xfe\n\0")), "out")
    assert mrjob.output() == b"0\tff fe\n2\t0a 00\n"


@pytest.mark.parametrize("kind", ["fixed", "typedbytes"])
def test_a_last_binary_record_that_is_cut_short_can_be_skipped(mrjob, kind):
    options = [f"--input-format={kind}", "--format=null"]
    options += ["-Dfixedlengthinputformat.record.length=4"] * (kind == "fixed")
    source = mrjob.write("in", b"\1a\1b\1c\1")
    assert "offset 4: " in mrjob(*KEEP, *options, source, "out", status=1).stderr
    counters = mrjob.counters(*KEEP, *options, "--skip-bad-records=1", source, "out")
    assert counters[TASK_COUNTERS]["MAP_INPUT_RECORDS"] == 1
    assert (mrjob.folder / "out/_skipped/map-00000").read_text().count("\n") == 1


def test_xml_spans_are_keys(mrjob):
    marks = ["-Dstream.recordreader.begin=<p>", "-Dstream.recordreader.end=</p>"]
    source = mrjob.write("in.xml", "<all>\n<p>b\n</p><q/><p>a</p></all>".encode("utf-16"))
    mrjob("identity", "--input-format=xml", *marks, source, "out")
    assert mrjob.output() == b"<p>a</p>\t\n<p>b\n</p>\t\n"


def test_null_output_keeps_only_the_counters(mrjob):
    counters = mrjob.counters("wordcount", "--format=null", mrjob.write("in", "a b a"), "out")
    assert counters[TASK_COUNTERS]["REDUCE_OUTPUT_RECORDS"] == 2
    assert [path.name for path in (mrjob.folder / "out").iterdir()] == ["_SUCCESS"]
