"""`mrjob history`, `status`, `logs` and `kill`, and the files behind them."""

import fcntl
import json
import random
import re
import resource
import signal
import subprocess
from contextlib import contextmanager

import pytest
from arguments import ALONE, FAR, FAULTY, WATCHED
from history_files import ask, attempts, field, folder, row, store
from pseudo_terminal import Terminal
from varints import varint
from waiting import is_running, wait_for


def states(mrjob, *args):
    return [job["state"] for job in ask(mrjob, "history", *args)]


@contextmanager
def waiting_job(mrjob, *options):
    """A job that has printed a line, and waits for the file `open`."""
    mrjob.write("early", "!early @open\n")
    with mrjob.start(WATCHED, "early", "waited", *options) as driver:
        try:
            wait_for(lambda: b"early" in mrjob("logs", status=None).stdout)
            yield driver
        finally:
            driver.kill()


@pytest.fixture
def words(mrjob):
    return mrjob.write("words", "to be or not to be\n").name


def test_finished_and_failed_jobs_are_listed_and_refused_ones_are_not(mrjob, words):
    assert ask(mrjob, "history") == []
    assert "no jobs yet" in mrjob("status", status=2).stderr
    first = json.loads(mrjob("--json", "wordcount", "--then", "topn", words, "top").stdout)
    mrjob(FAULTY, mrjob.write("bad", "!say !fail\n"), "out", status=1)
    mrjob("wordcount", "missing", "out", status=2)

    assert states(mrjob) == ["failed", "succeeded"]
    listed = mrjob("history").stdout.decode().splitlines()
    assert re.fullmatch(rf"{first['id']} +succeeded .* wordcount then topn > top", listed[2])
    assert "map 0 failed 4 times" in mrjob("status").stdout.decode()
    job = ask(mrjob, "status", first["id"])
    assert [(p["step"], p["kind"], p["done"]) for p in job["phases"]] == [
        (step, kind, 10000) for step in (1, 2) for kind in ("map", "reduce")
    ]
    assert {(c["step"], c["group"], c["name"], c["value"]) for c in job["counters"]} == {
        (number, group, name, value)
        for number, step in enumerate(first["steps"], 1)
        for group, counters in step["counters"].items()
        for name, value in counters.items()
    }


def test_logs_outlast_the_scratch_folder(mrjob):
    mrjob.write("in/1", "!say\n")
    mrjob.write("in/2", "!say !fail\n")
    mrjob(FAULTY, ALONE, "--workers=1", "-Dfaulty.attempts=1", "in", "out")
    failed = (
        "== map 1, attempt 0: failed: line 1: told to fail\n"
        "  input:     in/2 at offset 0\n"
        '  record:    "!say !fail"\n'
        "attempt 0 speaking\n"
    )
    assert mrjob("logs", "--failed").stdout.decode() == failed
    succeeded = "== map 0, attempt 0: succeeded\nattempt 0 speaking\n"
    assert mrjob("logs").stdout.decode() == succeeded + failed


def test_attempts_on_a_cluster_are_queued_and_then_have_a_host(mrjob, words):
    mrjob.env["MRJOB_NODE_FOLDER"] = str(mrjob.folder / ".home/node")
    far = [*FAR, "--reducers=0"]
    with mrjob.start(*far, "-Dfar.until=never", "wordcount", words, "out") as driver:
        try:
            wait_for(lambda: b"1 queued" in mrjob("status", status=None).stdout)
        finally:
            driver.terminate()
    mrjob(*far, FAULTY, "-Dfaulty.attempts=1", mrjob.write("in", "!say !fail\n"), "out")
    seen = [(each["host"], each["state"], each["log"]) for each in ask(mrjob, "report")["attempts"]]
    assert seen == [("first", "failed", "attempt 0 speaking\n"), ("second", "succeeded", "")]


def test_only_the_end_of_a_long_log_is_kept(mrjob):
    mrjob(WATCHED, mrjob.write("in", "".join(f"!{n}\n" for n in range(20000))), "out")
    lines = mrjob("logs").stdout.decode().splitlines()
    assert re.fullmatch(r"\(9\d\.\d KB of its log are left out\)", lines[1])
    assert lines[2:] == [str(n) for n in range(20002 - len(lines), 20000)]


def test_an_id_may_be_abbreviated_at_either_end(mrjob):
    for number in (1234, 1299):
        store(mrjob, number)
    for given in ("job_1234", "job_123", "123", "34"):
        assert ask(mrjob, "status", given)["id"] == "job_1234"
    assert ask(mrjob, "status")["id"] == "job_1299"
    assert "could be job_1299 or job_1234" in mrjob("logs", "12", status=2).stderr
    assert "there is no job 77" in mrjob("kill", "77", status=2).stderr
    assert "does not take --all" in mrjob("status", "--all", status=2).stderr


