"""Tables of a real HBase, through its REST gateway, as in docs/hbase.md."""

import contextlib
import json
import random
import re
import struct
import subprocess

import pytest
from fault_proxy import Fault, FaultProxy, flaky
from harness import JOB_COUNTERS, PROGRAM, ROOT, json_lines
from postgres_server import Postgres
from real_hbase import HBase

CUTS = [b"u0500", b"u1500", b"u1500\0", b"\xc3"]
ODD_KEYS = ["*", "schema", "a/b,c?d%", "u1500\0", "é", "\x01", "k" * 32000]
USERS = {
    key.encode(): {b"f:name": f"{key[:9]}\tnamed\n".encode(), b"f:n": b"%d" % number}
    | {b"g:t%d" % tag: b"\\N" * tag for tag in range(number % 3)}
    for number, key in enumerate([f"u{number:04}" for number in range(2000)] + ODD_KEYS)
}
SCHEMA = "--schema=id string, name string, n int, tags map<string,string>"
MAPPING = "-Dhbase.columns.mapping=:key,f:name,f:n,g:"
KILLED = """#include <mr.h>
#include <signal.h>
static void map(mr_task *task, mr_value offset, mr_value line)
{
    bool is_first = mr_info(task)->attempt == 0;
    mr_emit(task, mr_null(), mr_row(is_first ? mr_string("lost") : line, mr_long(offset.integer)));
    if (mr_equals(line, "fail"))
        mr_fail(task, "told to fail");
    if (is_first && offset.integer > 400000)
        raise(SIGKILL);
}
MR_JOB(.name = "killed", .map = map, .key_type = "NullWritable",
       .value_type = "row:id string, `f:at` bigint", .reducers = MR_MAP_ONLY);
"""


@pytest.fixture(scope="module")
def hbase(tmp_path_factory):
    server = HBase(tmp_path_factory.mktemp("hbase"))
    try:
        server.users = server.create("users", "f,g", CUTS)
        server.put("users", USERS, timestamp=1000)
        yield server
    finally:
        server.close()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/hbase.md").read_text(), re.DOTALL)


def family(cells, name):
    return {key[2:].decode(): data.decode() for key, data in cells.items() if key[:1] == name}


def user_rows():
    rows = sorted(USERS.items())
    return [
        {"key": key.decode(), "f": family(row, b"f"), "g": family(row, b"g")} for key, row in rows
    ]


def printed(mrjob, *args):
    return json_lines(mrjob("convert", "--format=jsonl", *args, "-").stdout)


def through(proxy, table):
    return f"{proxy.url.replace('http', 'hbase')}/{table}"


def test_a_table_goes_to_parquet_and_back(mrjob, hbase):
    counters = mrjob.counters("convert", "--format=parquet", hbase.users, "users")
    assert counters[JOB_COUNTERS]["TOTAL_LAUNCHED_MAPS"] == len(CUTS) + 1
    assert printed(mrjob, "users") == user_rows()
    copy = f"hbase://{hbase.address}/copy"
    assert "has no table copy; create it" in mrjob("convert", "users", copy, status=None).stderr
    for _ in range(2):
        mrjob("convert", "-Dhbase.create.table=true", "users", copy)
        assert hbase.rows("copy") == USERS
    assert json_lines(mrjob("cat", copy).stdout) == user_rows()


@pytest.mark.parametrize(
    "option, keys",
    [
        ("--where=id > 'u0498' AND id <= 'u0501'", ["u0499", "u0500", "u0501"]),
        ("--where=id >= 'u1499' AND id < 'u1501'", ["u1499", "u1500", "u1500\0"]),
        ("--where=id IN ('u0007', 'u0005')", ["u0005", "u0007"]),
        ("--where=id < ''", []),
        (r"-Dhbase.mapreduce.scan.row.stop=\x2b", ["\x01", "*"]),
        (r"-Dhbase.mapreduce.scan.row.start=u1999", ["u1999", "é"]),
        ("-Dhbase.mapreduce.scan.timerange.start=1001", []),
        ("-Dhbase.mapreduce.scan.timerange.end=1000", []),
    ],
)
def test_ranges_are_pushed_down(mrjob, hbase, option, keys):
    with FaultProxy(f"http://{hbase.address}") as proxy:
        rows = printed(mrjob, SCHEMA, MAPPING, option, through(proxy, "users"))
    assert [row["id"] for row in rows] == keys
    assert sum(each.reply_size for each in proxy.requests if "scanner" in each.target) < 1000


