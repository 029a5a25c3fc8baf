"""mrjob streaming: commands that misbehave, and what the user is told."""

import re

import pytest
from arguments import NO_RETRY
from streaming_jobs import MAPPER

LARGE = ("x" * 99 + "\n") * 30_000
NAMES_A_RECORD = re.compile(r"  record:|  key:|at offset|line \d")
MAY_STOP = "stream.minRecWrittenToEnableSkip_"


def stream(mrjob, text, *args, status=0):
    mrjob.write("in", text)
    result = mrjob("streaming", "-input", "in", "-output", "out", *NO_RETRY, *args, status=status)
    assert (mrjob.folder / "out").exists() == (status == 0)
    assert result.stderr.endswith("Streaming Command Failed!\n") == (status != 0)
    return result.stderr


@pytest.mark.parametrize("role", ["mapper", "combiner", "reducer"])
@pytest.mark.parametrize("size", [140_000, len(LARGE)])
def test_much_unread_input_fails(mrjob, role, size):
    commands = {"mapper": "cat", role: "head -1"}
    options = [word for name, command in commands.items() for word in (f"-{name}", command)]
    message = stream(mrjob, LARGE[:size], *options, status=1)
    assert f'the {role} ["head", "-1"] exited with status 0' in message
    assert ("minRecWrittenToEnableSkip_=0" if role == "mapper" else "cat >/dev/null") in message


@pytest.mark.parametrize(("size", "taken"), [(120_000, 100), (len(LARGE), len(LARGE) - 500)])
def test_a_little_unread_input_is_counted(mrjob, size, taken):
    message = stream(mrjob, LARGE[:size], "-mapper", f"head -c {taken}")
    assert f"UNREAD_INPUT_BYTES={size - taken}\n" in message
    assert f"left {size - taken:,} bytes of their input unread" in message
    assert mrjob.output().count(b"\n") == taken // 100


def test_a_mapper_may_be_allowed_to_stop_early(mrjob):
    stream(mrjob, LARGE, "-mapper", "head -2", f"-D{MAY_STOP}=3", status=1)
    assert "UNREAD" not in stream(mrjob, LARGE, "-mapper", "head -2", f"-D{MAY_STOP}=2")
    assert mrjob.output() == (b"x" * 99 + b"\t\n") * 2


@pytest.mark.parametrize("role", ["mapper", "reducer"])
def test_a_failure_gives_the_range_of_the_bad_record(mrjob, role):
    mrjob.write("check.sh", 'while read -r n; do [ "$n" != 102000 ] || exit 7; done')
    text = "".join(f"{n}\n" for n in range(100_001, 400_000))
    other = ["-mapper", "cat"] * (role == "reducer")
    message = stream(mrjob, text, *other, f"-{role}", "sh check.sh", status=1)
    last = int(re.search(r"status 7 somewhere in records 1 to (\d+) ", message)[1])
    assert 2000 <= last < 2600
    assert (f'at or before the key "{100_000 + last}"' in message) == (role == "reducer")
    assert not NAMES_A_RECORD.search(message)


@pytest.mark.parametrize(
    "options",
    [
        ["-mapper", "cat", "-reducer", "wordcount.so"],
        ["-mapper", "sleep 600", "-Dmapred.task.timeout=200"],
        ["-mapper", "head -1"],
        ["-mapper", "cat", "-combiner", "false", "--memory=32M", "--workers=2"],
    ],
    ids=["bad output", "timeout", "unread", "combiner"],
)
def test_no_failure_names_the_record_that_was_being_sent(mrjob, options):
    message = stream(mrjob, "a\tmany\n" + "a\t1\n" * 2_000_000, *options, status=1)
    assert not NAMES_A_RECORD.search(message), message


@pytest.mark.parametrize(
    ("script", "lines"),
    [
        ("seq 300000; cat", 330_000),
        ("seq 300000 >&2; cat", 30_000),
        ("head -c 5000000 /dev/zero >&2; cat", 30_000),
        ("exec <&-; seq 300000", 300_000),
        ("exec >&-; cat >&2", 0),
        ("exec 2>&-; cat", 30_000),
        ("exec <&- >&- 2>&-; sleep 0.1", 0),
        ("sleep 600 >/dev/null & cat", 30_000),
        ("exec 3<&0; sleep 600 <&3 >/dev/null & echo done", 1),
        ("exec 3<&0; (while :; do echo chat; sleep 0.01; done) <&3 >&2 & echo done", 1),
        ("exec 3<&0; (sleep 0.2; cat <&3) &", 30_000),
    ],
)
def test_no_use_of_the_pipes_blocks(mrjob, script, lines):
    mrjob.write("m.sh", script)
    stream(mrjob, LARGE, "-mapper", "sh m.sh", "-reducer", "NONE", f"-D{MAY_STOP}=0")
    assert mrjob.output().count(b"\n") == lines


def test_a_process_left_holding_the_output_is_named(mrjob):
    options = ["-D", "mrjob.streaming.linger=200", "-mapper", "sh -c 'sleep 600 & cat'"]
    assert "keeps its standard output open" in stream(mrjob, "a\n", *options, status=1)


@pytest.mark.parametrize("text", ["a\n", LARGE], ids=["small", "large"])
@pytest.mark.parametrize("script", ["sleep 600", "exec >&- 2>&-; sleep 600"])
def test_a_silent_command_times_out(mrjob, script, text):
    options = ["-D", "mapred.task.timeout=300", "-mapper", f"sh -c '{script}'"]
    message = stream(mrjob, text, *options, status=1)
    assert 'sleep 600"] read and wrote nothing for 0.3 s' in message
    assert "standard error" in message and "mapreduce.task.timeout" in message
    assert "mr_progress" not in message


