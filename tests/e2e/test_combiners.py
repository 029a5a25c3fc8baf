"""The combiners that we ship and a user's own, against simple models."""

import math
import random
import struct
from collections import defaultdict

import pytest
from arguments import GROUPS, PAIRS, TYPED
from harness import TASK_COUNTERS, plugin
from tabbed import lines, rows_of


def grouped(mrjob, make_value):
    """Writes an input with many values for each key, and returns them by key."""
    rng = random.Random(9)
    rows = [(f"k{rng.randrange(20):02}", make_value(rng)) for _ in range(20000)]
    mrjob.write("in", lines(rows))
    groups = defaultdict(list)
    for key, value in sorted(rows, key=lambda row: row[0]):
        groups[key].append(value)
    return groups


@pytest.mark.parametrize(
    ("name", "value_type", "convert"),
    [
        ("sum", "IntWritable", int),
        ("sum", "DoubleWritable", float),
        ("min", "VLongWritable", int),
        ("max", "FloatWritable", float),
        ("min", "Text", str),
        ("max", "V {long a}", int),
    ],
)
def test_shipped_combiners(mrjob, name, value_type, convert):
    groups = grouped(mrjob, lambda rng: convert(rng.randint(-9999, 9999)))
    options = (f"--combiner={name}", f"-Dvalue={value_type}", "--split-size=64K")
    mrjob(*options, "--format=sequence", TYPED, "in", "combined")
    assert 0 < mrjob("cat", "combined").stdout.count(b"\n") < 2000
    mrjob(name, "combined", "out")
    reduce = {"sum": sum, "min": min, "max": max}[name]
    assert mrjob.output().decode() == lines((key, reduce(values)) for key, values in groups.items())


@pytest.mark.parametrize(("value_type", "most"), [("IntWritable", 2**31), ("LongWritable", 2**63)])
def test_a_sum_that_overflows_is_an_error(mrjob, value_type, most):
    mrjob.write("in", lines([("big", most - 1), ("big", 1)]))
    result = mrjob(f"-Dvalue={value_type}", TYPED, "--then", "sum", "in", "out", status=1)
    assert f'"big" does not fit {value_type}' in result.stderr


@pytest.mark.parametrize("split_size", ["16K", "1G"])
@pytest.mark.parametrize(("value_type", "code"), [("DoubleWritable", "d"), ("FloatWritable", "f")])
def test_a_floating_point_sum_is_rounded_once(mrjob, value_type, code, split_size):
    def rounded(number):
        return struct.unpack(code, struct.pack(code, number))[0]

    groups = grouped(mrjob, lambda rng: rounded(rng.uniform(-1, 1) * 10 ** rng.randint(-20, 20)))
    special = {"tie": [2.0**53, 1.0, 2.0**-60], "zero": [1e30, 1.0, -1e30, -1.0]}
    mrjob.write("more", lines((key, rounded(x)) for key in special for x in special[key]))
    options = ["--combiner=sum", f"-Dvalue={value_type}", f"--split-size={split_size}"]
    mrjob(*options, TYPED, "--then", "sum", "in", "more", "out")
    sums = {key: rounded(float(total)) for key, total in map(str.split, mrjob.lines())}
    assert sums == {key: rounded(math.fsum(values)) for key, values in (groups | special).items()}


def test_integer_keys_of_every_length_are_combined(mrjob):
    keys = sorted({n for bits in range(64) for n in (2**bits - 1, -(2**bits))})
    mrjob.write("in", lines((key, value) for value in (1, 2, 4) for key in keys))
    mrjob("--combiner=sum", "-Dkey=LongWritable", "-Dvalue=LongWritable", TYPED, "in", "out")
    assert mrjob.output().decode() == lines((key, 7) for key in keys)


def test_summing_text_is_refused(mrjob):
    mrjob.write("in", "a\t1\n")
    assert "values are Text" in mrjob("--combiner=sum", *PAIRS, "in", "out", status=2).stderr


def test_an_average_is_combined_correctly(mrjob):
    groups = grouped(mrjob, lambda rng: rng.randrange(1000))
    counters = mrjob.counters("--split-size=50K", "average", "in", "out")
    assert counters[TASK_COUNTERS]["REDUCE_INPUT_RECORDS"] < 2000
    assert mrjob.output().decode() == lines((key, sum(v) / len(v)) for key, v in groups.items())