def test_only_mapped_cells_are_fetched(mrjob, hbase):
    options = ["--schema=n int, id string", "-Dhbase.columns.mapping=f:n, :key"]
    with FaultProxy(f"http://{hbase.address}") as proxy:
        seen = []
        proxy.rule = lambda request: setattr(request, "rewrite", lambda x: seen.append(x) or x)
        rows = printed(mrjob, *options, through(proxy, "users"))
    assert sorted(row["n"] for row in rows) == list(range(len(USERS)))
    assert b"named" not in b"".join(seen)
    both = ["--schema=id string, n int, f map<string,string>", "-Dhbase.columns.mapping=f:n,f:"]
    assert printed(mrjob, *both, "--where=id = 'u0003'", hbase.users) == [
        {"id": "u0003", "n": 3, "f": family(USERS[b"u0003"], b"f")}
    ]


def test_every_type_is_stored_as_hive_stores_it(mrjob, hbase):
    table = hbase.create("kinds", "f,m")
    cases = [
        ("bigint", ":key#b", -2, struct.pack(">q", -2)),
        ("boolean", "f:a#b", True, b"\1"),
        ("tinyint", "f:b#b", -128, b"\x80"),
        ("smallint", "f:c#binary", -300, struct.pack(">h", -300)),
        ("int", "f:d#b", 70000, struct.pack(">i", 70000)),
        ("float", "f:e#b", -1.5, struct.pack(">f", -1.5)),
        ("double", "f:f#b", 0.1, struct.pack(">d", 0.1)),
        ("binary", "f:g#b", "ab", b"ab"),
        ("boolean", "f:h", False, b"false"),
        ("decimal(9,2)", "f:i#b", 19.99, b"19.99"),
        ("date", "f:j", "2024-02-29", b"2024-02-29"),
        ("timestamp", "f:k", "2024-02-29T01:02:03.25", b"2024-02-29 01:02:03.25"),
        ("array<int>", "f:l", [1, None, 3], b"1\2\\N\0023"),
        ("string", "f:m:n", "", b""),
        ("string", "f:none", None, None),
        ("map<int,int>", "m:#b:s", {"1": 2}, None),
    ]
    options = [
        "--schema=" + ",".join(f"c{number} {case[0]}" for number, case in enumerate(cases)),
        "-Dhbase.columns.mapping=" + ",".join(case[1] for case in cases),
    ]
    row = {f"c{number}": case[2] for number, case in enumerate(cases)}
    mrjob("convert", *options, mrjob.write("in.jsonl", json.dumps(row)), table)
    cells = {name.split("#")[0].encode(): data for _, name, _, data in cases[1:-2]}
    cells |= {b"m:\0\0\0\1": b"2"}
    assert hbase.rows("kinds") == {cases[0][3]: cells}
    assert printed(mrjob, *options, table) == [row]


def test_bad_cells_are_named_or_skipped(mrjob, hbase):
    options = ["--schema=id string, n tinyint", "-Dhbase.columns.mapping=:key,f:n"]
    options += ["--where=id >= 'u0126' AND id < 'u0130'", hbase.users]
    said = mrjob("convert", "--format=csv", *options, "out", status=1).stderr
    assert 'the row "u0128", column "n"' in said
    mrjob("convert", "--format=csv", "--skip-bad-records=2", *options, "out")
    assert [line for line in mrjob.lines() if line != "id,n"] == ["u0126,126", "u0127,127"]


