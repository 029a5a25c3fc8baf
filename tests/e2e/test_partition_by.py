"""--partition-by: folder names, every kind of record and format, and any number of partitions."""

import json
import os
import random
import resource
from collections import Counter

import duckdb
import pytest
from arguments import FAR, NO_RETRY
from harness import JOB_COUNTERS, files_below, json_lines
from test_stores import FolderStore

NULL = "__HIVE_DEFAULT_PARTITION__"
AWKWARD = [
    "a b",
    "a/b",
    "../..",
    ".",
    "_x",
    "50%",
    "%41",
    "é+ü",
    "NULL",
    "a=b",
    "x\ny",
    "[*?]",
    " ",
]


def write_jsonl(mrjob, rows, name="in.jsonl"):
    return mrjob.write(name, "".join(json.dumps(row) + "\n" for row in rows))


def convert(mrjob, *args, **options):
    return mrjob("convert", *NO_RETRY, *args, **options)


def read_back(mrjob, path="out"):
    rows = json_lines(mrjob("convert", "--format=jsonl", path, "-").stdout)
    return sorted(rows, key=lambda row: row["id"])


def folders(mrjob):
    return {os.path.dirname(name) for name in files_below(mrjob.folder / "out")} - {""}


@pytest.mark.parametrize("output_format", ["csv", "jsonl", "sequence", "avro", "orc", "parquet"])
def test_rows_come_back_from_every_format(mrjob, output_format):
    chance = random.Random(1)
    rows = [
        {"id": n, "who": chance.choice([*AWKWARD, None]), "note": f"n{n}", "year": 2020 + n % 2}
        for n in range(300)
    ]
    write_jsonl(mrjob, rows)
    convert(mrjob, f"--format={output_format}", "--partition-by=year,WHO", "in.jsonl", "out")
    assert read_back(mrjob) == rows
    assert {"year=2020/who=..%2F..", "year=2021/who=a b", f"year=2020/who={NULL}"} < folders(mrjob)
    assert sorted(os.listdir(mrjob.folder / "out")) == ["_SUCCESS", "year=2020", "year=2021"]


def test_json_numbers_keep_their_spelling(mrjob):
    mrjob.write("in.jsonl", '{"price":1.10,"k":1.50,"zero":-0,"far":2e3,"none":null,"s":"1.0"}\n')
    formats = ["--input-format=jsonl", "--format=jsonl"]
    mrjob("identity", "--reducers=0", *formats, "--partition-by=k", "in.jsonl", "out")
    written = (mrjob.folder / "out/k=1.5/part-m-00000.jsonl").read_text()
    assert written == '{"price":1.10,"zero":-0,"far":2e3,"none":null,"s":"1.0"}\n'


def test_duckdb_reads_the_same_values(mrjob):
    rows = [{"id": n, "who": who} for n, who in enumerate([*AWKWARD, None])]
    write_jsonl(mrjob, rows)
    convert(mrjob, "--format=csv", "--partition-by=who", "in.jsonl", "out")
    assert (mrjob.folder / "out/who=a b/part-m-00000.csv").read_bytes() == b"id\r\n0\r\n"
    found = duckdb.sql(f"SELECT id, who FROM '{mrjob.folder}/out/*/*.csv' ORDER BY id")
    assert found.fetchall() == [(row["id"], row["who"]) for row in rows]


@pytest.mark.parametrize(
    ("column_type", "value", "folder"),
    [
        ("boolean", "true", "true"),
        ("bigint", "-7", "-7"),
        ("float", "0.1", "0.1"),
        ("double", "2.5", "2.5"),
        ("decimal(30,2)", "19.90", "19.90"),
        ("date", "2024-03-01", "2024-03-01"),
        ("timestamp", "2024-03-01T12:00:00.25", "2024-03-01 12%3A00%3A00.25"),
        ("timestamp with local time zone", "2024-03-01T12:00:00Z", "2024-03-01 12%3A00%3A00Z"),
    ],
)
def test_each_type_has_hives_spelling(mrjob, column_type, value, folder):
    text = mrjob.write("in.csv", f"id,k\r\n1,{value}\r\n").read_bytes()
    schema = f"--schema=id int, k {column_type}"
    convert(mrjob, schema, "--format=csv", "--partition-by=k", "in.csv", "out")
    assert folders(mrjob) == {f"k={folder}"}
    assert convert(mrjob, schema, "--format=csv", "out", "-").stdout == text


