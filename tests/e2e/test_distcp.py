"""`mrjob distcp`: where files go, what is kept, and faults."""

import itertools
import os
import shutil
import struct
import zlib

import pytest
from copy_cases import *  # noqa: F403
from copy_cases import TREE, distcp, write_tree
from harness import files_below
from injection import preloading
from test_append import store  # noqa: F401
from test_stores import FolderStore, run_with_fault


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("s/one new", ["new/a"]),
        ("s/one old", ["old/one/a"]),
        ("s/one s/two new", ["new/one/a", "new/two/b"]),
        ("s/* old", ["old/one/a", "old/two/b"]),
        ("-update s/one s/two old", ["old/a", "old/b"]),
        ("-overwrite s/one/ old", ["old/a"]),
        ("s/one/a new/name", ["new/name"]),
        ("s/one/a old", ["old/a"]),
        ("-f list new", ["new/a", "new/two/b"]),
        ("s s/inside", ["s/inside/one/a", "s/inside/two/b"]),
    ],
)
def test_files_go_where_hadoop_puts_them(mrjob, line, expected):
    mrjob.write("s/one/a", "a")
    mrjob.write("s/two/b", "b")
    mrjob.write("list", "\ufeffs/one/a\r\n\r\ns/two\r\n")
    (mrjob.folder / "old").mkdir()
    before = set(files_below(mrjob.folder))
    mrjob("distcp", *line.split())
    added = set(files_below(mrjob.folder)) - before
    assert sorted(name for name in added if not name.startswith(".")) == expected


def test_a_file_in_the_target_is_replaced_only_on_request(mrjob):
    mrjob.write("s/a", "new")
    old = mrjob.write("t/s/a", "old")
    assert distcp(mrjob, "s", "t") == (0, 1)
    os.utime(mrjob.folder / "s/a", (0, 0))
    assert distcp(mrjob, "-update", "-skipcrccheck", "s", "t/s") == (0, 1)
    assert old.read_text() == "old"
    assert distcp(mrjob, "-update", "s", "t/s") == (1, 0)
    assert distcp(mrjob, "-overwrite", "s", "t/s") == (1, 0)
    assert old.read_text() == "new"


def test_the_summary_counts_only_the_files_bytes(mrjob):
    size = sum(map(len, TREE.values()))
    assert f"records ({size} B) in" in mrjob("distcp", write_tree(mrjob), "to").stderr


def test_a_failure_blames_no_other_source(mrjob):
    mrjob.write("first/a", "changed")
    mrjob.write("first/.a.crc", b"crc\0\0\0\2\0\0\0\0\0")
    mrjob.write("second/b", "fine")
    said = mrjob("distcp", "first", "second", "to", status=1).stderr
    assert "first/a" in said and "second" not in said


def test_hadoops_crc_files_are_checked_and_never_left_stale(mrjob):
    for name, data in ("s/a", b"new"), ("t/a", b"old"), ("t/gone", b"old"):
        sums = b"crc\0" + struct.pack(">II", 512, zlib.crc32(data))
        mrjob.write(name.replace("/", "/.") + ".crc", sums)
        mrjob.write(name, data)
    mrjob.write("t/a", "odd")
    mrjob("distcp", "-update", "-delete", "s", "t")
    assert files_below(mrjob.folder / "t") == {"a": b"new"}
    mrjob.write("s/a", "bad")
    assert ".a.crc" in mrjob("distcp", "-overwrite", "s", "t", status=1).stderr


def test_modes_times_and_empty_folders_are_kept(mrjob):
    write_tree(mrjob)
    (mrjob.folder / "src/void").mkdir()
    modes = {"a": 0o751, "sub": 0o750, "void": 0o700}
    for name, mode in modes.items():
        (mrjob.folder / "src" / name).chmod(mode)
        os.utime(mrjob.folder / "src" / name, (1e9, 1e9))
    mrjob("distcp", "-p", "-m", 3, "src", "kept")
    mrjob("distcp", "src", "plain")
    for name, mode in modes.items():
        kept, plain = ((mrjob.folder / top / name).stat() for top in ("kept", "plain"))
        assert (kept.st_mode & 0o777, kept.st_mtime) == (mode, 1e9) and plain.st_mtime > 1e9


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("s", "expected SOURCE... TARGET"),
        ("missing t", "does not exist"),
        ("-update -delete s/none* t", "does not exist"),
        ("-delete s t", "needs -update or -overwrite"),
        ("-update -overwrite s t", "not both"),
        ("-atomic s t", "-atomic is not supported"),
        ("-px s t", "-px is not supported"),
        ("-m 0 s t", "above 0"),
        ("-bandwidth fast s t", "above 0"),
        ("-update s t/sub t2", "would both be copied"),
        ("-update -delete t/sub t", "would remove the source"),
        ("-update -delete link t", "would remove the source"),
        ("s t/sub/a", "only one file"),
        ("-update s u", "is a file, but"),
        ("loop t", "a link to a folder that holds it"),
    ],
)
def test_mistakes_change_nothing(mrjob, line, message):
    for name in "s/a", "t/sub/a", "u/a/b", "loop/file":
        mrjob.write(name, name)
    (mrjob.folder / "link").symlink_to("t/sub")
    (mrjob.folder / "loop/self").symlink_to(".")
    result = mrjob("distcp", *line.split(), status=None)
    assert result.returncode and message in result.stderr
    assert files_below(mrjob.folder / "t") == {"sub/a": b"t/sub/a"}
    assert not (mrjob.folder / "t2").exists()


@pytest.mark.parametrize("scheme", ["objects", "blocks"])
def test_after_a_kill_at_any_change_files_are_whole_and_a_rerun_finishes(mrjob, scheme):
    remote = FolderStore(mrjob, scheme)
    job = ["distcp", "-update", "-delete", write_tree(mrjob), remote.uri("t")]
    for step in itertools.count(1):
        shutil.rmtree(remote.files)
        remote.put("t/a", "old")
        remote.put("t/stale", "old")
        if run_with_fault(mrjob, remote, f"kill {step}", *job) is None:
            break
        left = remote.tree("t")
        assert left["a"] in (b"old", TREE["a"])
        assert all(left.get(name, data) == data for name, data in TREE.items() if name != "a")
        mrjob(*job)
        assert remote.tree("t") == TREE, step
    assert step > 4


def test_a_full_disk_keeps_the_old_files(mrjob):
    write_tree(mrjob)
    mrjob.write("t/a", "old")
    count = mrjob.write("count", bytes(8))
    env = preloading(kind="full", at=1, under=mrjob.folder / "t", count=count)
    said = mrjob("distcp", "-overwrite", "-delete", "src", "t", env=env, status=1).stderr
    assert "No space left" in said
    assert files_below(mrjob.folder / "t") == {"a": b"old"}