def test_a_running_job_is_seen_and_killed_even_while_suspended(mrjob):
    with waiting_job(mrjob) as driver:
        job = ask(mrjob, "status")
        assert (job["state"], job["pid"]) == ("running", driver.pid)
        assert re.search(r"\nmap +\d+%  0/1 tasks", mrjob("status").stdout.decode())
        driver.send_signal(signal.SIGSTOP)
        mrjob("kill")
        assert driver.poll() == 1
    assert states(mrjob) == ["killed"]
    assert not (mrjob.folder / "waited").exists()
    assert "it is not running (killed)" in mrjob("kill", status=1).stderr


def test_a_driver_that_died_is_told_apart_and_its_resumed_run_takes_over_its_id(mrjob):
    with waiting_job(mrjob) as driver:
        mrjob("kill", "--force")
        assert driver.poll() == -signal.SIGKILL
    job = ask(mrjob, "report")
    assert (job["state"], job["attempts"][0]["state"]) == ("died", "stopped")
    assert b"early" in mrjob("logs").stdout
    mrjob.write("open", "")
    mrjob(WATCHED, "early", "waited", "--resume")
    assert states(mrjob) == ["succeeded", "died"]
    assert ask(mrjob, "status", job["id"])["state"] == "succeeded"


def test_kill_spares_a_process_that_has_a_dead_drivers_pid(mrjob):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        store(mrjob, 1, state="running", pid=bystander.pid)
        assert "it is not running (died)" in mrjob("kill", "--force", status=1).stderr
        assert is_running(bystander.pid)


@pytest.mark.parametrize("elsewhere", [{"host": "far"}, {"boot_id": "of a namesake"}])
def test_kill_spares_the_job_of_another_machine(mrjob, elsewhere):
    """This process stands in for that driver, so a signal would end the test."""
    with store(mrjob, 1, state="running", **elsewhere).open("r+b") as held:
        fcntl.lockf(held, fcntl.LOCK_EX)
        assert states(mrjob) == ["running"]
        assert "on another machine" in mrjob("kill", status=1).stderr
    assert states(mrjob) == ["unknown" if "host" in elsewhere else "died"]


def test_the_oldest_jobs_make_room_unless_they_still_run(mrjob, words):
    paths = [store(mrjob, number, state="running") for number in range(1, 211)]
    with paths[0].open("r+b") as held:
        fcntl.lockf(held, fcntl.LOCK_EX)
        mrjob("wordcount", words, "out")
        assert states(mrjob) == ["succeeded", *["died"] * 19, "running"]
    assert [path for path in paths if path.exists()] == paths[:1] + paths[18:]
    assert len(states(mrjob, "--all")) == 194


def test_a_large_job_makes_room_by_size(mrjob):
    paths = [store(mrjob, number) for number in range(1, 9)]
    for path in paths:
        with path.open("r+b") as file:
            file.truncate(8 << 20)
    for number in range(6):
        mrjob.write(f"in/{number}", "!chatter\n" * 3000)
    mrjob(WATCHED, ALONE, "in", "out")
    assert [path for path in paths if path.exists()] == paths[3:]


def test_concurrent_jobs_are_all_recorded_in_a_full_history(mrjob, words):
    for number in range(1, 201):
        store(mrjob, number)
    drivers = [mrjob.start("--quiet", "wordcount", words, f"out{n}") for n in range(8)]
    assert [driver.communicate()[1] for driver in drivers] == [b""] * 8
    latest = ask(mrjob, "history")[:8]
    assert {(job["output"], job["state"]) for job in latest} == {
        (f"out{n}", "succeeded") for n in range(8)
    }


def test_the_history_is_private_and_follows_xdg_state_home(mrjob, words):
    state = mrjob.folder / "state"
    mrjob("wordcount", words, "out", env={"XDG_STATE_HOME": str(state)}, umask=0)
    assert sorted(path.stat().st_mode & 0o777 for path in state.rglob("*")) == [0o600, 0o700, 0o700]
    assert states(mrjob) == []
    mrjob("wordcount", words, "out2", env={"XDG_STATE_HOME": "state"})
    assert states(mrjob) == ["succeeded"]


@pytest.mark.parametrize("home", ["/proc", "/dev/null", ""])
def test_a_home_that_cannot_be_written_stops_no_job(mrjob, words, home):
    with Terminal(mrjob, "wordcount", words, "out", HOME=home) as terminal:
        assert terminal.finish()[-2].startswith("mrjob: this job is not in the history: ")
    assert len(mrjob.lines()) == 4


def test_a_file_that_cannot_grow_is_removed_and_the_job_goes_on(mrjob):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    for number in range(60):
        mrjob.write(f"in/{number}", "word\n")
    mrjob("wordcount", ALONE, "in", "out", preexec_fn=limit)
    assert mrjob.lines() == ["word\t60"]
    assert list(folder(mrjob).iterdir()) == []


