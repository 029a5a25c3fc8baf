"""Compressed and container parts, whose pieces many processes encode if there are eight workers."""

import gzip
import hashlib
import random
import resource
import zlib

import pytest
from harness import files_below, plugin

UNEVEN = plugin("uneven")
KEYS = 6000
JOB = ["-Dmapreduce.reduce.maxattempts=1", UNEVEN]
# With the smallest pieces, the output takes two rounds of range workers and encoders.
SMALLEST = "-Dmrjob.output.piece.size=1K"
SMALL = "-Dmrjob.output.piece.size=300K"


def write_input(mrjob, copies=lambda n: 1 if n % 7 else n % 3):
    """Returns the lines of the output. A few records are longer than several pieces."""
    rng = random.Random(1)
    sizes = [rng.randint(1, 350) if n % 1999 else 9000 for n in range(KEYS)]
    lines = [f"{n:05}.{copies(n)}\t{rng.randbytes(size).hex()}x\n" for n, size in enumerate(sizes)]
    mrjob.write("in", "".join(rng.sample(lines, KEYS)))
    return "".join(line * copies(n) for n, line in enumerate(lines)).encode()


def assert_same(data, expected):
    assert hashlib.sha1(data).digest() == hashlib.sha1(expected).digest()


def write_both_ways(mrjob, *options):
    """Returns the part, which eight workers write just as one does."""
    mrjob("--workers=1", *options, *JOB, "in", "one")
    mrjob("--workers=8", *options, *JOB, "in", "out")
    assert_same(mrjob.output(), mrjob.output("one"))
    return mrjob.output()


@pytest.mark.parametrize("size", [SMALLEST, SMALL])
@pytest.mark.parametrize(
    "options",
    [
        "--format=parquet",
        "--format=parquet --lazy",
        "--format=orc",
        "--format=sequence",
        "--format=sequence --compress=zstd",
    ],
)
def test_a_container_has_the_same_bytes_and_all_its_records(mrjob, options, size):
    lines = write_input(mrjob)
    write_both_ways(mrjob, size, *options.split())
    mrjob("--reducers=0", "identity", "out", "again")
    assert mrjob.output("again").count(b"x") == lines.count(b"x")


@pytest.mark.parametrize(
    "options", ["--format=avro --compress=deflate", "--format=jsonl", "--compress=lzop"]
)
def test_other_formats_have_the_same_bytes(mrjob, options):
    lines = write_input(mrjob)
    write_both_ways(mrjob, SMALL, *options.split())
    assert mrjob("cat", "out").stdout.count(b"x") == lines.count(b"x")


@pytest.mark.parametrize(
    ("codec", "decompress"), [("gzip", gzip.decompress), ("deflate", zlib.decompress)]
)
def test_a_joined_stream_has_the_right_checksum(mrjob, codec, decompress):
    lines = write_input(mrjob)
    assert_same(decompress(write_both_ways(mrjob, SMALL, f"--compress={codec}")), lines)


@pytest.mark.parametrize(
    "options", [[SMALLEST], [SMALL, "--compress=lz4", "-Dio.map.index.interval=1"]]
)
def test_a_mapfile_has_the_same_bytes_and_finds_its_keys(mrjob, options):
    lines = write_input(mrjob, lambda n: 1).splitlines(keepends=True)[::37]
    for workers, name in ((1, "one"), (8, "map")):
        mrjob(f"--workers={workers}", "--format=mapfile", *options, *JOB, "in", name)
    assert files_below(mrjob.folder / "map") == files_below(mrjob.folder / "one")
    keys = mrjob.write("keys", b"".join(line.split(b"\t")[0] + b"\n" for line in lines))
    mrjob(plugin("side_read#find"), "-Dtest.path=map", keys, "out")
    assert mrjob.output() == b"".join(lines)


def test_a_mapfile_refuses_pieces_out_of_order(mrjob):
    """Each record is a piece, and the keys descend."""
    mrjob.write("in", "".join(f"{n:03}.1\t{'x' * 4000}\n" for n in range(400)))
    job = ["--workers=8", SMALLEST, "--format=mapfile", "--descending", *JOB, "in", "out"]
    assert "'398.1' follows '399.1'" in mrjob(*job, status=1).stderr


def test_named_outputs_beside_a_container_have_the_same_bytes(mrjob):
    rng = random.Random(1)
    mrjob.write("in", "".join(f"{rng.getrandbits(20):05x}\t{n:0200}\n" for n in range(20_000)))
    job = [SMALLEST, "--format=sequence", plugin("outputs#initials"), "in"]
    counted = [mrjob.counters(f"--workers={n}", *job, f"out{n}") for n in (1, 8)]
    assert files_below(mrjob.folder / "out8") == files_below(mrjob.folder / "out1")
    assert [[each["plain"] for each in run.values() if "plain" in each] for run in counted] == [
        [20_000],
        [20_000],
    ]


def test_a_part_that_cannot_be_shared_has_the_same_bytes(mrjob):
    write_input(mrjob)
    mrjob("--workers=1", SMALLEST, "--format=parquet", *JOB, "in", "out")
    printed = mrjob("--workers=8", SMALLEST, "--format=parquet", *JOB, "in", "-").stdout
    assert_same(printed, mrjob.output())


def test_a_heading_is_written_once(mrjob):
    lines = b"key\tvalue\n" + write_input(mrjob)
    part = write_both_ways(mrjob, SMALLEST, "--format=tsv", "--compress=gzip")
    assert_same(gzip.decompress(part).replace(b"\r", b""), lines)


@pytest.mark.parametrize("options", ["--format=orc", "--format=avro", "--compress=gzip"])
@pytest.mark.parametrize("last", [0, 1])
def test_hardly_any_output_has_the_same_bytes(mrjob, options, last):
    write_input(mrjob, lambda n: last * (n == KEYS - 1))
    write_both_ways(mrjob, SMALLEST, options)
    assert mrjob("cat", "out").stdout.count(b"x") == last


def test_a_bad_value_is_found_in_the_same_row(mrjob):
    write_input(mrjob, lambda n: 1)
    with (mrjob.folder / "in").open("ab") as file:
        file.write(b"04000.1\t\xff\n")
    for workers in (1, 8):
        job = [f"--workers={workers}", SMALL, "--format=parquet", *JOB, "in", "out"]
        assert "row 4002 of this part" in mrjob(*job, status=1).stderr


def test_output_that_cannot_be_saved_for_the_encoders_names_its_file(mrjob):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000))

    write_input(mrjob, lambda n: 400 if n == 1999 else 1)
    job = ["--workers=8", SMALL, "--compress=zstd", *JOB, "in", "out"]
    assert "/output-" in mrjob(*job, status=1, preexec_fn=limit_files).stderr
