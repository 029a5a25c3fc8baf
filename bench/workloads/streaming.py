"""Hadoop Streaming: a sort through `cat`, and the usual word count in Python."""

import shlex
import sys
from pathlib import Path

from bench.frame.cells import BY_KEY, ROWS
from bench.frame.engines import copy, gnu_sort, hadoop, mrjob, shell
from bench.frame.model import SOURCES, Bench, Command, Workload

STREAM_JOB = "org.apache.hadoop.streaming.HadoopStreaming"
MAPPER = SOURCES / "streaming" / "mapper.py"
REDUCER = SOURCES / "streaming" / "reducer.py"
PYTHON_SHARE = 0.1  # of the run's size, since the scripts are slow


def options(source: Path, mapper: str, reducer: str) -> list[str | Path]:
    return ["-input", source, "-mapper", mapper, "-reducer", reducer, "-output"]


def sort_options(bench: Bench) -> list[str | Path]:
    return options(bench.input("sort"), "cat", "cat")


def count_options(bench: Bench) -> list[str | Path]:
    """With -E, because PYTHONUNBUFFERED in the caller's environment would slow every engine."""
    mapper, reducer = (
        shlex.join([sys.executable, "-E", str(script)]) for script in (MAPPER, REDUCER)
    )
    return options(bench.input("words", PYTHON_SHARE), mapper, reducer)


def typed_options(bench: Bench) -> list[str]:
    source = ["-input", str(bench.input("sort")), "-inputformat", "keyvalue"]
    return [*source, "-io", "typedbytes", "-numReduceTasks", "0"]


def pipeline(bench: Bench) -> Command:
    script = '"$1" -E "$2" < "$4" | sort -T "$5" | "$1" -E "$3"'
    return shell(
        bench,
        script,
        Path(sys.executable),
        MAPPER,
        REDUCER,
        bench.input("words", PYTHON_SHARE),
        bench.work,
    )


def through_cat(bench: Bench, *more: str) -> Command:
    return mrjob(bench, "streaming", *more, "-mapper", "cat", "-output")


WORKLOADS = [
    Workload(
        "streaming-map-only",
        {
            "mrjob": lambda b: through_cat(
                b, "-input", str(b.input("sort")), "-numReduceTasks", "0"
            ),
            "copy": lambda b: copy(b, b.input("sort")),
        },
    ),
    Workload(
        "streaming-typed-bytes",
        {
            "mrjob": lambda b: through_cat(b, *typed_options(b)),
            "copy": lambda b: copy(b, b.input("sort")),
        },
    ),
    Workload(
        "streaming-sort",
        {
            "mrjob": lambda b: mrjob(b, "streaming", *sort_options(b)),
            **BY_KEY.peers(ROWS),
            "sort": lambda b: gnu_sort(b, b.input("sort")),
            "native": lambda b: mrjob(b, "--input-format=keyvalue", "identity", b.input("sort")),
            "hadoop": lambda b: hadoop(b, STREAM_JOB, *sort_options(b)),
        },
    ),
    Workload(
        "streaming-wordcount",
        {
            "mrjob": lambda b: mrjob(b, "streaming", *count_options(b)),
            "sort": pipeline,
            "hadoop": lambda b: hadoop(b, STREAM_JOB, *count_options(b)),
        },
    ),
]
