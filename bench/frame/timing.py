"""Times engines in turn, each until its output is on disk, and checks that they agree."""

import dataclasses
import math
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.frame.engines import PYTHON_PEER, SLOW
from bench.frame.model import SOURCES, Bench, BenchError, Command, Engine, Workload, call, remove

Times = dict[str, list[float]]  # none for a peer that ran out of memory
MAX_SEPARATE_SYNCS = 32
LONG_RUN = 20  # seconds; a run this long is steady, and repeating it would take most of the time
TIMED_OUT = 124  # the status of `timeout`
NO_MEMORY = ("Out of Memory Error", "MEMORY_LIMIT_EXCEEDED")  # from DuckDB and ClickHouse


class OutOfMemoryError(BenchError):
    """A peer cannot do the work within the limit."""


class TooSlowError(BenchError):
    """An engine was stopped."""


@dataclasses.dataclass(frozen=True)
class Plan:
    peers: Collection[str] | None  # None is all
    rounds: int
    slow_rounds: int
    warm_up: bool

    def includes(self, engine: str) -> bool:
        if engine.partition("-")[0] in SLOW and not self.slow_rounds:
            return False
        return self.peers is None or engine in self.peers

    def runs(self, engine: str, round_number: int, times: list[float]) -> bool:
        """Round 0 is the warm-up. Before a single round, ours alone warms up the machine."""
        if round_number == 0 and self.rounds == 1 and engine != "mrjob":
            return False
        if engine.partition("-")[0] in SLOW:
            return 1 <= round_number <= self.slow_rounds
        if times and min(times) > LONG_RUN:
            return len(times) < self.slow_rounds
        return len(times) < self.rounds and (round_number > 0 or self.warm_up)


def output_files(out: Path) -> list[Path]:
    if out.is_file():
        return [out]
    return sorted(p for p in out.rglob("*") if p.is_file() and p.name[0] not in "._")


def digest(bench: Bench, workload: Workload) -> str:
    """Stands for the result at bench.out."""
    files = output_files(bench.out)
    if not any(path.stat().st_size for path in files):
        raise BenchError("an engine wrote nothing")
    program = bench.compile(SOURCES / "digest.c")
    hashing: Command = [program, "any-order" if workload.any_order else "in-order"]
    if not workload.render and not workload.normalise:
        return call([*hashing, *files])
    filters = [*filter(None, [workload.normalise]), shlex.join(map(str, hashing))]
    script = f'export LC_ALL=C; "$@" | {" | ".join(filters)}'
    printing = workload.render(bench) if workload.render else ["cat", *files]
    return call(["bash", "-o", "pipefail", "-c", script, "bash", *printing])


def prepare_page_cache(bench: Bench, inputs: Collection[Path]) -> None:
    """Leaves nothing to write back, and the inputs in the page cache, which may drop idle files."""
    with ThreadPoolExecutor(1) as aside:
        removed = aside.submit(remove, bench.out)
        if inputs:
            read: Command = ["find", *inputs, "-type", "f", "-exec", "cat", "{}", "+"]
            subprocess.run(read, stdout=subprocess.DEVNULL, check=True)
        removed.result()
    os.sync()


def sync_files(paths: Collection[Path]) -> None:
    """Each fsync flushes the disk's cache even if its file is clean, so many files share a sync."""
    if len(paths) > MAX_SEPARATE_SYNCS:
        os.sync()
        return
    for path in paths:
        with path.open("rb") as file:
            os.fsync(file.fileno())


def stopped_after(bench: Bench, command: Command, seconds: float) -> Command:
    """A Python peer stops itself, since its start does not count."""
    stop = [f"STOP_AFTER={seconds}"] if PYTHON_PEER in command else ["timeout", f"{seconds:f}"]
    return ["env", f"TMPDIR={bench.work}", *stop, *command]


def time_once(bench: Bench, command: Command, inputs: Collection[Path] = ()) -> float:
    return time_both_ways(bench, command, inputs)[0]


def time_both_ways(
    bench: Bench, command: Command, inputs: Collection[Path] = (), limit: float = math.inf
) -> tuple[float, float]:
    """The time that counts, and that of the whole process. They differ for a peer in Python."""
    prepare_page_cache(bench, inputs)
    run = command if math.isinf(limit) else stopped_after(bench, command, limit)
    start = time.perf_counter()
    result = subprocess.run(run, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if run is not command and result.returncode in (TIMED_OUT, -signal.SIGALRM):
        raise TooSlowError
    if result.returncode:
        errors = result.stderr.decode(errors="replace")
        kind = OutOfMemoryError if any(words in errors for words in NO_MEMORY) else BenchError
        raise kind(f"{command[0]} failed:\n{errors[-2000:]}")
    left_out = 0.0
    if result.stdout.startswith(b"seconds: "):  # see python_peer.py
        left_out = time.perf_counter() - start - float(result.stdout.split()[1])
    sync_files(output_files(bench.out))
    whole = time.perf_counter() - start
    return whole - left_out, whole


def engines_of(workload: Workload, plan: Plan) -> dict[str, Engine]:
    first = next(iter(workload.engines))
    return {
        name: own for name, own in workload.engines.items() if name == first or plan.includes(name)
    }


def commands_of(
    bench: Bench, workload: Workload, plan: Plan
) -> dict[str, tuple[Command, set[Path]]]:
    """Each engine's command and the inputs that it asked for."""
    commands = {}
    for engine, prepare in engines_of(workload, plan).items():
        own = dataclasses.replace(bench, asked_for=set())
        commands[engine] = (prepare(own), own.asked_for)
    return commands


def measure(bench: Bench, workload: Workload, plan: Plan) -> Times:
    commands = commands_of(bench, workload, plan)
    times: Times = {engine: [] for engine in commands}
    digests: dict[str, str] = {}
    for number in range(max(plan.rounds, plan.slow_rounds) + 1):
        for engine, (command, inputs) in list(commands.items()):
            if not plan.runs(engine, number, times[engine]):
                continue
            try:
                seconds = time_once(bench, command, inputs)
            except OutOfMemoryError:
                del commands[engine]
                continue
            counts = number > 0 or seconds > LONG_RUN
            note = "" if counts else " (warm-up)"
            print(f"{workload.name}: {engine} {seconds:.3f} s{note}", file=sys.stderr)
            if counts:
                times[engine].append(seconds)
            if engine not in digests and len(times) > 1:
                digests[engine] = digest(bench, workload)
                if len(set(digests.values())) > 1:
                    first = next(iter(digests))
                    raise BenchError(f"{workload.name}: {engine} and {first} disagree")
    return times
