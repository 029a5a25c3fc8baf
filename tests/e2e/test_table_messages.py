"""Where a table's errors point, and what they advise."""

import pytest
from arguments import NO_RETRY


def table(mrjob, form):
    mrjob.write("in.csv", "id,z\n1,2024-03-01T12:00:00Z\n300,2024-03-01T13:00:00Z\n")
    mrjob("convert", f"--format={form}", "in.csv", "t")


def job(mrjob, body, fields):
    source = f'#include <mr.h>\n{body}\nMR_JOB(.name = "job", {fields});\n'
    return mrjob.write("job.c", source)


@pytest.mark.parametrize(("form", "place"), [("avro", ": offset "), ("parquet", ": row 2: ")])
def test_a_failed_cast_names_a_row_only_if_the_file_numbers_them(mrjob, form, place):
    table(mrjob, form)
    schema = "--schema=id tinyint, z string"
    assert place in mrjob("convert", schema, "--format=csv", "t", "out", status=1).stderr


@pytest.mark.parametrize("form", ["parquet", "orc"])
def test_a_failed_map_names_its_row(mrjob, form):
    table(mrjob, form)
    body = """static void map(mr_task *task, mr_value key, mr_value row)
    {
      if (mr_get_long(task, row, MR_FIELD(task, "id")) == 300) mr_fail(task, "too much"); }"""
    said = mrjob(*NO_RETRY, job(mrjob, body, ".map = map"), "t", "out", status=1).stderr
    assert " at row 2: too much" in said


def test_a_field_named_in_the_map_function_leaves_the_other_columns_unread(mrjob):
    table(mrjob, "parquet")
    body = """static void map(mr_task *task, mr_value key, mr_value row)
    { mr_count(task, "ids", "sum", mr_get_decimal(task, row, MR_FIELD(task, "id"), 2)); }"""
    counters = mrjob.counters("--reducers=0", job(mrjob, body, ".map = map"), "t", "out")
    assert (counters["ids"]["sum"], counters["Parquet"]["PAGES_READ"]) == (30100, 1)


def test_a_lookup_in_parquet_is_told_its_format(mrjob):
    table(mrjob, "parquet")
    body = """static void map(mr_task *task, mr_value key, mr_value row)
    { mr_cache_lookup(task, "d", NULL, NULL); }"""
    said = mrjob("--cache=t#d", job(mrjob, body, ".map = map"), "in.csv", "out", status=1).stderr
    assert 'this is Parquet; give "table" as the format' in said


def test_a_condition_on_an_instant_asks_for_a_zone(mrjob):
    table(mrjob, "parquet")
    where = "--where=z='2024-03-01 12:00:00'"
    said = mrjob("convert", where, "--format=csv", "t", "out", status=None).stderr
    assert "end the time with Z" in said


def test_a_streaming_step_gets_an_earlier_steps_rows_without_a_key(mrjob):
    table(mrjob, "parquet")
    later = ["--then", "streaming", "-Dmrjob.streaming.mapper=cut -f1", "--reducers=0"]
    mrjob("--reducers=0", "identity", "t", *later, "out")
    assert [line.strip() for line in mrjob.lines()] == ["1", "300"]


def test_the_advised_schema_is_quoted_for_a_shell(mrjob):
    mrjob.write("in.jsonl", """{"it's": 1}\n{"it's": "x"}\n""")
    said = mrjob("convert", "--format=csv", "in.jsonl", "out", status=2).stderr
    assert "give --schema='`it'\\''s` string'" in said
