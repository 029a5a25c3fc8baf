"""The front ends that stand in for Hadoop's commands."""

import json
import re
import subprocess

import pytest
from harness import BUILD, FIXTURES, TASK_COUNTERS, files_below, finish
from waiting import wait_for

EXAMPLES = "yarn jar share/hadoop-mapreduce-examples-3.4.2.jar"


def front_end(mrjob, line, status=0):
    program, *args = line.split()
    result = subprocess.run(
        [BUILD / "libexec/mrjob" / program, *args],
        cwd=mrjob.folder,
        env=mrjob.env | {"MRJOB_HDFS_ROOT": "root", "HADOOP_USER_NAME": "me"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


def test_front_ends_follow_the_default_file_system(mrjob):
    mrjob.write("d/a", "one\n")
    site = '<configuration><property name="fs.default.name" value="hdfs:///"/></configuration>'
    mrjob.write("etc/core-site.xml", site)
    assert front_end(mrjob, "hadoop version").startswith("Hadoop 3.")
    front_end(mrjob, "hdfs dfs -mkdir -p hdfs:///user/me")
    front_end(mrjob, "hadoop --config etc fs -put d/a in")
    front_end(mrjob, "hadoop --config etc jar lib/hadoop-streaming-3.jar -input in -output /1")
    front_end(mrjob, "mapred streaming -fs hdfs:/// -input /1 -output 2 -mapper rev")
    assert front_end(mrjob, "hadoop --config etc fs -ls -C 2") == "2/_SUCCESS\n2/part-00000\n"
    assert (mrjob.folder / "root/user/me/2/part-00000").read_text() == "eno\t0\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("hadoop jar mine.jar Main", "runs no Java"),
        ("hadoop fs -ls hdfs:///../d", "above the root"),
        ("mapred queue -list", "queue is not supported; mrjob stands in only for"),
    ],
)
def test_front_ends_refuse_the_rest(mrjob, line, expected):
    assert expected in front_end(mrjob, line, status=1)


def test_help_lists_the_commands(mrjob):
    assert "distcp" in front_end(mrjob, "hadoop --help")


@pytest.mark.parametrize("line", ["mine.jar in out", "jar mine.jar Main in out"])
def test_a_jar_is_refused_as_java(mrjob, line):
    assert "runs no Java" in mrjob.fails(*line.split(), status=2)


def test_a_path_with_one_slash_is_listed_as_it_was_typed(mrjob):
    mrjob.write("root/in/a", "")
    assert front_end(mrjob, "hdfs dfs -ls -C hdfs:/in hdfs:/i*/a") == "hdfs:/in/a\n" * 2


def test_the_stand_in_folder_takes_a_clusters_owners(mrjob):
    mrjob.write("root/in/a", "")
    assert front_end(mrjob, "hdfs dfs -chown -R no-such-user:no-such-group /in") == ""


def test_a_command_puts_a_side_file_with_hadoop_fs(mrjob):
    mrjob.write("root/in/a", "one\n")
    mrjob.write("side.sh", '#!/bin/sh\nhadoop fs -put - "$mapreduce_task_output_dir/side"\n')
    front_end(mrjob, "mapred streaming -input /in -output /out -mapper side.sh -file side.sh")
    assert (mrjob.folder / "root/out/side").read_text() == "one\n"


def test_an_output_may_be_named_through_a_folder_that_is_not_there(mrjob):
    mrjob.write("root/in", "one\n")
    front_end(mrjob, f"{EXAMPLES} wordcount /in /none/../out")
    assert mrjob.lines("root/out") == ["one\t1"]
    assert "above the root" in front_end(mrjob, "hdfs dfs -rm /../in", status=1)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["-put a /tmp"], "tmp/a"),
        (["-put a /user/me/"], "user/me/a"),
        (["-mkdir /user/me/in", "-put a in"], "user/me/in/a"),
        (["-mkdir /user", "-mkdir /user/me/", "-put a"], "user/me/a"),
    ],
)
def test_the_stand_in_folder_has_a_clusters_usual_folders(mrjob, lines, expected):
    mrjob.write("a", "x")
    for line in lines:
        front_end(mrjob, f"hdfs dfs {line}")
    assert files_below(mrjob.folder / "root") == {expected: b"x"}


def test_a_script_stays_in_the_stand_in_folder(mrjob):
    mine = mrjob.write("data/a", "mine\n")
    assert "No such file" in front_end(mrjob, f"hdfs dfs -rm -r {mine.parent}", status=1)
    front_end(mrjob, "hdfs dfs -put data")
    front_end(mrjob, "hdfs dfs -D fs.trash.interval=5 -rm -r data")
    assert files_below(mrjob.folder / "root") == {
        "user/me/.Trash/Current/user/me/data/a": b"mine\n"
    }
    assert front_end(mrjob, f"hdfs dfs -cat file://{mine}") == "mine\n"


@pytest.mark.parametrize(
    "job", ["yarn jar streaming.jar -mapper cat -input in -output", f"{EXAMPLES} wordcount in"]
)
def test_a_job_reads_the_current_folder_only_if_its_input_is_only_there(mrjob, job):
    mrjob.write("in", "local\n")
    assert "relative paths are local" in front_end(mrjob, f"{job} out")
    assert mrjob.output().startswith(b"local\t")
    mrjob.write("root/user/me/in", "stored\n")
    front_end(mrjob, f"{job} out")
    assert mrjob.output("root/user/me/out").startswith(b"stored\t")


