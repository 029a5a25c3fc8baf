"""SequenceFiles and MapFiles as a job's input and output."""

import random
import shutil
import struct
import zlib

import pytest
import sequence_model as model
from harness import FIXTURES, fixture_table, parts, plugin
from sequence_model import BYTES, MARKER, blob, header, record, text

FILES = FIXTURES / "sequencefile"
WORDS = (FILES / "words.expected").read_bytes()
TYPE = "-Dmapreduce.output.fileoutputformat.compress.type="
COPY = ["identity", "--reducers=0"]
DEFLATE = "org.apache.hadoop.io.compress.DefaultCodec"


def random_pairs(seed, count):
    dice = random.Random(seed)
    return [
        (
            b"key%d" % dice.randrange(count),
            dice.randbytes(dice.choice([0, 5, 90, 900])).hex().encode(),
        )
        for _ in range(count)
    ]


def lines(pairs):
    return b"".join(key + b"\t" + value + b"\n" for key, value in pairs)


def test_splits_hold_the_records_that_hadoops_do(mrjob):
    rows = fixture_table("sequencefile/splits.tsv")
    assert len(rows) > 100
    mrjob.write("cases", "".join(f"{r['start']} {r['length']} {FILES / r['file']}\n" for r in rows))
    mrjob(plugin("side_read#split"), "cases", "out")
    found = [line.split("\t")[1:] for line in mrjob.output().decode().splitlines()]
    assert found == [[row["records"], row["first_key"], row["last_key"]] for row in rows]


@pytest.mark.parametrize(
    "kind, codec",
    [("NONE", None), ("RECORD", "deflate"), ("BLOCK", "gzip"), ("BLOCK", "bzip2")],
)
def test_output_is_the_same_bytes_however_it_was_computed(mrjob, kind, codec):
    pairs = random_pairs(1, 3000)
    mrjob.write("in", lines(pairs))
    options = ["--input-format=keyvalue", "--format=sequence"]
    options += [f"--compress={codec}", TYPE + kind] if codec else []
    mrjob("identity", *options, "--workers=1", "in", "one")
    mrjob("identity", *options, "--workers=4", "--split-size=100K", "in", "many")
    written = parts(mrjob.folder / "one")
    assert written == parts(mrjob.folder / "many")

    file = model.parse(written["part-r-00000"])
    ordered = sorted(pairs, key=lambda pair: pair[0])
    assert (file.classes, file.compression, file.metadata) == ([model.TEXT] * 2, kind, {})
    assert file.records == [(text(key), text(value)) for key, value in ordered]
    assert file.syncs
    mrjob(*COPY, "--split-size=70K", "one", "out")
    assert mrjob.output() == lines(ordered)


@pytest.mark.parametrize("kind", ["RECORD", "BLOCK"])
def test_zstd_streams_are_read_by_the_zstd_tool(mrjob, kind):
    pairs = [*random_pairs(2, 10), (b"long", b"x" * 400_000)]
    mrjob.write("in", lines(pairs))
    options = ["--input-format=keyvalue", "--format=sequence", "--compress=zstd", TYPE + kind]
    mrjob(*COPY, *options, "in", "out")
    assert model.parse(mrjob.output()).records == [(text(k), text(v)) for k, v in pairs]
    assert mrjob("cat", "out").stdout == lines(pairs)


@pytest.mark.parametrize(
    "option, kind",
    [("--compress=deflate", "BLOCK"), ("-Dmapred.output.compress=true", "RECORD")],
)
def test_default_compression(mrjob, option, kind):
    mrjob(*COPY, "--format=sequence", option, FILES / "words-none.seq", "out")
    assert model.parse(mrjob.output()).compression == kind


@pytest.mark.parametrize("options", [[], ["--compress=lz4", TYPE + "RECORD"]])
def test_a_file_stored_in_its_twin_gets_another_marker(mrjob, options):
    """The outer file starts with the inner one's header and records, and then holds all of it."""
    dice = random.Random(3)
    pairs = [(blob(b"%d" % i), blob(dice.randbytes(1000))) for i in range(320)]
    for depth in range(3):
        source = header(BYTES, BYTES) + b"".join(record(*pair) for pair in pairs)
        mrjob(*COPY, "--format=sequence", *options, mrjob.write("in", source), f"out{depth}")
        written = mrjob.output(f"out{depth}")
        mrjob(*COPY, "--format=sequence", "--split-size=50K", f"out{depth}", f"back{depth}")
        pieces = parts(mrjob.folder / f"back{depth}").values()
        assert [pair for piece in pieces for pair in model.parse(piece).records] == pairs
        if not options:
            file = model.parse(written)
            assert written.count(file.marker) == len(file.syncs) + 1
        pairs.append((blob(b"nested"), blob(written)))
    assert mrjob(*COPY, "--format=sequence", *options, "in", "-").stdout == written


