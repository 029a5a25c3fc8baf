"""Hive's statements on the default catalogue. Most tables are alike, so queries share code."""

import fcntl
import gzip
import os
import shutil
import sqlite3
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import BUILD, files_below, finish
from waiting import wait_for

BY_DAY = "CREATE TABLE t (word string) PARTITIONED BY (day string);"
FILLED = BY_DAY + "INSERT INTO t VALUES ('a1', 'a'), ('b1', 'b');"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


class Warehouse:
    def __init__(self, mrjob):
        self.mrjob = mrjob
        self.folder = mrjob.folder / "wh"

    def __call__(self, statements, *options):
        """The printed lines, with a space for each tab."""
        result = self.mrjob("sql", "--warehouse=wh", *options, "-e", statements)
        assert result.stderr == ""
        return [" ".join(line.split()) for line in result.stdout.decode().splitlines()]

    def rows(self, table="t"):
        return sorted(self(f"SELECT * FROM {table}"))

    def data(self):
        """Every file but the warehouse's own."""
        found = files_below(self.folder).items()
        return {path: data for path, data in found if not path.startswith(".mrjob/")}

    def refuses(self, statements, said, status=2):
        before = self.data()
        assert said in self.mrjob("sql", "--warehouse=wh", "-e", statements, status=status).stderr
        assert self.data() == before

    def start(self, statements):
        return self.mrjob.start("sql", "--warehouse=wh", "-e", statements, stdout=subprocess.PIPE)


@pytest.fixture
def wh(mrjob, cache):
    mrjob.env["XDG_CACHE_HOME"] = str(cache)
    return Warehouse(mrjob)


def test_inserts_add_and_replace_only_their_partitions(wh):
    wh(FILLED + "INSERT INTO t VALUES ('a2', 'a'), ('n', NULL), ('odd', '../x=%/y')")
    wh("INSERT OVERWRITE TABLE t PARTITION (day) VALUES ('b2', 'b'), ('c2', 'c')")
    assert wh.rows() == [
        "a1 a",
        "a2 a",
        "b2 b",
        "c2 c",
        "n __HIVE_DEFAULT_PARTITION__",
        "odd ../x=%/y",
    ]
    names = ["..%2Fx%3D%25%2Fy", "__HIVE_DEFAULT_PARTITION__", "a", "b", "c"]
    folders = [f"day={name}" for name in names]
    assert wh("SHOW PARTITIONS t") == sorted(os.listdir(wh.folder / "t")) == folders
    wh("""INSERT OVERWRITE TABLE t PARTITION (day='a') SELECT word FROM t WHERE day = 'none';
        INSERT OVERWRITE TABLE t PARTITION (day='b') IF NOT EXISTS
            SELECT word FROM t WHERE day = 'z';
        ALTER TABLE t DROP PARTITION (day < 'a'), PARTITION (day = '__HIVE_DEFAULT_PARTITION__')""")
    assert wh.rows() == ["b2 b", "c2 c"]
    assert wh("SHOW PARTITIONS t") == sorted(os.listdir(wh.folder / "t")) == folders[2:]
    wh.refuses("INSERT OVERWRITE TABLE t VALUES ('b3', 'b'), ('x', '')", "an empty string", 1)
    wh("TRUNCATE TABLE t PARTITION (day='b')")
    assert wh.rows() == ["c2 c"]


@pytest.mark.parametrize("form", ["TEXTFILE", "SEQUENCEFILE", "JSONFILE", "AVRO", "PARQUET", "ORC"])
def test_each_format_keeps_its_values(wh, form):
    wh(f"""CREATE TABLE t (n int, s varchar(3), a array<bigint>, extra date)
            PARTITIONED BY (price decimal(5,2), hour int) STORED AS {form};
        INSERT INTO t PARTITION (hour=03, price) (s, n, a, price)
            SELECT 'abcdef', '7', array(1, 2), 1.50""")
    assert wh("SELECT * FROM t; SHOW PARTITIONS t") == [
        "7 abc [1,2] NULL 1.50 3",
        "price=1.5/hour=3",
    ]