def test_job_code_looks_up_rows(mrjob, hbase):
    keys = ["u0001", "u000", "*", "schema", "a/b,c?d%", "é", "", "z" * 40000]
    job = mrjob.write("lookup.c", blocks("c")[0])
    options = [f"-Dmrjob.hbase.gateway={hbase.address}", "--reducers=0"]
    mrjob(*options, job, mrjob.write("keys", "\n".join(keys)), "out")
    found = dict(line.split("\t") for line in mrjob.lines())
    assert {key: json.loads(cells) for key, cells in found.items()} == {
        key: family(USERS[key.encode()], b"f") for key in keys if key.encode() in USERS
    }


def test_the_manuals_commands(mrjob, hbase):
    env = mrjob.env | {"GATEWAY": hbase.address, "PATH": f"{PROGRAM.parent}:{mrjob.env['PATH']}"}
    said = subprocess.check_output(["sh", "-ec", blocks("sh")[0]], cwd=mrjob.folder, env=env)
    assert said.count(b"named") == 100 and b"u0007" in mrjob.output("names")
    assert hbase.rows("users_again") == USERS


def test_a_table_of_hives(mrjob, hbase):
    options = ["sql", "--warehouse=wh", f"-Dmrjob.hbase.gateway={hbase.address}", "-e"]
    said = mrjob(*options, f"{blocks('sql')[0]} DROP TABLE totals")
    assert said.stdout == b"u0003\t3\t0\nu0004\t4\t1\n" and "no effect" not in said.stderr
    assert hbase.rows("totals") == {
        b"%d" % tags: {
            b"t:users": struct.pack(">q", sum(len(row) - 2 == tags for row in USERS.values()))
        }
        for tags in range(3)
    }


def test_a_bad_cell_fails_only_a_query_that_uses_it(mrjob, hbase):
    options = ["sql", "--warehouse=wh", f"-Dmrjob.hbase.gateway={hbase.address}", "-e"]
    mrjob(
        *options,
        """CREATE EXTERNAL TABLE users (id string, n tinyint, tags map<int,string>)
        STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler'
        WITH SERDEPROPERTIES ('hbase.columns.mapping' = ':key,f:n,g:')""",
    )
    assert mrjob(*options, "SELECT count(id) FROM users").stdout == b"%d\n" % len(USERS)
    assert mrjob(*options, "SELECT n FROM users WHERE id IN ('u0127', '*x')").stdout == b"127\n"
    said = mrjob(*options, "SELECT n FROM users WHERE id = 'u0128'", status=1).stderr
    assert 'the row "u0128", column "n"' in said


def test_sqoop_imports_a_table(mrjob, hbase):
    with contextlib.closing(Postgres()) as source:
        source.sql("""CREATE TABLE t (a int, b text, price numeric(5, 2), note text);
            INSERT INTO t VALUES (1, 'x', 2.5, NULL), (2, 'y', 4, 'é');
            ALTER TABLE t ADD at timestamptz;
            UPDATE t SET at = '2024-03-01 12:00Z' WHERE a = 1""")
        words = f"""sqoop import -Dmrjob.hbase.gateway={hbase.address} --connect {source.jdbc}
            --table t -m 1 --hbase-table sqooped --column-family f --hbase-row-key a,b"""
        env = source.env | {"TZ": "Asia/Tokyo"}
        assert "no effect" not in mrjob(*words.split(), "--hbase-create-table", env=env).stderr
    assert hbase.rows("sqooped") == {
        b"1_x": {b"f:price": b"2.50", b"f:at": b"2024-03-01 21:00:00"},
        b"2_y": {b"f:price": b"4.00", b"f:note": "é".encode()},
    }