def test_a_foreign_marker_inside_a_value_fails_rather_than_repeats(mrjob):
    inner = b"\xff" * 4 + MARKER + record(blob(b"ghost"), blob(b""))
    mrjob.write("in", header(BYTES, BYTES) + record(blob(b"k"), blob(b"x" * 5000 + inner)))
    assert "runs past the sync mark" in mrjob(*COPY, "--split-size=2K", "in", "o", status=1).stderr
    assert mrjob("cat", "in").stdout.count(b"\n") == 1


def test_metadata_is_written_sorted(mrjob):
    entries = ["-Dmrjob.sequence.metadata.zeta=", "-Dmrjob.sequence.metadata.Alpha=größe"]
    result = mrjob(*COPY, "--format=sequence", *entries, FILES / "words-none.seq", "out")
    assert list(model.parse(mrjob.output()).metadata.items()) == [("Alpha", "größe"), ("zeta", "")]
    assert "no effect" not in result.stderr


@pytest.mark.parametrize(
    "source, options",
    [
        (FILES / "text-salesrecord.seq", ["--type=com.example.SalesRecord {Text p; double a}"]),
        (
            FILES / "int-textarray.seq",
            ["--type=ArrayWritable:Text as com.example.TextArrayWritable"],
        ),
        (FILES / "text-map.seq", []),
        (FIXTURES / "avro" / "orders-null.avro", []),
        ("table.csv", ["--input-format=csv"]),
        ("table.jsonl", ["--input-format=jsonl"]),
    ],
)
def test_any_type_comes_back_with_no_declaration(mrjob, source, options):
    mrjob.write("table.csv", 'name,amount\n"a,b",1\nc,2\n')
    mrjob.write("table.jsonl", '{"name": "a", "list": [1, 2]}\n')
    mrjob(*COPY, "--format=sequence", *options, source, "out")
    expected = mrjob("cat", "--json", *options, source).stdout
    assert expected and mrjob("cat", "--json", "out").stdout == expected


def test_an_unknown_class_passes_through(mrjob):
    source = FILES / "text-salesrecord.seq"
    mrjob(*COPY, "--format=sequence", source, "out")
    ours, theirs = model.parse(mrjob.output()), model.parse(source.read_bytes())
    assert (ours.classes, ours.metadata, ours.records) == (theirs.classes, {}, theirs.records)


def test_a_type_can_be_given_for_bytes(mrjob):
    mrjob.write("in", header(BYTES, BYTES) + record(blob(b"a"), blob(text("pear") + b"\0\0\0\7")))
    shown = mrjob("cat", "-Dmrjob.input.value.type=x.Sale {Text name; int count}", "in")
    assert shown.stdout == b"61\tpear\t7\n"


def test_as_text_and_as_bytes(mrjob):
    source = FILES / "boolean-float.seq"
    mrjob(*COPY, "--input-format=sequence-text", "--format=sequence", source, "texts")
    assert model.parse(mrjob.output("texts")).classes == [model.TEXT] * 2
    assert mrjob("cat", "texts").stdout == mrjob("cat", source).stdout

    original = model.parse(source.read_bytes())
    mrjob(*COPY, "--input-format=sequence-bytes", "--format=sequence", source, "bytes")
    wrapped = [(blob(key), blob(value)) for key, value in original.records]
    assert model.parse(mrjob.output("bytes")).records == wrapped

    classes = [
        f"-Dmapreduce.output.seqbinaryoutputformat.{side}.class={name}"
        for side, name in zip(["key", "value"], original.classes, strict=True)
    ]
    mrjob(*COPY, "--format=sequence-bytes", *classes, "bytes", "out")
    again = model.parse(mrjob.output())
    assert (again.classes, again.records) == (original.classes, original.records)


@pytest.mark.parametrize("version", [4, 5])
def test_older_versions(mrjob, version):
    start = header(flags=b"\1\0", codec=DEFLATE if version > 4 else None, version=version)
    mrjob.write("in", start + record(text("k"), zlib.compress(text("v"))))
    assert mrjob("cat", "in").stdout == b"k\tv\n"


def test_auto_chooses_for_each_file(mrjob):
    mrjob.write("in/a.seq", "SEQ is a word\n")
    mrjob.write("in/b", "SEQ\tone\n")
    mrjob.write("in/c", "SEQ")
    mrjob.write("in/d", "Obj\n")
    long_text = header("org.apache.hadoop.io.LongWritable") + record(bytes(8), text("inside"))
    mrjob.write("in/e.gz", long_text)
    mrjob(*COPY, "in", "out")
    assert mrjob.output() == b"0\tSEQ is a word\n0\tSEQ\tone\n0\tSEQ\n0\tObj\n0\tinside\n"