@pytest.mark.parametrize(
    ("mapper", "expected"),
    [
        ("sh -c 'echo last words >&2; exit 3'", ['"sh", "-c", "echo last', "status 3", "words\n"]),
        ("sh -c 'kill -SEGV $$'", ["signal 11", "SIGSEGV"]),
        ("sh -c 'exit 143'", ["status 143", "SIGTERM"]),
        ("cat | sort", ['["cat", "|", "sort"]', "not run by a shell"]),
        ("false a\"b c\"''", ['["false", "a", "b c"]']),
        ("grep absent", ["stream.non.zero.exit.is.failure"]),
        ("absent.py", ["was not found", "not shipped"]),
        ("python3 absent.py", ["status 2", "not shipped"]),
        ("crlf.py", ["CRLF"]),
        ("crlf.sh", ["CRLF"]),
        ("bom.py", ["byte-order mark"]),
        ("bare.py", ["no #! line"]),
        ("odd.py", ["interpreter", "not installed"]),
    ],
)
def test_failure_names_the_cause(mrjob, mapper, expected):
    mrjob.write("crlf.py", MAPPER.replace("\n", "\r\n")).chmod(0o755)
    mrjob.write("crlf.sh", "#!/bin/sh\r\ncat\r\n").chmod(0o755)
    mrjob.write("bom.py", "\ufeff#!/usr/bin/env python3\nprint(1)\n")
    mrjob.write("bare.py", "print(1)\n")
    mrjob.write("odd.py", "#!/no/such/python\n")
    message = stream(mrjob, "a\n", "-mapper", mapper, status=1)
    assert all(part in message for part in expected), message


def test_exit_status_may_be_allowed_but_not_a_kill(mrjob):
    allow = ["-D", "stream.non.zero.exit.is.failure=false"]
    stream(mrjob, "a\n", *allow, "-mapper", "sh -c 'kill -9 $$'", status=1)
    stream(mrjob, "a\n", *allow, "-mapper", "grep absent")
    assert mrjob.output() == b""


@pytest.mark.parametrize("role", ["combiner", "reducer"])
def test_other_roles_fail_the_job(mrjob, role):
    message = stream(mrjob, "a\na\n", "-mapper", "cat", f"-{role}", "false", status=1)
    assert f'the {role} ["false"] exited with status 1' in message


def test_a_failed_attempt_is_retried_and_leaves_nothing(mrjob):
    mrjob.write("m.sh", "cat; case $mapreduce_task_attempt_id in *_0) exit 1;; esac")
    stream(mrjob, "a\n", "-mapper", "m.sh", "-D", "mapred.map.max.attempts=2")
    assert mrjob.output() == b"a\t\n"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["-io", "typedbytes", "-mapper", r"printf \377"], "not a type code"),
        (["-io", "typedbytes", "-mapper", r"printf \3\0\0"], "middle of a record"),
        (["-io", "typedbytes", "-mapper", "printf " + r"\11" * 200], "nested more than"),
        (["-io", "rawbytes", "-mapper", "echo text"], "over the limit"),
        (["-D", "mrjob.record.limit=1M", "-mapper", "cat /dev/zero"], "over the limit"),
        (["-mapper", "cat", "-reducer", "aggregate"], "must start with LongValueSum"),
        (["-mapper", r"printf LongValueSum:a\t1.5", "-reducer", "aggregate"], '"1.5"'),
        (
            ["-mapper", rf"printf LongValueSum:a\t%s\n {2**63 - 1} 1", "-reducer", "aggregate"],
            "overflows 64 bits",
        ),
        (["-mapper", r"printf a\tmany", "-reducer", "wordcount.so"], "many"),
    ],
)
def test_bad_output_is_refused(mrjob, options, expected):
    assert expected in stream(mrjob, "a\n", *options, status=1)


@pytest.mark.parametrize(
    ("options", "status", "expected"),
    [
        (["-io", "jsonl", "-mapper", "cat"], 3, 'is "jsonl"; give text'),
        (["-mapper", "com.example.MyMapper"], 1, "com.example.MyMapper is a Java class"),
        (["-partitioner", "com.example.Mine"], 1, "com.example.Mine is a Java class"),
        (["-inputformat", "org.apache.hadoop.hbase.Table"], 1, "is a Java class"),
        (["-mapper", "python3", "m.py"], 1, "quote a command"),
        (["-maper", "cat"], 1, "did you mean -mapper?"),
        (["-mapper"], 1, "needs a value"),
        (["-cmdenv", "A"], 1, "NAME=value"),
        (["-file", "absent"], 1, "absent"),
        (["-cacheFile", "absent#a"], 2, "absent"),
        (["-numReduceTasks", "many"], 3, "whole number"),
        (["-input", "absent"], 5, "absent"),
    ],
)
def test_exit_statuses(mrjob, options, status, expected):
    assert expected in stream(mrjob, "a\n", *options, status=status)


def test_existing_output_and_help(mrjob):
    stream(mrjob, "a\n")
    mrjob("streaming", "-input", "in", "-output", "out", status=5)
    mrjob("streaming", "-input", "in", status=1)
    assert b"-numReduceTasks" in mrjob("streaming", "-help").stdout