def test_only_winning_attempts_are_written(mrjob, hbase):
    table = hbase.create("winners", "f")
    lines = [f"{number % 1500:0400}" for number in range(3000)]
    job = mrjob.write("killed.c", KILLED)
    mrjob(job, mrjob.write("bad", "\n".join([*lines, "fail"])), table, status=1)
    assert hbase.rows("winners") == {}
    counters = mrjob.counters(job, mrjob.write("in", "\n".join(lines)), table)
    assert counters[JOB_COUNTERS]["NUM_FAILED_MAPS"] > 0
    last = {line.encode(): {b"f:at": b"%d" % (401 * at)} for at, line in enumerate(lines)}
    assert hbase.rows("winners") == last


@pytest.mark.parametrize("seed", range(2))
def test_cut_connections_lose_and_repeat_nothing(mrjob, hbase, seed):
    hbase.create(f"cut{seed}", "f,g")
    with FaultProxy(f"http://{hbase.address}", flaky(seed, 0.15)) as proxy:
        assert printed(mrjob, through(proxy, "users")) == user_rows()
        mrjob("convert", through(proxy, "users"), through(proxy, f"cut{seed}"))
    assert {Fault.LOSE_REPLY, Fault.CUT_REPLY} <= {each.fault for each in proxy.requests}
    assert hbase.rows(f"cut{seed}") == USERS


@pytest.mark.parametrize("status", [204, 404])
def test_a_scanner_that_ends_early_is_replaced(mrjob, hbase, status):
    dice = random.Random(status)
    used = set()

    def rule(request):
        scanner = request.target.partition("?")[0]
        if "?n=" in request.target and scanner in used and dice.random() < 0.5:
            request.answer = (status, b"")
        used.add(scanner)

    with FaultProxy(f"http://{hbase.address}", rule) as proxy:
        assert printed(mrjob, through(proxy, "users")) == user_rows()
    assert any(each.answer for each in proxy.requests)


@pytest.mark.parametrize(
    "text, option, words",
    [
        ("id,a\n1,x\n", "-Dhbase.column.family=h", 'no column family "h"'),
        ("id,a\n1,x\n", "-Dhbase.row.key=id", "the column a needs a family"),
        ("id,f:a\n1,x\n", "-Dhbase.row.key=b", "names b twice, or it is no column"),
        ("id,f:a\n1,x\n", "--overwrite", "leave out --overwrite"),
        ("id,f:a\n1,x\n,y\n", "--workers=1", "the column id is null"),
        ("id,f:a\n1,x\n2,\n", "--workers=1", "a key and only nulls"),
        ("id,f:a\n1,x\n", "-Dhbase.client.keyvalue.maxsize=9", "a cell has 29 bytes"),
        ("id,a\n1,x\n", "-Dhbase.columns.mapping=:key,f:a,f:b", "is for 3 columns"),
        ("id,a\n1,x\n", "-Dhbase.columns.mapping=:key,f:", "must be a map"),
        ("id,a\n1,x\n", "-Dhbase.columns.mapping=:key,:timestamp", ":timestamp is not supported"),
        ("id,a\n1,x\n", "-Dhbase.columns.mapping=:key,f:a#x", "neither string nor binary"),
    ],
)
def test_what_cannot_be_written_changes_nothing(mrjob, hbase, text, option, words):
    result = mrjob("convert", option, mrjob.write("in.csv", text), hbase.users, status=None)
    assert result.returncode and words in result.stderr
    assert printed(mrjob, "--where=key = '1'", hbase.users) == []


def test_what_cannot_be_read_is_named(mrjob, hbase):
    def why(*args):
        return mrjob("convert", "--format=csv", *args, "out", status=None).stderr

    assert "HBase has no table none" in why(f"hbase://{hbase.address}/none")
    assert 'no column family "h"' in why("--schema=id string, `h:a` int", hbase.users)
    assert "give them with --schema" in why(MAPPING, hbase.users)
    assert "-D mrjob.hbase.gateway=HOST:PORT" in why("hbase:///users")
    assert "GATEWAY:PORT/TABLE" in why(f"{hbase.users}/row")
    said = why(f"hbase://me:secret@{hbase.address}/users")
    assert "no user or password" in said and "secret" not in said