def test_several_inserts_share_a_scan_and_commit_together(wh):
    wh(FILLED + "CREATE TABLE u LIKE t; CREATE TABLE n (n int)")
    several = """FROM t x INSERT INTO u SELECT x.word, day WHERE day = 'a'
        INSERT OVERWRITE LOCAL DIRECTORY 'out' ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
            SELECT *
        INSERT INTO n SELECT substr(word, {})"""
    assert sum("maps default.t" in line for line in wh("EXPLAIN " + several.format(2))) == 1
    wh.mrjob.write("out/old", "old\n")
    wh.refuses(several.format(1), "a1", 1)
    assert files_below(wh.mrjob.folder / "out") == {"old": b"old\n"}
    wh(several.format(2))
    assert wh.rows("u") == ["a1 a"]
    assert b"".join(files_below(wh.folder / "n").values()) == b"1\n1\n"
    written = b"".join(files_below(wh.mrjob.folder / "out").values())
    assert sorted(written.split()) == [b"a1,a", b"b1,b"]


def test_load_copies_local_files_and_moves_others(wh, mrjob):
    first, second = mrjob.write("in/a.txt", "one\n"), mrjob.write("more/a.txt", "two\n")
    wh(f"""{BY_DAY} LOAD DATA LOCAL INPATH 'in/*.txt' INTO TABLE t PARTITION (day='a');
        LOAD DATA INPATH 'more' INTO TABLE t PARTITION (day='a')""")
    assert wh.data() == {"t/day=a/a.txt": b"one\n", "t/day=a/a_copy_1.txt": b"two\n"}
    assert first.exists() and not second.exists()
    wh("LOAD DATA INPATH 'wh/t/day=a/a.txt' OVERWRITE INTO TABLE t PARTITION (day='a')")
    mrjob.write("keyed", "three\x01b\n")
    wh("LOAD DATA INPATH 'keyed' INTO TABLE t; CREATE TABLE p (word string) STORED AS PARQUET")
    assert wh.rows() == ["one a", "three b"] and not (mrjob.folder / "keyed").exists()
    pq.write_table(pa.table({"word": ["x"]}), mrjob.folder / "x.parquet")
    wh.refuses("LOAD DATA INPATH 'x.parquet' INTO TABLE t PARTITION (day='a')", "stored as text")
    wh.refuses("LOAD DATA INPATH 'in' OVERWRITE INTO TABLE p", "a.txt")
    mrjob.write("in/day=b/a", "four\n")
    wh.refuses("LOAD DATA INPATH 'in' INTO TABLE t PARTITION (day='a')", "day=b is a subfolder")
    wh.refuses("LOAD DATA INPATH 'nothing' OVERWRITE INTO TABLE p", "does not exist")


def test_partitions_have_their_own_places_and_formats(wh, mrjob):
    mrjob.write("logs/day=wrong/1/a", "x\n")
    (mrjob.folder / "columns").mkdir()
    pq.write_table(pa.table({"day": ["wrong"], "word": ["y"]}), mrjob.folder / "columns/a.parquet")
    logs = mrjob.folder / "logs"
    wh(f"""{FILLED} ALTER TABLE t ADD PARTITION (day='c') LOCATION '{logs}'
            PARTITION (day='d') LOCATION '{logs}' PARTITION (day='e');
        ALTER TABLE t PARTITION (day='e') SET LOCATION 'columns';
        ALTER TABLE t PARTITION (day='e') SET FILEFORMAT PARQUET""")
    assert wh.rows() == ["a1 a", "b1 b", "x c", "x d", "y e"]
    assert wh("SELECT * FROM t WHERE day = 'e'") == ["y e"]
    wh.refuses("INSERT INTO t VALUES ('z', 'e'), ('z', 'a')", "another storage format")
    wh("CREATE EXTERNAL TABLE e (day string, word string) LOCATION 'logs/day=wrong'")
    assert wh.rows("e") == ["x NULL"]
    wh("ALTER TABLE t DROP PARTITION (day='c'); DROP TABLE t; DROP TABLE e")
    assert wh.data() == {} and files_below(logs) and files_below(mrjob.folder / "columns")


