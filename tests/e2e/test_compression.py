"""Compressed text in and out, against Hadoop's files and the codecs' own tools."""

import random
import subprocess
import zlib

import pyarrow
import pytest
from harness import FIXTURES, TASK_COUNTERS, parts

TOOLS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bzip2", ".xz": "xz", ".lz4": "lz4", ".lzo": "lzop"}
EXTENSIONS = {
    "gzip": ".gz",
    "zstd": ".zst",
    "bzip2": ".bz2",
    "xz": ".xz",
    "deflate": ".deflate",
    "snappy": ".snappy",
    "lz4": ".lz4",
    "lzop": ".lzo",
}
COPY = ("identity", "--reducers=0", "--input-format=keyvalue")


def tool(extension, option, data):
    return subprocess.run(
        [TOOLS[extension], option], input=data, capture_output=True, check=True
    ).stdout


def lines(count):
    noise = random.Random(count)
    return "".join(f"{i:07}\t{noise.randbytes(24).hex()}\n" for i in range(count)).encode()


def failure(mrjob, path, *options):
    message = mrjob("wordcount", *options, path, "out", status=None).stderr
    assert not (mrjob.folder / "out").exists()
    assert path.name in message
    assert "offset" in message
    return message


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("text/lines*.txt.*")), ids=lambda p: p.name)
def test_hadoops_files_give_hadoops_output(mrjob, path):
    mrjob("identity", "--split-size=4000", path, "out")
    assert mrjob.output() == (FIXTURES / "text" / "lines.expected").read_bytes()


@pytest.mark.parametrize("extension", TOOLS)
def test_joined_streams_from_the_tools(mrjob, extension):
    text = lines(3000)
    joined = b"".join(tool(extension, "-c", piece) for piece in (text[:999], b"", text[999:]))
    mrjob(*COPY, mrjob.write("in" + extension.upper(), joined), "out")
    assert mrjob.output() == text


def test_data_after_an_empty_hadoop_stream_is_kept(mrjob):
    one = bytes.fromhex("0000000400000006040c3009780a")
    mrjob(*COPY, mrjob.write("in.snappy", one + bytes(4) + one), "out")
    assert mrjob.output() == b"0\tx\n" * 2


@pytest.mark.parametrize(("codec", "extension"), EXTENSIONS.items())
def test_output_is_the_same_on_any_cores_and_others_read_it(mrjob, codec, extension):
    text = lines(20_000 if codec in ("bzip2", "xz") else 60_000)
    source = mrjob.write("in", text)
    for workers in (1, 3):
        options = [f"--compress={codec}", f"--workers={workers}", "--input-format=keyvalue"]
        mrjob("identity", *options, source, f"out{workers}")
    packed = parts(mrjob.folder / "out1")["part-r-00000" + extension]
    assert mrjob.output("out3") == packed
    assert mrjob("cat", "out1").stdout == text
    if codec == "deflate":
        assert zlib.decompress(packed) == text
    elif codec not in ("snappy", "lz4"):
        assert tool(extension, "-dc", packed) == text


@pytest.mark.parametrize("extension", [".gz", ".zst"])
def test_one_large_file_is_shared_among_the_workers(mrjob, extension):
    text = lines(70_000)
    mrjob(*COPY, "--workers=3", mrjob.write("in" + extension, tool(extension, "-1", text)), "out")
    shares = parts(mrjob.folder / "out").values()
    assert len(shares) == 3
    assert min(map(len, shares)) > len(text) / 5
    assert mrjob.output() == text


STREAMS = {
    "even": lambda text: text,
    "with a line that spans several splits": lambda text: (
        text[:2_000_000] + text[2_000_000:4_000_000].replace(b"\n", b" ") + text[4_000_000:]
    ),
    "shorter than its start suggests": lambda text: b"a\tb\n" * 300_000 + text,
}


