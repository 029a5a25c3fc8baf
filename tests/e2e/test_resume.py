"""--resume, the reclaiming of scratch folders, and --overwrite."""

import os
import shutil
import signal

import pytest
from arguments import ALONE, FAULTY
from harness import JOB_COUNTERS, files_below, finish, plugin
from waiting import hanging

OPTIONS = ["--workers=1", ALONE, "-Dfaulty.troubled=true"]


def fail_then_mend(mrjob, *args, **options):
    trouble = mrjob.write("trouble", "")
    report = mrjob(*args, status=1, **options).stderr
    trouble.unlink()
    return report


def kept(mrjob):
    return sorted(mrjob.folder.glob(".scratch/*"))


def staged(mrjob):
    return sorted(mrjob.folder.glob(".mrjob-*"))


@pytest.fixture
def failed(mrjob):
    """The arguments of a job that has failed in the last of its three maps."""
    for name, text in {"in/1": "a b", "in/2": "a c", "in/3": "!fail", "side/_x": "1"}.items():
        mrjob.write(name, text)
    mrjob.write("script", "1")
    shutil.copy(plugin("faulty"), mrjob.folder / "job.so")
    args = ["./job.so#faulty", *OPTIONS, "--cache=side", "-Dcommand=sh script", "in", "out"]
    report = fail_then_mend(mrjob, *args)
    assert f"stay in {kept(mrjob)[0]} for up to 24 hours" in report
    return args


def test_finished_tasks_are_reused(mrjob, failed):
    counters = mrjob.counters("--resume", *failed)
    assert mrjob.lines() == ["!fail\t1", "a\t2", "b\t1", "c\t1"]
    assert counters[JOB_COUNTERS]["TOTAL_LAUNCHED_MAPS"] == 1
    assert counters["faulty"] == {"words": 5}
    assert not kept(mrjob) and not staged(mrjob)


@pytest.mark.parametrize("changed", ["in/1", "job.so", "side/_x", "script", "-Dother=1"])
def test_nothing_is_reused_after_a_change(mrjob, failed, changed):
    if changed.startswith("-"):
        failed.append(changed)
    else:
        os.utime(mrjob.folder / changed, (1, 1))
    assert mrjob.counters("--resume", *failed)[JOB_COUNTERS]["TOTAL_LAUNCHED_MAPS"] == 3


@pytest.mark.parametrize("suffix", ["data", "result"])
def test_a_damaged_file_is_found_before_it_is_used(mrjob, failed, suffix):
    path = kept(mrjob)[0] / f"step-1/m-00001.0.{suffix}"
    path.write_bytes(path.read_bytes()[:-1] + b"\xee")
    counters = mrjob.counters("--resume", *failed)[JOB_COUNTERS]
    assert (counters["TOTAL_LAUNCHED_MAPS"], counters["TOTAL_LAUNCHED_REDUCES"]) == (2, 1)
    assert mrjob.lines() == ["!fail\t1", "a\t2", "b\t1", "c\t1"]


def test_a_refused_run_takes_nothing_from_the_one_that_it_was_to_resume(mrjob, failed):
    mrjob("--resume", "--format=nonsense", *failed, status=2)
    assert mrjob.counters("--resume", *failed)[JOB_COUNTERS]["RESUMED_MAPS"] == 2


def test_with_nothing_to_resume_the_job_just_runs(mrjob):
    mrjob.write("in", "a")
    assert "warning" not in mrjob("--resume", "wordcount", "in", "out").stderr
    assert mrjob.lines() == ["a\t1"]


@pytest.mark.parametrize(("damaged", "reducers"), [(False, 1), (True, 2)])
def test_finished_reducers_are_reused_if_their_parts_are_intact(mrjob, damaged, reducers):
    mrjob.write("in", "a b c d ?fail")
    args = [FAULTY, *OPTIONS, "--reducers=2", "--partitioner=total-order", "--descending", "in"]
    fail_then_mend(mrjob, *args, "out")
    if damaged:
        (part,) = staged(mrjob)[0].rglob("part-*")
        part.write_bytes(part.read_bytes().replace(b"1", b"2"))
    counters = mrjob.counters("--resume", *args, "out")[JOB_COUNTERS]
    assert (counters["TOTAL_LAUNCHED_MAPS"], counters["TOTAL_LAUNCHED_REDUCES"]) == (0, reducers)
    assert mrjob.lines() == ["d\t1", "c\t1", "b\t1", "a\t1", "?fail\t1"]


@pytest.mark.parametrize("damaged", [False, True])
def test_finished_steps_are_reused_if_their_parts_are_intact(mrjob, damaged):
    mrjob.write("in", "a #fail a !say")
    second = [plugin("faulty#second"), "-Dfaulty.troubled=true"]
    args = [FAULTY, "--then", "identity", "--then", *second, "in", "out"]
    fail_then_mend(mrjob, *args)
    (part,) = kept(mrjob)[0].rglob("part-*")
    if damaged:
        part.write_bytes(part.read_bytes()[:-1] + b"\x07")
    report = mrjob("--resume", *args).stderr
    assert ("resuming after step 2" in report) != damaged
    assert "words=4" in report
    assert mrjob.lines() == ["!say\t1", "#fail\t1", "a\t2"]


