"""`mrjob archive` and har://. Hadoop's own archives are in tests/interop."""

import gzip

import pytest
from copy_cases import write_tree
from harness import files_below, parts
from test_front_ends import front_end
from test_stores import FolderStore

MAKE = ("archive", "-archiveName", "a.har", "-p")


@pytest.fixture
def archive(mrjob):
    mrjob(*MAKE, write_tree(mrjob), "to")
    return mrjob.folder / "to/a.har"


def test_files_split_decompress_and_match_globs_as_loose_ones_do(mrjob):
    text = b"".join(b"%d word\n" % number for number in range(3000))
    for name, data in ("x/1.log", text), ("x/2.log.gz", gzip.compress(text)), ("y/3.log", b"z\n"):
        mrjob.write(f"data/in/{name}", data)
    mrjob.write("data/other", "left out")
    mrjob(*MAKE, "data", "in/x", "in/y/*", "in/x/1.log", "to")
    top = f"har://{mrjob.folder}/to/a.har"
    job = ("identity", "--reducers=0", "--split-size=9000", "-Dmrjob.splits.alone=true")
    mrjob(*job, "data/in/*/*.log*", "loose")
    mrjob(*job, f"{top}/in/*/*.log*", "packed")
    assert parts(mrjob.folder / "packed") == parts(mrjob.folder / "loose")
    assert mrjob("fs", "-ls", "-C", top).stdout.decode() == f"{top}/in\n"


def test_an_archive_is_copied_but_not_read_as_a_plain_folder(mrjob, archive):
    for folder in archive, "to":
        assert "a.har is a Hadoop archive" in mrjob.fails("wordcount", folder, "out", status=2)
    mrjob("distcp", archive, "copy.har")
    assert files_below(mrjob.folder / "copy.har") == files_below(archive)


def test_an_archive_is_not_changed(mrjob, archive):
    before = files_below(archive)
    assert "already exists" in mrjob(*MAKE, "src", "to", status=2).stderr
    for line in ["-rm", f"har://{archive}/a"], ["-put", "-", f"har://{archive}/new"]:
        assert "read-only" in mrjob("fs", *line, status=1).stderr
    assert "read-only" in mrjob("wordcount", "src", f"har://{archive}/out", status=2).stderr
    assert files_below(archive) == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-archiveName a -p src to", "a name like logs.har"),
        ("-archiveName a.har src to", "expected -archiveName"),
        ("-archiveName a.har -p src/a to", "-p needs a folder"),
        ("-archiveName a.har -p src/sub ../a to", "relative path inside"),
        ("-archiveName a.har -p src missing to", "does not exist"),
    ],
)
def test_mistakes_are_refused(mrjob, line, message):
    write_tree(mrjob)
    assert message in mrjob.fails("archive", *line.split(), status=2)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("part-0", lambda data: data[:-1], "cut short"),
        ("_index", lambda data: data[:-20], "does not have the size"),
        ("_index", lambda data: data.replace(b"part-0", b"../a.x"), "is damaged"),
        ("_index", lambda data: data.replace(b" sub ", b" ../ "), "is damaged"),
        ("_index", lambda data: data.replace(b"%2Fa ", b"%2Fb "), "is damaged"),
        ("_masterindex", lambda data: b"4" + data[1:], "version"),
    ],
)
def test_damage_is_named(mrjob, archive, name, damage, message):
    (archive / name).write_bytes(damage((archive / name).read_bytes()))
    result = mrjob("distcp", f"har://{archive}", "back", status=None)
    assert result.returncode and message in result.stderr


def test_the_front_end_keeps_to_its_stand_in_for_hdfs(mrjob):
    mrjob.write("root/data/logs/a", "one\n")
    front_end(mrjob, "hadoop archive -archiveName logs.har -p /data logs /archives")
    assert front_end(mrjob, "hadoop fs -cat har:///archives/logs.har/logs/*") == "one\n"
    front_end(mrjob, "hadoop distcp -update har:/archives/logs.har/logs /copy")
    assert files_below(mrjob.folder / "root/copy") == {"a": b"one\n"}


def test_a_local_parent_is_not_looked_for_on_the_default_file_system(mrjob):
    default = f"-Dfs.defaultFS={FolderStore(mrjob, 'blocks').uri('')}"
    mrjob.write("in/a", "one\n")
    here = mrjob.folder.as_uri()
    mrjob(*MAKE, here, default, "in", f"{here}/out")
    assert mrjob("fs", "-cat", f"har://{mrjob.folder}/out/a.har/in/a").stdout == b"one\n"