@pytest.mark.parametrize(
    ("value", "message"),
    [("", "an empty string"), (NULL, "would be read as null"), ("/" * 80, "over 230 bytes")],
)
def test_a_value_that_no_folder_can_hold_fails(mrjob, value, message):
    write_jsonl(mrjob, [{"id": 1, "k": "a"}, {"id": 2, "k": value}])
    result = convert(mrjob, "--format=csv", "--partition-by=k", "in.jsonl", "out", status=1)
    assert message in result.stderr and not (mrjob.folder / "out").exists()


@pytest.mark.parametrize(
    ("columns", "output", "message"),
    [
        ("nope", "out", 'no column "nope"'),
        ("k,K", "out", "twice"),
        ("k,", "out", "cannot be empty"),
        ("_k", "out", "an underscore"),
        ("tags", "out", "array<"),
        ("k", "-", "needs files in an output folder"),
    ],
)
def test_wrong_columns_are_refused(mrjob, columns, output, message):
    write_jsonl(mrjob, [{"id": 1, "k": "a", "tags": ["x"]}])
    result = convert(
        mrjob, "--format=jsonl", f"--partition-by={columns}", "in.jsonl", output, status=2
    )
    assert message in result.stderr


def test_a_key_or_a_value_without_fields_is_a_column(mrjob):
    mrjob.write("in", "a b a\n")
    mrjob("--partition-by=value", "wordcount", "in", "out")
    parts = {"value=1/part-r-00000": b"b\n", "value=2/part-r-00000": b"a\n"}
    assert files_below(mrjob.folder / "out") == {"_SUCCESS": b""} | parts
    result = mrjob("--partition-by=key,value", "wordcount", "in", "all", status=2)
    assert "names every column" in result.stderr


def test_json_objects_keep_their_other_members_as_they_are(mrjob):
    rest = '"big":123456789012345678901234567890,"price":1.5,"at":{"x":[1,null]}'
    mrjob.write("in.jsonl", '{"k":"x",' + rest + '}\n{"k":7,"other":true}\n{"id":3}\n')
    mrjob(
        "--input-format=jsonl", "--format=jsonl", "--partition-by=k", "identity", "in.jsonl", "out"
    )
    assert files_below(mrjob.folder / "out") == {
        "_SUCCESS": b"",
        "k=x/part-r-00000.jsonl": b"{" + rest.encode() + b"}\n",
        "k=7/part-r-00000.jsonl": b'{"other":true}\n',
        f"k={NULL}/part-r-00000.jsonl": b'{"id":3}\n',
    }


@pytest.mark.parametrize("output_format", ["csv", "orc"])
def test_range_workers_and_spills_change_no_byte(mrjob, output_format):
    chance = random.Random(2)
    lines = (f"{chance.randbytes(40).hex()}\t{chance.randrange(40)}\n" for _ in range(60000))
    mrjob.write("in", "".join(lines))
    job = ["--input-format=keyvalue", f"--format={output_format}", "--partition-by=value"]
    mrjob(*job, "--workers=2", "identity", "in", "out")
    mrjob(*job, "--workers=1", "--memory=16M", "identity", "in", "small")
    mrjob(*job, "--workers=8", "identity", "in", "many")
    assert len(folders(mrjob)) == 40
    assert files_below(mrjob.folder / "many") == files_below(mrjob.folder / "out")
    read = [mrjob("convert", "--format=csv", name, "-").stdout for name in ("out", "small")]
    assert read[0] == read[1] and read[0].count(b"\n") == 60001