def test_a_step_that_runs_again_counts_its_bad_records_once(mrjob):
    mrjob.write("in", "a !reject\nb !reject\n#fail\n")
    second = [plugin("faulty#second"), "-Dfaulty.troubled=true"]
    args = [plugin("picky"), "--skip-bad-records=2", "--then", *second, "in", "out"]
    fail_then_mend(mrjob, *args)
    (part,) = kept(mrjob)[0].rglob("part-*")
    part.unlink()
    assert "bad records skipped: 2" in mrjob("--resume", *args).stderr
    assert mrjob.lines() == ["#fail\t1"]


@pytest.mark.parametrize(("again", "maps"), [(b"a ?fail", 0), (b"b ?fail", 1)])
def test_piped_input_is_compared_by_its_contents(mrjob, again, maps):
    args = [FAULTY, *OPTIONS, "-", "out"]
    fail_then_mend(mrjob, *args, stdin=b"a ?fail")
    counters = mrjob.counters("--resume", *args, stdin=again)
    assert counters[JOB_COUNTERS]["TOTAL_LAUNCHED_MAPS"] == maps
    assert mrjob.output() == b"?fail\t1\n" + again[:1] + b"\t1\n"


def test_a_later_run_reclaims_what_is_too_old_or_too_large(mrjob):
    mrjob.write("in/1", "!side")
    mrjob.write("in/2", "!fail")
    fail_then_mend(mrjob, FAULTY, *OPTIONS, "in", "old")
    for path in [*kept(mrjob)[0].rglob("*"), *staged(mrjob)[0].rglob("*")]:
        os.utime(path, (1, 1))
    old = kept(mrjob) + staged(mrjob)
    fail_then_mend(mrjob, FAULTY, *OPTIONS, "in", "new")
    assert not any(path.exists() for path in old)
    mrjob("wordcount", "in", "other")
    assert len(kept(mrjob)) == len(staged(mrjob)) == 1
    mrjob("wordcount", "-Dmrjob.scratch.keep.size=10", "in", "another")
    assert not kept(mrjob) and not staged(mrjob)


def test_a_live_job_is_neither_reclaimed_nor_resumed(mrjob):
    mrjob.write("in", "!hang")
    mrjob.start(FAULTY, "in", "out")
    hanging(mrjob)
    its_own = kept(mrjob) + staged(mrjob)
    mrjob("wordcount", "--resume", "-Dmrjob.scratch.keep.hours=0", "in", "out")
    assert kept(mrjob) + staged(mrjob) == its_own


def test_of_two_jobs_racing_for_an_output_one_wins_whole(mrjob):
    mrjob.write("slow", "!hang")
    mrjob.write("quick", "a")
    loser = mrjob.start(FAULTY, "-Dfaulty.attempts=1", "--reducers=3", "slow", "out")
    attempt = hanging(mrjob)[0]
    mrjob("wordcount", "quick", "out")
    os.kill(attempt, signal.SIGKILL)
    assert "already exists" in finish(loser, status=1)
    assert files_below(mrjob.folder / "out") == {"_SUCCESS": b"", "part-r-00000": b"a\t1\n"}


def test_overwrite_replaces_an_output_only_with_a_complete_one(mrjob):
    mrjob.write("in", "a !fail")
    mrjob("--overwrite", "wordcount", "--reducers=3", "in", "out")
    first = files_below(mrjob.folder / "out")
    mrjob("--overwrite", FAULTY, "in", "out", status=1)
    assert files_below(mrjob.folder / "out") == first
    mrjob("--overwrite", "wordcount", "in", "out/")
    assert files_below(mrjob.folder / "out") == {
        "_SUCCESS": b"",
        "part-r-00000": b"!fail\t1\na\t1\n",
    }
    assert not kept(mrjob) and not staged(mrjob)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["in", "mine"], "not a job's output"),
        (["in", "in"], "not a job's output"),
        (["in", "alias"], "is a link"),
        (["out", "out"], "destroy the input"),
        (["link", "./out"], "destroy the input"),
        (["--cache=out/part-r-00000", "in", "out"], "destroy the cached file"),
        (["--scratch=out", "in", "out"], "destroy the scratch"),
    ],
)
def test_overwrite_refuses_what_is_no_output_or_is_still_needed(mrjob, args, cause):
    mrjob.write("in", "a")
    mrjob.write("mine/thesis", "a")
    mrjob("wordcount", "in", "out")
    (mrjob.folder / "link").symlink_to("out/part-r-00000")
    (mrjob.folder / "alias").symlink_to("out")
    before = files_below(mrjob.folder)
    assert cause in mrjob("--overwrite", "wordcount", *args, status=2).stderr
    assert files_below(mrjob.folder) == before