def test_a_query_shows_each_of_the_users_settings_once_and_none_of_its_own(mrjob):
    mrjob.write("in.csv", "k\na\nb\n")
    query = "SET my.name=hunter1; SELECT k, COUNT(*) FROM 'in.csv' WHERE k <> 'hunter2' GROUP BY k"
    options = ["--workers=2", "--warehouse=tables", "--format=jsonl", "--output=out"]
    mrjob("sql", *options, "-e", query + " ORDER BY k")
    said = mrjob("status").stdout.decode()
    assert said.split("  settings")[1].split("  attempts")[0].split() == [
        "mrjob.workers=2",
        "my.name=***",
        *["mapreduce.job.outputformat.class=jsonl", "(step", "2)"],
    ]
    assert b"hunter" not in b"".join(path.read_bytes() for path in folder(mrjob).iterdir())


def test_no_secret_is_stored(mrjob, words):
    mapper = (
        "sh -c 'echo hunter1 $SERVICE_TOKEN $API_KEY pg://u:hunter5@h/d?password=hunter6 >&2;"
        " echo reporter:counter:g,s3a://u:hunter7/x@b,1 >&2; test $mapreduce_task_partition = 9'"
    )
    given = ["-Ddb.password=hunter1", "-Dinnocent=hunter2", "-cmdenv", "API_KEY=hunter3"]
    job = ["streaming", *given, "-input", words, "-mapper", mapper]
    job += ["-Dmapreduce.map.maxattempts=1", "-Dstream.non.zero.exit.is.failure=false"]
    result = mrjob(*job, "-output", "out", env={"SERVICE_TOKEN": "hunter4"})
    assert all(f"hunter{n}" in result.stderr for n in (1, 3, 4))
    mrjob(*job[:-1], "-output", "out2", env={"SERVICE_TOKEN": "hunter4"}, status=1)

    assert b"*** *** *** pg://u:***@h/d?password=***\n" in mrjob("logs").stdout
    assert b"innocent=***" in mrjob("status").stdout
    assert b"mapreduce.map.maxattempts=1" in mrjob("status").stdout
    stored = b"".join(path.read_bytes() for path in folder(mrjob).iterdir())
    assert b"s3a://u:***@b" in stored and b"hunter" not in stored
    refused = mrjob("wordcount", "nosuch://u:hunter8@host/in", "out3", status=2).stderr
    assert "hunter" not in refused + mrjob("cat", "nosuch://u:hunter8@h/in", status=2).stderr


def test_control_characters_reach_no_terminal(mrjob):
    nasty = "\x1b]0;title\x07\x9b2J"
    source = mrjob.write(f"in{nasty}", f"!{nasty}\n".encode() + b"!\xff\n")
    mrjob(WATCHED, f"-Dmapreduce.job.name={nasty}\n", source.name, f"out{nasty}\r")
    for command in (["history"], ["status"], ["logs"], ["status", "--json"]):
        with Terminal(mrjob, *command, NO_COLOR="1") as terminal:
            terminal.finish()
        text = terminal.received.decode().replace("\r\n", "")
        assert "]0;title" in text and text.isprintable(), command
    assert nasty.encode() + b"\n\xff\n" in mrjob("logs").stdout


def test_rows_and_fields_from_a_later_version_are_passed_over(mrjob):
    later_kind = varint(99) + field(b"whatever")
    store(mrjob, 1, later_kind, row("input", "a later field", path="books"))
    assert ask(mrjob, "status")["inputs"] == [{"path": "books", "step": 1}]
    store(mrjob, 2, version=2)
    assert "a newer mrjob wrote it" in mrjob("status", status=2).stderr
    assert states(mrjob) == ["succeeded"]


def test_damaged_files_give_an_answer_or_an_error(mrjob):
    mrjob(FAULTY, "-Dfaulty.attempts=1", mrjob.write("in", "a a !say !fail\n"), "out")
    (real,) = folder(mrjob).iterdir()
    sound = real.read_bytes()
    chance = random.Random(9)
    for number in range(1, 25):
        damaged = bytearray(sound[: chance.randrange(1, len(sound))] if number % 3 == 0 else sound)
        for _ in range(number % 6):
            damaged[chance.randrange(min(len(damaged), 900))] = chance.choice([0, 1, 127, 255])
        store(mrjob, number + 100).write_bytes(damaged)
        for command in (["status"], ["logs"], ["report", "--json"]):
            result = mrjob(*command, f"job_{number + 100}", status=None)
            assert result.returncode == 0 or "cannot read" in result.stderr
    store(mrjob, 200, *attempts({"step": 7}, {"index": 5}))
    assert ask(mrjob, "report", "job_200")["attempts"] == []
    assert len(states(mrjob, "--all")) > 12