def test_a_folder_is_not_moved_into_the_stand_in_folder_that_it_holds(mrjob):
    mrjob.write("root/kept", "kept")
    front_end(mrjob, f"hdfs dfs -moveFromLocal {mrjob.folder}/root /inside", status=1)
    assert (mrjob.folder / "root/kept").read_text() == "kept"


def test_getconf_and_classpath(mrjob):
    site = """<configuration><property name="fs.defaultFS" value="hdfs://ha"/>
        <property name="dfs.namenode.rpc-address.ha.1" value="one.test:8020"/>
        <property name="dfs.namenode.rpc-address.ha.2" value="two.test:8020"/></configuration>"""
    mrjob.write("etc/core-site.xml", site)
    getconf = "hdfs --config etc getconf"
    assert front_end(mrjob, f"{getconf} -confKey fs.default.name") == "hdfs://ha\n"
    assert front_end(mrjob, f"{getconf} -confKey dfs.blocksize") == "134217728\n"
    assert front_end(mrjob, f"{getconf} -namenodes") == "one.test two.test\n"
    assert "is missing" in front_end(mrjob, f"{getconf} -confKey no.such", status=255)
    assert front_end(mrjob, "hadoop --config etc classpath --glob") == "etc\n"


def test_the_examples(mrjob):
    def parts_of(name):
        return front_end(mrjob, f"hadoop fs -text {name}/part*")

    mrjob.write("root/user/me/in/text", "b a b\nab b\n")
    assert "Map input records=2" in front_end(mrjob, f"{EXAMPLES} wordcount in counts")
    assert parts_of("counts") == "a\t1\nab\t1\nb\t3\n"
    assert "already exists" in front_end(mrjob, f"{EXAMPLES} wordcount in counts", status=255)
    front_end(mrjob, f"{EXAMPLES} grep in found a?(b)|a 0")
    assert parts_of("found") == "3\tb\n1\ta\n1\tab\n"
    words = FIXTURES / "sequencefile/words-block-gzip.seq"
    front_end(mrjob, f"{EXAMPLES} sort -r 2 -totalOrder 0.1 9 9 file://{words} sorted")
    keys = [line.split("\t")[0] for line in parts_of("sorted").splitlines()]
    assert keys == sorted(keys) != []
    front_end(mrjob, f"{EXAMPLES} teragen 2k /rows")
    front_end(mrjob, f"{EXAMPLES} terasort -D mapreduce.job.reduces=2 /rows /ordered")
    front_end(mrjob, f"{EXAMPLES} teravalidate /ordered /report")
    assert parts_of("/report").startswith("checksum\t")
    sizes = [path.stat().st_size for path in (mrjob.folder / "root/ordered").glob("part*")]
    assert (len(sizes), sum(sizes)) == (2, 200_000)
    assert "Pi is 3.14800000000000000000\n" in front_end(mrjob, f"{EXAMPLES} pi 10 100")
    assert "usage: pi" in front_end(mrjob, f"{EXAMPLES} pi 10", status=2)
    assert "teragen ROWS" in front_end(mrjob, f"{EXAMPLES} sudoku", status=255)


def test_job_and_application_commands_on_a_finished_job(mrjob):
    job = json.loads(mrjob("--json", "wordcount", mrjob.write("in", "a\nb\n"), "out").stdout)["id"]
    application = job.replace("job", "application")
    assert front_end(mrjob, "hadoop job -list").startswith("Total jobs:0\n")
    listed = front_end(mrjob, "mapred job -list all").splitlines()
    assert listed[2].split()[:3] == [job, "wordcount", "SUCCEEDED"]
    status = front_end(mrjob, f"mapred job -status {job}")
    for line in ("Number of maps: 1", "reduce() completion: 1.0", "\t\tMap input records=2"):
        assert line in status.splitlines()
    for group in TASK_COUNTERS, "org.apache.hadoop.mapred.Task$Counter":
        assert front_end(mrjob, f"mapred job -counter {job} {group} MAP_INPUT_RECORDS") == "2\n"
    assert "\tFinal-State : SUCCEEDED\n" in front_end(
        mrjob, f"yarn application -status {application}"
    )
    assert application in front_end(mrjob, "yarn application -appStates finished -list")
    assert "already finished" in front_end(mrjob, f"yarn application -kill {application}")
    assert "Could not find job" in front_end(mrjob, f"mapred job -kill {job[:-1]}", status=255)


@pytest.mark.parametrize("kill", ["mapred job -kill job", "yarn application -kill application"])
def test_a_running_job_is_listed_and_killed(mrjob, kill):
    started = mrjob.folder / "started"
    mapper = f"sh -c 'echo said >&2; touch {started}; sleep 200'"
    job = mrjob.start(
        "streaming", "-input", mrjob.write("in", ""), "-output", "o", "-mapper", mapper
    )
    wait_for(lambda: started.exists() and "RUNNING" in front_end(mrjob, "mapred job -list"))
    (number,) = re.findall(r"application(_\d+_\d+)\t", front_end(mrjob, "yarn application -list"))
    wait_for(lambda: "said" in front_end(mrjob, f"yarn logs -applicationId application{number}"))
    assert front_end(mrjob, kill + number).startswith("Kill")
    finish(job, status=6)
    assert "Job state: KILLED" in front_end(mrjob, f"hadoop job -status job{number}")