@pytest.mark.parametrize("keys", [20, 8000])
def test_combined_values_of_every_size_keep_their_order(mrjob, keys):
    rng = random.Random(10)
    sizes = [0, 1, 20, 38, 39, 40, 127, 128, 500, 513, 3000]
    rows = [
        (f"{rng.randrange(keys):04}", str(i).ljust(3000, "v")[: rng.choice(sizes)])
        for i in range(40000)
    ]
    mrjob.write("in", lines(rows))
    counters = mrjob.counters("--memory=32M", "latest", "in", "out")
    assert mrjob.output().decode() == lines(sorted(dict(rows).items()))
    count = counters[TASK_COUNTERS]
    removed = count["COMBINE_INPUT_RECORDS"] - count["COMBINE_OUTPUT_RECORDS"]
    assert removed > 0 and removed + count["REDUCE_INPUT_RECORDS"] == len(rows)


def combine_words(mrjob, rows, *options):
    """Rows are (mark, repeats, words). Checks each word's count and last mark, and returns the
    counters."""
    text = "".join(f"{mark << 32 | 1} {times} {' '.join(words)}\n" for mark, times, words in rows)
    mrjob.write("in", text)
    expected = {}
    for mark, times, words in rows:
        for word in words:
            expected[word] = (mark << 32) + expected.get(word, 0) % 2**32 + times
    job = ("--workers=1", *options, plugin("combiners#words"), "in")
    counters = [mrjob.counters(*job, out)[TASK_COUNTERS] for out in ("out", "again")]
    assert mrjob.output().decode() == lines(sorted(expected.items()))
    assert counters[0] == counters[1]  # though each run has its own hash function
    assert counters[0]["MAP_OUTPUT_RECORDS"] == sum(times * len(w) for _, times, w in rows)
    return counters[0]


def zipf_rows(rng, count, stem, size=20):
    def word():
        rank = int(1e6 ** rng.random())
        return f"{stem}{rank}" + "-long" * 3 * (rank % 97 == 0)

    return [(0, 1, [word() for _ in range(size)]) for _ in range(count)]


def test_a_full_table_keeps_its_keys_until_they_go_stale(mrjob):
    rng = random.Random(11)
    rows = zipf_rows(rng, 15000, "a") + zipf_rows(rng, 15000, "b")
    counters = combine_words(mrjob, rows, "--memory=16M")
    assert counters["REDUCE_INPUT_RECORDS"] < 0.35 * counters["MAP_OUTPUT_RECORDS"]


@pytest.mark.parametrize("before", [0, 1, 7, 2000, 12000])
def test_counted_values_keep_their_order_when_another_number_follows(mrjob, before):
    rng = random.Random(12)
    later = [(rng.randrange(3), 1, words) for _, _, words in zipf_rows(rng, 10, "a", 3)]
    combine_words(
        mrjob, [*zipf_rows(rng, before, "a"), (5, 2, ["a1", "a2"]), *later], "--memory=16M"
    )


@pytest.mark.parametrize(("memory", "keys"), [("16M", 700), ("16M", 60000), ("1G", 3000)])
def test_varying_numbers_keep_their_order_as_logs_fill(mrjob, memory, keys):
    rng = random.Random(14)
    words = [f"w{i}" + "-long" * 3 * (i % 5 == 0) for i in range(keys)]
    rows = [(mark, 1, rng.choices(words, k=10)) for mark in range(25000)]
    counters = combine_words(mrjob, rows, f"--memory={memory}")
    assert keys > 3000 or counters["REDUCE_INPUT_RECORDS"] == keys


def test_keys_of_every_length_that_differ_in_one_byte(mrjob):
    words = ["a" * at + "b" + "a" * (size - at) for size in range(135) for at in range(size + 1)]
    counters = combine_words(mrjob, [(0, 1, [word]) for word in words] * 2)
    assert counters["REDUCE_INPUT_RECORDS"] == len(words)


def test_one_call_outgrows_the_queue(mrjob):
    rows = [(0, 1000, ["hot"])] * 100 + zipf_rows(random.Random(13), 1, "a", 60000)
    combine_words(mrjob, rows, "--memory=16M")


def test_an_average_needs_a_tab(mrjob):
    mrjob.write("in", "\na,1\nb,2\n")
    assert 'no field "number"' in mrjob("average", "in", "out", status=1).stderr


def test_an_average_leaves_out_a_header_and_nulls(mrjob):
    mrjob.write("in", 'host\tms\n"a"\t1\na\t\na\t2\n')
    assert mrjob("average", "in", "-").stdout == b"a\t1.5\n"


def test_a_users_own_combiner(mrjob):
    groups = grouped(mrjob, lambda rng: "v" * rng.randrange(9) + str(rng.random()))
    mrjob("--split-size=64K", "latest", "in", "out")
    assert mrjob.output().decode() == lines((key, values[-1]) for key, values in groups.items())
    mrjob("--combiner=latest.so", GROUPS, "in", "listed")
    for key, listed in rows_of(mrjob.output("listed")):
        assert listed.endswith(groups[key][-1]) and listed.count(" ") < 100
