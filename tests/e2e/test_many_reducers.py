"""Many reducers may share a process, but none finds what another left there."""

import json
from collections import Counter

import pytest
from harness import JOB_COUNTERS

REDUCERS = 40
# Each reducer emits its process and what it finds. STATE is an expression that counts its own uses.
JOB = """
#include <mr.h>
#include <stdlib.h>

%s

static void setup(mr_task *task)
{
    mr_buffer status = {0};
    mr_file_load(task, "/proc/self/stat", &status);
    const mr_task_info *info = mr_info(task);
    if (info->number == 20 && info->attempt < mr_property_long(task, "crashes", 0))
        abort();
    mr_emit(task, mr_long(strtol(status.data, NULL, 10)), mr_long(STATE));
    mr_buffer_free(&status);
}

static void ignore(mr_task *task, mr_value key, mr_values *values)
{
    if (mr_property_bool(task, "rejects", false))
        mr_reject(task, "it is unwanted");
}

MR_JOB(.name = "state", .reduce_setup = setup, .reduce = ignore,
       .output_key_type = "LongWritable", .output_value_type = "LongWritable");
"""
STATICS = "static long zeroed, given = 7;\n#define STATE (100 * zeroed++ + given++)"


def run(mrjob, state, *options):
    """Returns how many processes there were, how often each state was found, and the counters."""
    mrjob.write("state.c", JOB % state)
    mrjob.write("in", "a\n" * 10)
    job = ["--workers=2", "--memory=1G", f"--reducers={REDUCERS}", "state.c", "in", "out"]
    counters = mrjob.counters(*options, *job)[JOB_COUNTERS]
    processes, states = zip(*map(str.split, mrjob.lines()), strict=True)
    return len(set(processes)), Counter(states), counters


def test_static_variables_start_afresh_in_a_shared_process(mrjob):
    processes, states, _ = run(mrjob, STATICS)
    assert states == {"7": REDUCERS}
    assert processes < REDUCERS


def test_a_crash_costs_one_attempt(mrjob):
    _, states, counters = run(mrjob, STATICS, "-Dcrashes=1")
    assert states == {"7": REDUCERS}
    assert counters["NUM_FAILED_REDUCES"] == 1


def test_each_reducer_keeps_its_own_bad_records(mrjob):
    _, _, counters = run(mrjob, STATICS, "-Drejects=true", "--skip-bad-records=10")
    assert not counters.get("NUM_FAILED_REDUCES")
    assert len(list(mrjob.folder.glob("out/_skipped/reduce-*"))) == 10


@pytest.mark.parametrize(
    "state",
    [
        "#define STATE rand()",
        "static __thread long uses;\n#define STATE uses++",
        "static long *uses;\n#define STATE (*uses)++\n"
        "__attribute__((constructor)) static void load(void) { uses = calloc(1, 8); }",
    ],
    ids=["the C library", "a thread's variable", "a constructor's memory"],
)
def test_state_that_cannot_be_put_back_needs_a_process_for_each(mrjob, state):
    processes, states, _ = run(mrjob, state)
    assert list(states.values()) == [REDUCERS]
    assert processes == REDUCERS


def test_a_short_query_step_uses_only_some_of_many_workers(mrjob):
    mrjob.write("t.csv", "k,v\n" + "".join(f"{k},{'v' * 997}\n" for k in range(10)) * 2400)
    query = "SELECT k, count(*) FROM 't.csv' GROUP BY k ORDER BY k"
    ran = json.loads(mrjob("sql", "--json", "--workers=32", "--output=out", query).stdout)
    assert ran["counters"][JOB_COUNTERS]["MAP_TASKS"] == 10 + 1  # the sort has one
    assert [line.count(b"2400") for line in mrjob.output().splitlines()][-10:] == [1] * 10