def test_many_partitions_need_few_descriptors_and_get_one_file_from_each_task(mrjob):
    rows = [(n, n * 7919 % 2000) for n in range(100000)]
    mrjob.write("in.csv", "id,k,pad\n" + "".join(f"{n},{k},{'x' * 60}\n" for n, k in rows))
    counters = mrjob.counters(
        *("convert", "--memory=32M", "--workers=2", "--split-size=4M", "--format=csv"),
        *("--partition-by=k", "in.csv", "out"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48)),
    )
    files = files_below(mrjob.folder / "out")
    assert files.pop("_SUCCESS") == b"" and counters[JOB_COUNTERS]["MAP_TASKS"] == 2
    assert set(Counter(map(os.path.dirname, files)).values()) == {2}
    found = [
        (int(line.split(b",")[0]), int(name[2 : name.index("/")]))
        for name, data in sorted(files.items())
        for line in data.splitlines()[1:]
    ]
    assert found == sorted(rows, key=lambda row: f"{row[1]}/")


@pytest.mark.parametrize("scheme", ["objects", "blocks"])
def test_a_table_on_a_store_is_changed_from_other_machines(mrjob, scheme):
    out = FolderStore(mrjob, scheme).uri("out")
    job = [*FAR, "--format=csv", "--partition-by=k"]
    steps = [([], "aab"), (["--append"], "bc"), (["--overwrite=partitions"], "ad")]
    for step, (options, keys) in enumerate(steps):
        write_jsonl(mrjob, [{"id": 10 * step + n, "k": k} for n, k in enumerate(keys)])
        convert(mrjob, *job, *options, "in.jsonl", out)
    kept = {2: "b", 10: "b", 11: "c", 20: "a", 21: "d"}
    assert read_back(mrjob, out) == [{"id": n, "k": k} for n, k in kept.items()]
    result = convert(
        mrjob, "--format=csv", "--partition-by=id", "--append", "in.jsonl", out, status=2
    )
    assert "is partitioned by k, but this job's files are partitioned by id" in result.stderr


@pytest.mark.parametrize(
    ("kind", "ours", "theirs", "other"),
    [
        (
            "timestamp with local time zone",
            "2024-03-01T12:00:00Z",
            "2024-03-01%2012%3A00%3A00%2B00",
            "2024-03-01%2012%3A00%3A00%2B01",
        ),
        (
            "timestamp",
            "2024-03-01T12:00:00",
            "2024-03-01T12%3a00%3a00.0",
            "2024-03-01 13%3A00%3A00",
        ),
        ("double", "1.5", "1.50", "1.51"),
        ("int", "3", "03", "30"),
    ],
)
def test_a_partition_is_replaced_however_its_value_is_spelled(mrjob, kind, ours, theirs, other):
    for number, folder in enumerate([f"s=1/k={theirs}", f"s=1/k={other}", f"s=01/k={theirs}"]):
        mrjob.write(f"out/{folder}/old.csv", f"id\n{number}\n")
    mrjob.write("in.csv", f"id,s,k\n9,1,{ours}\n")
    options = [f"--schema=id int, s string, k {kind}", "--partition-by=s,k", "--format=csv"]
    convert(mrjob, *options, "--overwrite=partitions", "in.csv", "out")
    files = (mrjob.folder / "out").rglob("*.csv")
    assert sorted(file.read_text().split()[1] for file in files) == ["1", "2", "9"]


def test_a_partition_that_duckdb_spelled_its_own_way_is_replaced(mrjob):
    old = "SELECT * FROM (VALUES (1, 'é x'), (2, 'b')) t(id, k)"
    duckdb.sql(f"COPY ({old}) TO '{mrjob.folder}/out' (FORMAT csv, PARTITION_BY k)")
    write_jsonl(mrjob, [{"id": 3, "k": "é x"}])
    convert(mrjob, "--format=csv", "--partition-by=k", "--overwrite=partitions", "in.jsonl", "out")
    assert read_back(mrjob) == [{"id": 2, "k": "b"}, {"id": 3, "k": "é x"}]