def test_only_a_real_mapfile_hides_its_index(mrjob):
    shutil.copytree(FILES / "words.map", mrjob.folder / "in" / "map")
    mrjob(*COPY, "in", "out")
    assert mrjob.output() == WORDS
    mrjob.write("plain/data", "one\n")
    mrjob.write("plain/index", "two\n")
    assert mrjob("cat", "plain").stdout == b"one\ntwo\n"
    mrjob.write("in/map/notes", "three\n")
    assert mrjob("cat", "in").stdout.endswith(b"three\n")


def block(count, *sections):
    streams = b"".join(text(zlib.compress(section)) for section in sections)
    return header(flags=b"\1\1", codec=DEFLATE) + b"\xff" * 4 + MARKER + model.vint(count) + streams


GOOD = record(text("k"), text("v"))
DAMAGED = {
    "empty": (b"", "it is empty"),
    "text": (b"some words\n", "not a SequenceFile"),
    "version": (header(version=7), "version 7"),
    "cut header": (header()[:40], "offset 31: the file ends"),
    "flags": (header(flags=b"\0\1"), "compression flags"),
    "metadata count": (header()[:58] + b"\x7f\xff\xff\xff", "limit of 65536"),
    "huge name": (b"SEQ\6" + model.vint(2**40), "the file ends"),
    "unknown codec": (header(flags=b"\1\0", codec="com.example.Lzo"), "com.example.Lzo"),
    "codec by path": (header(flags=b"\1\0", codec="./x.so"), "not the name of a Java class"),
    "class by path": (header(value="wordcount.so"), "not the name of a Java class"),
    "cut record": (header() + GOOD + GOOD[:-1], "offset 90: it runs past the end"),
    "huge record": (header() + struct.pack(">ii", 2**31 - 1, 0), "offset 78: it runs past"),
    "negative record": (header() + struct.pack(">ii", -5, 0), "offset 78: a record has a negative"),
    "long key": (header() + struct.pack(">ii", 2, 3) + b"abc", "offset 78: a key is longer"),
    "wrong sync": (header() + GOOD + b"\xff" * 4 + bytes(16), "offset 90: a sync mark differs"),
    "short text": (header() + record(text("k"), b"\5ab"), "offset 78: a value is not a whole Text"),
    "spare bytes": (header() + record(text("k") + b"!", text("")), "a key is not a whole Text"),
    "bad stream": (header(flags=b"\1\0", codec=DEFLATE) + GOOD, "decompressing at offset 121"),
    "high count": (block(2**31 - 1, b"\2", text("k"), b"\2", text("v")), "offset 121: a block's"),
    "low count": (block(1, b"\1\1", bytes(2), b"\1\1", bytes(2)), "offset 121: a block's"),
    "zero count": (block(0, b"\2", text("k"), b"\2", text("v")), "offset 121: a block's"),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_damage_is_named(mrjob, case):
    data, cause = DAMAGED[case]
    mrjob.write("broken.seq", data)
    error = mrjob("cat", "--input-format=sequence", "broken.seq", status=1).stderr
    assert "broken.seq" in error and cause in error and error.count("\n") == 1


def test_damage_fails_a_job_and_leaves_nothing(mrjob):
    mrjob.write("broken.seq", DAMAGED["cut record"][0])
    error = mrjob("identity", "broken.seq", "out", status=1).stderr
    assert "broken.seq" in error and "offset 90" in error
    assert not (mrjob.folder / "out").exists()


def test_metadata_cannot_load_a_library(mrjob):
    mrjob.write("evil.so", "not a library")
    mrjob.write("in", header(metadata=[("mrjob.value.type", "./evil.so")]) + GOOD)
    assert mrjob("cat", "in").stdout == b"k\tv\n"


@pytest.mark.parametrize("layout", ["none", "record", "block"])
def test_the_record_limit_holds_after_decompression(mrjob, layout):
    value = text(bytes(100_000))
    files = {
        "none": header() + record(text("k"), value),
        "record": header(flags=b"\1\0", codec=DEFLATE) + record(text("k"), zlib.compress(value)),
        "block": block(1, b"\2", text("k"), model.vint(len(value)), value),
    }
    mrjob.write("in", files[layout])
    assert "limit" in mrjob("cat", "-Dmrjob.record.limit=50K", "in", status=1).stderr
    assert len(mrjob("cat", "in").stdout) == 100_003


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--format=sequence", "--compress=xz"], "xz"),
        (["--format=sequence", "--compress=lz4", TYPE + "SOME"], "NONE, RECORD or BLOCK"),
        (["--format=sequence", "--compress=lz4", "-Dio.seqfile.compress.blocksize=0"], "1 to 64M"),
        (["--format=sequence", "-Dmrjob.sequence.metadata.mrjob.key.type=x"], "reserved"),
        (["--format=sequence-bytes"], "writes BytesWritable, not Text"),
        (["--format=mapfile", "-Dio.map.index.interval=0"], "at least 1"),
    ],
)
def test_bad_settings_are_refused_before_any_work(mrjob, options, cause):
    assert cause in mrjob("identity", *options, FILES / "words-none.seq", "out", status=2).stderr


