"""Named outputs, files named by data, and side files."""

import random
import resource

import pytest
from harness import files_below, plugin


def files(folder):
    return {name: data for name, data in files_below(folder).items() if name != "_SUCCESS"}


def test_named_outputs_have_their_own_formats_and_are_lazy(mrjob, tmp_path):
    mrjob.write("in", "b\tone\na\tthree\n")
    counters = mrjob.counters(plugin("outputs#named"), "in", "out")
    written = files(tmp_path / "out")
    assert sorted(written) == ["part-r-00000", "plain-m-00000", "sizes-m-00000"]
    assert written["plain-m-00000"] == b"b\tone\na\tthree\n"
    assert written["sizes-m-00000"].startswith(b"SEQ")
    assert mrjob("cat", "out/sizes-m-00000").stdout == b"b\t3\na\t5\n"
    assert counters["Named outputs"] == {"plain": 2, "sizes": 2}


def test_many_names_need_few_descriptors(mrjob, tmp_path):
    """The records are too many to stay in memory, and each name comes back after all the others."""
    names = [f"{n % 100}/{n}" for n in range(1000)]
    a, b = "a" * 8000, "b" * 8000
    mrjob.write("in", "".join(f"{name}\t{turn}\n" for turn in (a, b) for name in names))
    mrjob(
        plugin("outputs#paths"),
        *("--memory=32M", "--workers=1", "in", "out"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
    )
    expected = {f"{name}-m-00000": f"{name}\t{a}\n{name}\t{b}\n".encode() for name in names}
    assert files(tmp_path / "out") == expected


@pytest.mark.parametrize(
    "name", ["../x", "/x", "a/../../x", "a//b", "", ".", "_SUCCESS", "a\0b", "x" * 300]
)
def test_a_name_cannot_leave_the_output(mrjob, tmp_path, name):
    mrjob.write("in", f"{name}\ttext\n")
    result = mrjob(plugin("outputs#paths"), "in", "out", status=1)
    assert "cannot name an output file" in result.stderr
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["in"]


def test_columns_are_escaped_as_hive_does(mrjob, tmp_path):
    mrjob.write("in", "../a=b%\txy\n\tz\nplain\tz\n")
    mrjob(plugin("outputs#columns"), "in", "out")
    assert files(tmp_path / "out") == {
        "name=..%2Fa%3Db%25/size=2/plain-r-00000": b"../a=b%\txy\n",
        "name=__HIVE_DEFAULT_PARTITION__/size=1/plain-r-00000": b"\tz\n",
        "name=plain/size=1/plain-r-00000": b"plain\tz\n",
    }


@pytest.mark.parametrize("workers", [1, 3, 8])
def test_one_reducer_on_many_cores_keeps_the_order(mrjob, tmp_path, workers):
    rng = random.Random(1)
    lines = [f"{rng.getrandbits(20):05x}\t{n:040}\n" for n in range(60_000)]
    mrjob.write("in", "".join(lines))
    mrjob(plugin("outputs#initials"), f"--workers={workers}", "in", "out")
    lines.sort(key=lambda line: line[:5])
    expected = {
        f"{initial}-r-00000": "".join(line for line in lines if line[0] == initial).encode()
        for initial in "0123456789abcdef"
    }
    assert files(tmp_path / "out") == expected | {"part-r-00000": "".join(lines).encode()}


def test_an_undeclared_output_fails(mrjob):
    mrjob.write("in", "a\tb\n")
    result = mrjob(plugin("outputs#undeclared"), "in", "out", status=1)
    assert 'no output named "other"' in result.stderr


def test_side_files_commit_with_the_attempt(mrjob, tmp_path):
    mrjob.write("in", "a\tb\n")
    mrjob(plugin("outputs#side-file"), "--reducers=2", "in", "out")
    assert files(tmp_path / "out" / "notes") == {"0.txt": b"note", "1.txt": b"note"}