def test_partitions_are_pruned_before_they_are_listed(wh):
    added = " ".join(f"PARTITION (day='2024-03-{1 + n % 30:02}', n={n})" for n in range(60))
    wh("CREATE TABLE t (word string) PARTITIONED BY (day string, n int)")
    wh(f"ALTER TABLE t ADD {added}")
    for folder in wh.folder.glob("t/*/*"):
        (folder / "file").symlink_to("listing this fails")
    (wh.folder / "t/day=2024-03-08/n=7/file").unlink()
    (wh.folder / "t/day=2024-03-08/n=7/file").write_text("x\n")
    wh.refuses("SELECT * FROM t", "broken symbolic link")
    for test in (
        "day = '2024-03-08' AND n < 30",
        "n IN (7, 100) OR (word = 'y' AND n IS NULL)",
        "NOT n <> 7.0",
        "day BETWEEN DATE '2024-03-08' AND DATE '2024-03-08' AND n <= 36",
    ):
        assert "maps default.t (2 B)" in wh(f"EXPLAIN SELECT * FROM t WHERE {test}"), test
    wh("CREATE TABLE u LIKE t")
    both = "FROM t INSERT INTO u SELECT * WHERE n = 7 INSERT INTO u SELECT * WHERE n = 70"
    assert "maps default.t (2 B)" in wh(f"EXPLAIN {both}")
    computed = "day = date_sub('2024-03-09', 1) AND n % 30 = n"
    assert wh(f"SELECT * FROM t WHERE {computed}") == ["x 2024-03-08 7"]


def test_a_table_over_a_job_s_output_needs_one_statement(wh, mrjob):
    mrjob.write("in.csv", "word,day\nx,a\ny,b\n")
    mrjob("convert", "--format=parquet", "--partition-by=day", "in.csv", "out")
    wh("CREATE EXTERNAL TABLE t LOCATION 'out'")
    assert wh.rows() == ["x a", "y b"]
    (mrjob.folder / "out/day=a").rename(mrjob.folder / "out/day=c")
    found = ["Partitions not in metastore: t:day=c", "Partitions missing from filesystem: t:day=a"]
    assert wh("MSCK TABLE t; MSCK REPAIR TABLE t SYNC PARTITIONS; MSCK TABLE t") == found * 2
    assert wh.rows() == ["x c", "y b"]
    mrjob.write("out/stray/a", "")
    wh.refuses("MSCK REPAIR TABLE t", "out/stray is not a folder day=VALUE")
    wh.refuses("TRUNCATE TABLE t", "is external")


def test_views_and_temporary_tables(wh):
    wh(f"""CREATE DATABASE d; USE d; {FILLED}
        CREATE VIEW v (w, d) AS SELECT * FROM t -- all; of it
        ; CREATE VIEW default.w AS WITH t AS (SELECT * FROM v) SELECT * FROM t;
        CREATE VIEW plain AS SELECT * FROM t; ALTER TABLE t ADD COLUMNS (more int)""")
    assert wh.rows("w") == wh.rows("d.plain") == ["a1 a", "b1 b"]
    assert wh("SHOW VIEWS IN d; SHOW COLUMNS IN w") == ["plain", "v", "w", "d"]
    wh.refuses("CREATE OR REPLACE VIEW d.v AS SELECT * FROM w", "would read itself")
    wh.refuses("INSERT INTO w VALUES ('a', 'b')", "is a view")
    before = wh.data()
    hiding = """USE d; CREATE TEMPORARY TABLE t (word string) PARTITIONED BY (day string);
        INSERT INTO t VALUES ('x', 'y'), ('x', 'y'); SELECT * FROM t"""
    assert wh(hiding) == ["x y", "x y"]
    assert wh.data() == before and sorted(os.listdir(wh.folder)) == [".mrjob", "d.db"]
    assert wh("SELECT current_database()", "--database=D") == ["d"]
    wh.refuses("DROP DATABASE d", "still has tables")
    assert wh("DROP DATABASE d CASCADE; SHOW DATABASES") == ["default"]
    assert os.listdir(wh.folder) == [".mrjob"]