@pytest.mark.parametrize("shape", STREAMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_many_splits_share_one_decoding(mrjob, shape, encoding):
    text = STREAMS[shape](lines(100_000))
    packed = tool(".zst", "-1", text.decode().encode(encoding))
    mrjob(*COPY, "--workers=12", mrjob.write("in.zst", packed), "out")
    assert len(parts(mrjob.folder / "out")) >= 4
    assert mrjob.output() == text


def test_files_that_fill_the_workers_are_not_shared(mrjob):
    packed = tool(".zst", "-1", lines(70_000))
    mrjob.write("in/a.zst", packed)
    mrjob.write("in/b.zst", packed)
    mrjob(*COPY, "--workers=2", "in", "out")
    assert len(parts(mrjob.folder / "out")) <= 2


def test_bzip2_splits_have_true_offsets(mrjob):
    text = lines(10_000)
    mrjob("identity", mrjob.write("in", text), "expected")
    source = mrjob.write("in.bz2", tool(".bz2", "-1", text))
    mrjob("identity", "--reducers=0", "--split-size=50000", source, "out")
    assert len(parts(mrjob.folder / "out")) >= 4
    assert mrjob.output() == mrjob.output("expected")


def test_snappy_splits_at_blocks_of_any_number_of_chunks(mrjob):
    text = random.Random(1).randbytes(1_200_000).hex("\n", 20).encode() + b"\n"
    mrjob("identity", "--reducers=0", mrjob.write("plain", text), "expected")
    packed = b""
    for number, at in enumerate(range(0, len(text), 90_000)):
        block, step = text[at : at + 90_000], (90_000, 7001)[number % 2]
        packed += bytes(4 * (number % 3)) + len(block).to_bytes(4, "big")
        for piece in (b"", *(block[i : i + step] for i in range(0, len(block), step))):
            chunk = pyarrow.compress(piece, "snappy", asbytes=True)
            packed += len(chunk).to_bytes(4, "big") + chunk
    options = ["identity", "--reducers=0", "--workers=4"]
    mrjob(*options, mrjob.write("in.snappy", packed), "out")
    assert len(parts(mrjob.folder / "out")) >= 4
    assert mrjob.output() == mrjob.output("expected")
    cut = mrjob.write("cut.snappy", packed[:-9])
    assert "cut short" in mrjob.fails(*options, cut, "cut", status=2)


@pytest.mark.parametrize("option", ["-1", "-7", "--crc32", "--no-checksum"])
def test_lzo_splits_have_true_offsets_and_the_index_is_no_input(mrjob, option):
    text = lines(20_000)
    mrjob("identity", "--reducers=0", mrjob.write("plain", text), "expected")
    mrjob.write("in/a.lzo", tool(".lzo", option, text))
    mrjob.write("in/a.lzo.index", (38).to_bytes(8, "big"))
    mrjob("identity", "--reducers=0", "--split-size=100000", "in", "out")
    assert len(parts(mrjob.folder / "out")) >= 4
    assert mrjob.output() == mrjob.output("expected")
    assert mrjob("cat", "in/*").stdout == text


def test_hadoop_lzos_input_format_reads_only_lzo_files_unless_told(mrjob):
    mrjob.write("in/a.lzo", tool(".lzo", "-1", b"a\nb\n"))
    mrjob.write("in/plain", "c\n")
    job = ["streaming", "-inputformat", "com.hadoop.mapred.DeprecatedLzoTextInputFormat"]
    job += ["-input", "in", "-mapper", "cat"]
    mrjob(*job, "-output", "keyed")
    assert mrjob.output("keyed") == b"0\ta\n2\tb\n"
    job += ["-Dstream.map.input.ignoreKey=true", "-Dlzo.text.input.format.ignore.nonlzo=false"]
    mrjob(*job, "-output", "all")
    assert mrjob.output("all") == b"a\t\nb\t\nc\t\n"


def test_an_index_of_anything_else_is_an_input(mrjob):
    mrjob.write("in/a.lzo.index", "alone\n")
    mrjob.write("in/b.txt", "text\n")
    mrjob.write("in/b.txt.index", "index\n")
    assert mrjob("cat", "in").stdout == b"alone\ntext\nindex\n"


def test_a_long_zstd_window_is_read_if_it_fits_the_memory(mrjob):
    mrjob.write("short.zst", tool(".zst", "--long=31", b"a\tb\n"))
    mrjob(*COPY, "--memory=64M", "short.zst", "short")
    assert mrjob.output("short") == b"a\tb\n"
    mrjob.write("long.zst", tool(".zst", "--long=28", (b"a" * 99_999 + b"\n") * 1400))
    job = ("--workers=1", "--format=null", *COPY, "long.zst", "out")
    assert "raise --memory" in mrjob("--memory=256M", *job, status=1).stderr
    counters = mrjob.counters("--memory=1G", *job)
    assert counters[TASK_COUNTERS]["MAP_INPUT_RECORDS"] == 1400


@pytest.mark.parametrize("extension", TOOLS)
def test_damage_is_named(mrjob, extension):
    packed = bytearray(tool(extension, "-c", lines(500)))
    assert "cut short" in failure(mrjob, mrjob.write("cut" + extension, packed[:-3]))
    assert "cut short" in failure(mrjob, mrjob.write("empty" + extension, b""))
    assert f"is {TOOLS[extension]} data" in failure(mrjob, mrjob.write("unnamed.txt", packed))
    packed[len(packed) // 2] ^= 4
    assert "damaged" in failure(mrjob, mrjob.write("flipped" + extension, packed))


@pytest.mark.parametrize("options", [[], ["-BX"], ["-BX", "--no-frame-crc"], ["-BD", "-B4"]])
def test_each_checksum_of_an_lz4_frame_is_checked(mrjob, options):
    text = lines(3000)
    frame = subprocess.check_output(["lz4", "-c", *options], input=text)
    skippable = bytes.fromhex("502a4d1804000000") + b"note"
    joined = bytearray(frame + skippable + frame)
    mrjob(*COPY, mrjob.write("in.lz4", joined), "whole")
    assert mrjob.output("whole") == text * 2
    joined[joined.rindex(text[-20:-10])] ^= 1
    assert "damaged" in failure(mrjob, mrjob.write("flipped.lz4", joined))


def test_damage_is_named_while_bzip2_is_split(mrjob):
    packed = bytearray(tool(".bz2", "-1", lines(5000)))
    packed[len(packed) // 2] ^= 4
    assert "damaged" in failure(mrjob, mrjob.write("in.bz2", packed), "--split-size=20000")


@pytest.mark.parametrize(("codec", "extension"), EXTENSIONS.items())
def test_plain_text_under_a_codecs_name_is_refused(mrjob, codec, extension):
    assert f"not {codec} data" in failure(mrjob, mrjob.write("plain" + extension, lines(5)))


@pytest.mark.parametrize(
    ("head", "kind"),
    [(b"PK\3\4", "a zip archive"), (b"PAR1\x15", "Parquet")],
    ids=["zip", "parquet"],
)
def test_other_binary_formats_are_not_taken_for_text(mrjob, head, kind):
    source = mrjob.write("in", head + b"\tb\n")
    assert f"this is {kind}" in failure(mrjob, source, "--input-format=text")
    assert f"this is {kind}" in failure(mrjob, source, "--input-format=csv")
    mrjob(*COPY, "-Dmrjob.input.codec=none", source, "out")
    assert mrjob.output() == head + b"\tb\n"


def test_the_codec_can_be_named_instead(mrjob):
    mrjob(*COPY, "-Dmrjob.input.codec=gzip", "-", "piped", stdin=tool(".gz", "-c", b"a\tb\n"))
    mrjob(*COPY, "-Dmrjob.input.codec=none", mrjob.write("in.gz", "a\tb\n"), "plain")
    assert mrjob.output("piped") == mrjob.output("plain") == b"a\tb\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--compress=avro-snappy"], "cannot write a file of its own"),
        (["--compress=zstd", "-Dio.compression.codec.zstd.level=99"], "must be at most 22"),
        (["--compress=gzip", "-Dzlib.compress.level=fast"], "a level from 0 to 9"),
    ],
)
def test_bad_settings_are_refused_before_any_work(mrjob, options, message):
    assert message in mrjob("wordcount", *options, mrjob.write("in", "a"), "out", status=2).stderr