@pytest.mark.parametrize(
    "options",
    [
        ["--reducers=1", "-Dio.map.index.interval=1"],
        ["--reducers=3", "--compress=zstd", TYPE + "RECORD"],
        ["--reducers=3", "--compress=lz4", "-Dio.seqfile.compress.blocksize=20K"],
        ["--reducers=4", "--partitioner=total-order"],
        ["--reducers=140"],
    ],
)
def test_lookup_gives_a_keys_first_value(mrjob, options):
    pairs = random_pairs(4, 2000) + [(b"key77", b"%d" % i) for i in range(400)]
    mrjob.write("in", lines(pairs))
    mrjob("identity", "--input-format=keyvalue", "--format=mapfile", *options, "in", "map")
    first = dict(reversed(pairs))
    keys = [b"a", b"key77", b"z"] + [
        b"key%d" % i for i in random.Random(5).sample(range(2000), 150)
    ]
    mrjob(plugin("side_read#find"), "-Dtest.path=map", mrjob.write("keys", b"\n".join(keys)), "out")
    assert mrjob.output() == lines((key, first.get(key, b"absent")) for key in keys)
    assert sorted(mrjob("cat", "map").stdout.splitlines()) == sorted(lines(pairs).splitlines())


def test_lookup_in_hadoops_mapfile(mrjob):
    keys = mrjob.write(
        "keys", b"".join(line.split(b"\t")[0] + b"\n" for line in WORDS.splitlines())
    )
    mrjob(plugin("side_read#find"), f"-Dtest.path={FILES / 'words.map'}", keys, "out")
    assert mrjob.output() == WORDS


def test_lookup_converts_numbers_and_refuses_other_types(mrjob):
    numbers = [record(struct.pack(">i", n), text(f"is {n}")) for n in (300, -7, 2)]
    mrjob.write("in", header("org.apache.hadoop.io.IntWritable") + b"".join(numbers))
    mrjob("identity", "--format=mapfile", "in", "map")
    find = [plugin("side_read#find"), "-Dtest.path=map", mrjob.write("keys", "-7\n3\n300\n")]
    mrjob(*find, "-Dtest.numbers=true", "out")
    assert mrjob.output() == b"-7\tis -7\n3\tabsent\n300\tis 300\n"
    assert "IntWritable" in mrjob(*find, "other", status=1).stderr


def test_lookup_needs_a_mapfile(mrjob):
    mrjob.write("plain/part-r-00000", "k\tv\n")
    find = [plugin("side_read#find"), "-Dtest.path=plain", "plain", "out"]
    assert "--format=mapfile" in mrjob(*find, status=1).stderr
    assert "cannot find a key" in mrjob(*find, "-Dtest.format=text", status=1).stderr


def test_a_mapfile_refuses_keys_out_of_order(mrjob):
    mrjob.write("in", "b\t1\na\t2\n")
    result = mrjob(*COPY, "--input-format=keyvalue", "--format=mapfile", "in", "out", status=1)
    assert "'a' follows 'b'" in result.stderr


def test_job_code_reads_a_folder_of_mixed_formats(mrjob):
    mrjob.write("side/a.seq", (FILES / "words-block-lz4.seq").read_bytes())
    mrjob.write("side/b", "")
    mrjob.write("side/c/d", "one\ntwo\n")
    mrjob.write("side/_hidden", "no\n")
    read = [plugin("side_read#read"), mrjob.write("in", "go\n")]
    mrjob(*read, "-Dtest.path=side", "-Dmrjob.input.key.type=IntWritable", "out")
    assert mrjob.output() == b"Text\tText\n" + WORDS + b"0\tone\n4\ttwo\n"

    mrjob.write("side/e", DAMAGED["cut record"][0])
    assert "side/e" in mrjob(*read, "-Dtest.path=side", "bad", status=1).stderr
    assert "does not exist" in mrjob(*read, "-Dtest.path=missing", "bad", status=1).stderr