def test_renaming_moves_a_managed_table_s_files(wh):
    wh(f"""{FILLED} CREATE DATABASE d; ALTER TABLE t RENAME TO d.u;
        ALTER TABLE d.u PARTITION (day='a') RENAME TO PARTITION (day='c');
        ALTER TABLE d.u CHANGE word name string COMMENT 'it\\'s';
        CREATE TABLE copy PARTITIONED BY (day) STORED AS ORC AS SELECT * FROM d.u;
        ANALYZE TABLE copy PARTITION (day) COMPUTE STATISTICS""")
    assert wh.rows("d.u") == wh.rows("copy") == ["a1 c", "b1 b"]
    folders = {os.path.dirname(path) for path in wh.data()}
    assert folders == {f"{table}/day={day}" for table in ("d.db/u", "copy") for day in "bc"}
    assert {"numRows 1", "numFiles 1"} < set(wh("DESCRIBE FORMATTED copy PARTITION (day='c')"))
    assert wh("DESCRIBE d.u")[:2] == ["name string it's", "day string"]


def test_a_nested_varchar_keeps_the_rest_of_its_type(wh):
    declared = "struct<`a b`:varchar(3),c:timestamp with local time zone>"
    assert wh(f"CREATE TABLE t (s {declared}); DESCRIBE t") == [f"s {declared}"]


def test_a_tables_format_is_inferred_from_a_whole_extension(wh, mrjob):
    mrjob.write("trees/a.orchard.jsonl", '{"n": 1}\n')
    assert wh("CREATE EXTERNAL TABLE t LOCATION 'trees'; SELECT n FROM t") == ["1"]


def test_show_create_table_makes_the_table_again(wh):
    wh(r"""CREATE EXTERNAL TABLE t (`a b` struct<x:varchar(2)> COMMENT 'x;\'', n INTEGER,
            PRIMARY KEY (n) DISABLE NOVALIDATE) COMMENT 'c' PARTITIONED BY (day date)
        CLUSTERED BY (n) SORTED BY (n DESC) INTO 4 BUCKETS
        ROW FORMAT DELIMITED FIELDS TERMINATED BY '\002' NULL DEFINED AS ''
        TBLPROPERTIES ('k'='v')""")
    shown = wh("SHOW CREATE TABLE t")
    assert "`a b` struct<x:varchar(2)> COMMENT 'x\\;\\''," in shown and "`n` DESC)" in shown
    assert wh(f"DROP TABLE t; {' '.join(shown)}; SHOW CREATE TABLE t") == shown
    assert wh("SHOW TBLPROPERTIES t('k'); SHOW TABLES LIKE 'x|T*'; SHOW TABLES 'x%'") == [
        "k v",
        "t",
    ]


def test_variables_and_added_files(wh, mrjob):
    mrjob.env["DAY"] = "b"
    mrjob.write("tools/twice", "#!/bin/sh\nsed p\n").chmod(0o755)
    script = """SET hivevar:day=${env:DAY}; SET own.word=${first}; ADD JAR any.jar;
        ADD FILE tools/twice; ADD FILE tools/twice; SET hivevar:day;
        SELECT TRANSFORM('${hiveconf:own.word} ${day} ${other}') USING 'twice' AS (line);
        EXIT; no statement"""
    assert wh(script, "--hivevar", "first=a") == ["hivevar:day=b", *["a b ${other}"] * 2]


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("CREATE TABLE `../x` (a int)", "cannot name a table"),
        ("CREATE TABLE `a/b` (a int)", "cannot name a table"),
        ("CREATE DATABASE `..`", "cannot name a database"),
        ("ALTER TABLE t RENAME TO `x/y`", "cannot name a table"),
        ("CREATE TABLE t (a int)", "exists already"),
        ("CREATE TABLE u (a int) PARTITIONED BY (a int)", "a"),
        ("CREATE TABLE u (a int) TBLPROPERTIES ('transactional'='true')", "transactional"),
        ("CREATE TABLE u (a int) ROW FORMAT SERDE 'my.SerDe'", "the SerDe my.SerDe"),
        ("CREATE TABLE u (a int NOT NULL)", "NOT NULL is not supported"),
        ("CREATE FUNCTION f AS 'my.Udf'", "CREATE FUNCTION is not supported"),
        ("CREATE TEMPORARY MACRO m() 1", "CREATE TEMPORARY MACRO is not supported"),
        ("CREATE TABLE u (a int) SKEWED BY (b) ON (1)", "no column named b"),
        ("!rm -r wh", "a shell command is not supported"),
        ("SET hive.exec.default.partition.name=none", "=none is not supported"),
        ("SOURCE missing.hql", "cannot read missing.hql"),
        ("ALTER TABLE t CONCATENATE", "CONCATENATE is not supported"),
        ("INSERT INTO t VALUES ('a')", "gives 1 columns, but default.t takes 2"),
        ("INSERT INTO t PARTITION (dya='a') VALUES ('a')", "did you mean day?"),
        ("INSERT INTO t PARTITION (day='${hivevar:day}') VALUES ('a')", "has no value"),
        ("SET hivevar:a=x${a}; SELECT ${a}", "in a circle"),
        ("CREATE TABLE u (a int) LOCATION 'wh'; DROP TABLE u", "holds the warehouse"),
        ("CREATE TABLE u (a int) LOCATION 'wh/t/..'; TRUNCATE u", "holds the warehouse"),
        ("CREATE TABLE u (a int) LOCATION 'wh/t'; DROP TABLE u", "holds the table default.t"),
        ("CREATE TABLE u (a int) LOCATION 'wh/t/day=a'; DROP TABLE t", "the table default.u"),
        ("CREATE TABLE u LOCATION 'wh/t/day=a' AS SELECT * FROM t", "already holds files"),
        ("INSERT OVERWRITE DIRECTORY '.' SELECT 1", "holds the warehouse"),
        ("INSERT OVERWRITE DIRECTORY 'wh/.mrjob/x' SELECT 1", "the warehouse's own files"),
    ],
)
def test_a_mistake_is_refused_and_changes_no_file(wh, mrjob, statement, said):
    mrjob.write("a", "a1\n")
    wh(BY_DAY + "LOAD DATA INPATH 'a' INTO TABLE t PARTITION (day='a')")
    wh.refuses(statement, said)


