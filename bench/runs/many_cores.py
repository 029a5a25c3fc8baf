"""Simulates 64 and 128 cores: runs with 64 workers, and replays what each thread waited for."""

import functools
import resource
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.frame.engines import CORES
from bench.frame.model import SOURCES, Bench, Command, remove
from bench.frame.replay import read_pieces, replay
from bench.frame.report import markdown
from bench.frame.timing import Plan, prepare_page_cache, time_once
from bench.runs.queries import fetch, ours
from bench.runs.scaling import command
from bench.workloads.core import CORE, Work

WORKERS = 64
LARGEST_KEPT_INPUT = 10**9
HEADING = [
    "Workload",
    f"CPU s, {CORES} workers",
    f"CPU, {WORKERS} workers",
    "outside the kernel",
    f"Replay on {CORES} cores / real time",
    "Seconds on 64 cores",
    "Speed-up",
    "on 128",
]


def with_many_workers(arguments: Command) -> Command:
    """The arguments have the program first, and then its verb if any."""
    return [*arguments[:2], f"--workers={WORKERS}", *arguments[2:]]


@dataclass
class Seconds:
    real: float = 0.0
    processor: float = 0.0
    user: float = 0.0

    def add_run(self, bench: Bench, arguments: Command, inputs: Sequence[Path]) -> None:
        """Leaves out the reading of the inputs into the page cache."""
        prepare_page_cache(bench, inputs)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.real += time_once(bench, arguments)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.user += after.ru_utime - before.ru_utime
        self.processor += after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def row(
    bench: Bench, name: str, commands: Sequence[Command], inputs: Sequence[Path] = ()
) -> list[str]:
    """The commands run one after another."""
    tracer = bench.compile(SOURCES / "trace_waits.c", "-shared", "-fPIC", "-D_GNU_SOURCE")
    log = bench.work / "waits"
    tracing = ["env", f"LD_PRELOAD={tracer}", f"WAITS_FILE={log}"]
    usual, many = Seconds(), Seconds()
    replayed = dict.fromkeys((1, CORES, 64, 128), 0.0)
    for each in commands:
        usual.add_run(bench, each, inputs)
        log.unlink(missing_ok=True)
        many.add_run(bench, [*tracing, *with_many_workers(each)], inputs)
        pieces = read_pieces(log.read_text().splitlines())
        for cores in replayed:
            replayed[cores] += replay(pieces, cores)
    cells = [
        f"`{name}`",
        f"{usual.processor:.1f}",
        f"{many.processor / usual.processor:.2f}x",
        f"{many.user / usual.user:.2f}x",
        f"{replayed[CORES] / many.real:.2f}",
        f"{replayed[64]:.2f}",
        *(f"{replayed[1] / replayed[cores]:.1f}x" for cores in (64, 128)),
    ]
    print(*cells, file=sys.stderr)
    return cells


def core(name: str, work: Work, bench: Bench, _plan: Plan) -> str:
    source = bench.input(work.kind)
    try:
        rows = [
            row(bench, f"{name}, {form}", [command(bench, work, f"--format={form}")], [source])
            for form in ("text", "parquet")
        ]
    finally:
        remove(bench.out)
        if bench.size > LARGEST_KEPT_INPUT:
            remove(source)
    return markdown(HEADING, rows)


def tpch(bench: Bench, _plan: Plan) -> str:
    suite = fetch(bench, "tpch")
    commands = [ours(bench, suite.tables_in(each), each) for each in suite.queries.values()]
    for each in commands:  # fills the compile cache; a plan depends on each worker's memory
        time_once(bench, each)
        time_once(bench, with_many_workers(each))
    return markdown(HEADING, [row(bench, "tpch", commands)])


RUNS: dict[str, Callable[[Bench, Plan], str]] = {
    **{f"many-cores-{name}": functools.partial(core, name, work) for name, work in CORE.items()},
    "many-cores-tpch": tpch,
}