def test_drop_follows_no_link_out_of_the_table(wh, mrjob):
    kept = mrjob.write("elsewhere/hour=1/kept", "x\n")
    wh("CREATE TABLE t (word string) PARTITIONED BY (day string, hour int)")
    (wh.folder / "t/day=a").symlink_to(kept.parents[1])
    wh("MSCK REPAIR TABLE t")
    wh.refuses("TRUNCATE t", "lies outside the table's folder")
    wh("ALTER TABLE t DROP PARTITION (day='a'); DROP TABLE t")
    assert kept.exists() and not (wh.folder / "t").exists()


def test_a_copy_of_a_warehouse_stands_alone(wh, mrjob):
    wh(FILLED)
    shutil.copytree(wh.folder, mrjob.folder / "copy")
    mrjob("sql", "--warehouse=copy", "DROP TABLE t")
    assert wh.rows() == ["a1 a", "b1 b"]
    catalogue = sqlite3.connect(wh.folder / ".mrjob/catalog.sqlite")
    catalogue.execute("PRAGMA user_version = 2")
    catalogue.close()
    wh.refuses("SHOW TABLES", "has version 2")


def test_of_several_writers_one_wins_whole(wh, mrjob):
    for writer in "0123":
        for name in "abcdefgh":
            mrjob.write(f"in{writer}/{name}", f"{writer}\n")
    loading = "LOAD DATA LOCAL INPATH 'in{}' OVERWRITE INTO TABLE t PARTITION (day='a');"
    creating = BY_DAY.replace("TABLE", "TABLE IF NOT EXISTS")
    writers = [wh.start(creating + loading.format(writer) * 3) for writer in "0123"]
    for writer in writers:
        finish(writer)
    rows = wh.rows()
    assert len(rows) == len(wh.data()) == 8 and len(set(rows)) == 1


def test_an_insert_into_a_table_that_was_altered_meanwhile_is_refused(wh, mrjob):
    wh(FILLED)
    gate = mrjob.write("gate", "")
    script = f'sh -c "touch {gate}.reached; flock {gate} cat"'
    with gate.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        late = wh.start(f"INSERT INTO t SELECT TRANSFORM('x', 'a') USING '{script}' AS (a, b)")
        wait_for(gate.with_suffix(".reached").exists)
        wh("ALTER TABLE t SET FILEFORMAT ORC")
    assert "just dropped or altered default.t" in finish(late, 2)
    assert wh.rows() == ["a1 a", "b1 b"]


def test_a_file_that_is_loaded_again_during_a_query_fails_it(wh, mrjob):
    mrjob.write("a", "old\n")
    load = "LOAD DATA LOCAL INPATH 'a' INTO TABLE t PARTITION (day='a');"
    wh(BY_DAY + load)
    gate = mrjob.write("gate", "")
    script = f'sh -c "cat; touch {gate}.reached; flock {gate} true"'
    with gate.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        late = wh.start(
            f"CREATE TABLE u AS SELECT TRANSFORM(word) USING '{script}' AS (word) FROM t"
        )
        wait_for(gate.with_suffix(".reached").exists)
        mrjob.write("a", "newer\n")
        wh("TRUNCATE t;" + load)
    assert "just changed default.t" in finish(late, 2)
    assert wh("SHOW TABLES") == ["t"]


def test_a_command_keeps_what_would_start_a_comment(wh):
    script = """ADD JAR lib/*.jar; SET a=/logs/*/x; SET b=x--y; SET c=x\\;y; /* a comment */
        SET hivevar:d='1' -- it's a day
        ; SET e=1 -- one; SET a; SET b; SET c; SET hivevar:d; SET e"""
    assert wh(script) == ["a=/logs/*/x", "b=x--y", "c=x;y", "hivevar:d='1'", "e=1"]


def test_reset_forgets_only_what_statements_have_set(wh):
    script = """SET a=2; SET b=3; SET c=4; SET hivevar:d=5; RESET b; SET b; SET c;
        RESET; SET a; SET c; SET hivevar:d"""
    printed = ["b is undefined", "c=4", "a=1", "c is undefined", "hivevar:d=5"]
    assert wh(script, "--hiveconf", "a=1") == printed


def test_source_runs_a_file_in_the_same_session(wh, mrjob):
    mrjob.write("lib/first.hql", "\ufeffCREATE DATABASE ${name}; USE ${name}; SET hivevar:v=1")
    mrjob.write("bad.hql", "\nUSE nowhere;")
    mrjob.write("again.hql", "source again.hql;")
    script = f"SOURCE lib/first.hql; {BY_DAY} SHOW TABLES IN d; SET hivevar:v"
    assert wh(script, "--hivevar", "name=d") == ["t", "hivevar:v=1"]
    wh.refuses("SOURCE bad.hql; DROP DATABASE d CASCADE", "bad.hql, line 2")
    wh.refuses("SOURCE again.hql", "may nest 32 deep")
    assert wh("SHOW TABLES IN d") == ["t"]


def test_dfs_runs_file_commands_and_a_failure_ends_the_script(wh, mrjob):
    mrjob.write("a", "x\n")
    script = "dfs -mkdir -p in/day=a; DFS -put a\n'in/day=a/b c'; dfs -cat in/*/*; SET z"
    assert wh(script) == ["x", "z is undefined"]
    wh.refuses("dfs -rm missing; dfs -rm a", "No such file", status=1)
    assert (mrjob.folder / "a").exists()


def test_negated_classes_of_a_pattern_match_beyond_ascii(wh, mrjob):
    mrjob.write("log/a", "1 José\n")
    script = r"""CREATE EXTERNAL TABLE t (id int, name string)
        ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
        WITH SERDEPROPERTIES ('input.regex'='(\\d+) (\\S+)') LOCATION 'log';
        SELECT name RLIKE '^\\S+$', regexp_replace(name, '\\W', '_'),
            regexp_extract(name, '(\\D+)', 1) FROM t"""
    assert wh(script) == ["true Jos_ José"]


def test_a_column_with_a_dictionary_is_converted_to_the_tables_type(wh, mrjob):
    mrjob.write("in/_SUCCESS", "")
    pq.write_table(pa.table({"word": [7, None, 7]}), mrjob.folder / "in/a", use_dictionary=True)
    wh("CREATE EXTERNAL TABLE t (word string) STORED AS PARQUET LOCATION 'in'")
    assert wh.rows() == ["7", "7", "NULL"]


def test_only_the_option_compresses_printed_rows(wh, mrjob):
    wh(FILLED)
    query = "SELECT * FROM t"
    assert sorted(wh(f"SET mapred.output.compress=true; {query}")) == ["a1 a", "b1 b"]
    packed = mrjob("sql", "--warehouse=wh", "--compress=gzip", query).stdout
    assert sorted(gzip.decompress(packed).split()) == [b"a", b"a1", b"b", b"b1"]


def test_a_partition_has_a_padded_date_and_columns_of_its_own(wh):
    script = """CREATE TABLE t (a int) PARTITIONED BY (day date);
        ALTER TABLE t ADD PARTITION (day='2024-3-1'); SHOW PARTITIONS t;
        ALTER TABLE t PARTITION (day='2024-03-01') CHANGE a a bigint;
        DESCRIBE t PARTITION (day='2024-03-01')"""
    assert wh(script)[:2] == ["day=2024-03-01", "a bigint"]


def test_a_skewed_table_is_a_plain_one(wh):
    wh(
        """CREATE TABLE t (word string, n int) SKEWED BY (word, n) ON (('a', 1), ('b', -2))
        STORED AS DIRECTORIES STORED AS ORC; ALTER TABLE t SKEWED BY (n) ON (1, 2)"""
    )
    assert any("OrcSerde" in line for line in wh("SHOW CREATE TABLE t"))


def test_reading_makes_no_warehouse_and_the_default_is_in_the_data_folder(mrjob):
    default = mrjob.folder / ".home/.local/share/mrjob/warehouse"
    assert mrjob("sql", "SHOW DATABASES; DROP TABLE IF EXISTS t").stdout == b"default\n"
    assert not default.exists()
    mrjob("sql", BY_DAY)
    assert (default / "t").is_dir()


def test_the_hive_front_end(wh, mrjob):
    mrjob.program = BUILD / "libexec/mrjob/hive"
    mrjob.env["MRJOB_HDFS_ROOT"] = str(mrjob.folder / "hdfs")
    mrjob.write("hdfs/data/a", "x\n")
    mrjob.write("first.hql", "SET hivevar:day=${which};")
    mrjob.write(
        "it.hql", f"{BY_DAY} LOAD DATA INPATH '/data' INTO TABLE t PARTITION (day='${{day}}')"
    )
    mrjob("-e", "CREATE DATABASE d")
    tuning = ["--hiveconf", "hive.execution.engine=tez", "-hiveconf", "mapred.reduce.tasks=-1"]
    mrjob("-S", "--database", "d", "-f", "it.hql", "-i", "first.hql", "-d", "which=a b", *tuning)
    assert mrjob(*tuning, stdin=b"SELECT * FROM d.t;").stdout == b"x\ta b\n"
    assert files_below(mrjob.folder / "hdfs/data") == {}
    mrjob.write("local.csv", "word\nx\n")
    script = "dfs -put local.csv /data/b.csv; DESCRIBE '/data/b.csv'; dfs -cat /data/*;"
    assert mrjob("-e", script).stdout == b"word\tstring\nword\nx\n"


@pytest.mark.parametrize("kind", ["parquet", "orc"])
def test_a_condition_sees_stored_numbers_as_the_table_narrows_them(mrjob, wh, kind):
    source = mrjob.write("in.csv", "x,n\n1.234,3000000000\n2.000,1\n")
    mrjob("convert", f"--format={kind}", "--schema=x decimal(10,3), n bigint", source, "files")
    script = f"""CREATE EXTERNAL TABLE t (x decimal(10,2), n int) STORED AS {kind}
        LOCATION '{mrjob.folder}/files'; SET mrjob.sql.lenient=true;
        SELECT x FROM t WHERE x = 1.23; SELECT x FROM t WHERE n IS NULL"""
    assert wh(script) == ["1.23", "1.23"]


def test_a_cell_with_an_unknown_time_zone_does_not_parse(mrjob, wh):
    mrjob.write("files/a", "2024-03-01 12:00:00 Mars/Base\n2024-03-01 12:00:00 Europe/Paris\n")
    wh(
        "CREATE EXTERNAL TABLE t (at timestamp with local time zone)"
        f" LOCATION '{mrjob.folder}/files'"
    )
    wh.refuses("SELECT * FROM t", 'line 1: column "at"', status=1)
    lenient = "SET mrjob.sql.lenient=true; SELECT * FROM t"
    assert wh(lenient) == ["NULL", "2024-03-01 11:00:00.0 UTC"]
