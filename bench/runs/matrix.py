"""Every workload but the core ones, small and large, ranked by its ratio to the fastest peer."""

import contextlib
import dataclasses
import functools
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from bench.frame.engines import LIMITS
from bench.frame.fastest import Judge, Result
from bench.frame.model import Bench, BenchError, Workload, remove
from bench.frame.report import markdown, seconds_text
from bench.frame.timing import Plan
from bench.runs import sqoop
from bench.workloads import core, discover

SMALL = 10**6
SMALL_ROUNDS = 3
GOAL = 2

Cell = Callable[[Bench], contextlib.AbstractContextManager[Workload]]
Results = dict[str, Result]


def always_ready(workload: Workload, _bench: Bench) -> contextlib.nullcontext[Workload]:
    return contextlib.nullcontext(workload)


def every_cell() -> dict[str, Cell]:
    workloads = [each for each in discover().values() if each.name not in core.CORE]
    ready = {each.name: functools.partial(always_ready, each) for each in workloads}
    return {**ready, **sqoop.CELLS}


def ratio_text(result: Result) -> str:
    if not result.rival:
        return "no peer finishes"
    ratio = f"{result.ratio:.2f}x" if result.ratio < 10 else f"{result.ratio:.0f}x"
    return f"**{ratio}**" if result.ratio < GOAL and result.rival not in LIMITS else ratio


def results(judge: Judge, cells: dict[str, Cell]) -> Iterator[tuple[str, Result]]:
    """Tells each figure as it comes. A workload that fails has none, and the others go on."""
    for name, cell in cells.items():
        start = time.monotonic()
        label = f"{judge.bench.size / 1e6:g} MB, {name}"
        try:
            with cell(judge.bench) as workload:
                result = judge.result(workload)
        except (BenchError, subprocess.CalledProcessError) as error:
            print(f"{label}: FAILED: {error}", file=sys.stderr)
            continue
        figure = f"{result.seconds:.3f} s, {result.ratio:.2f}x {result.rival}"
        print(f"{label}: {figure} (took {time.monotonic() - start:.1f} s)", file=sys.stderr)
        yield name, result


def kind_of(path: Path) -> str:
    """An input's name without its size."""
    return path.name.partition("-")[2]


def remove_unneeded(bench: Bench, later: Collection[Result]) -> None:
    """Nested folders stay until the end, since they hold small files that are slow to remove."""
    needed = {kind_of(path) for result in later for path in result.inputs}
    for path in bench.data.iterdir():
        if kind_of(path) not in needed and not any(path.glob("*/*")):
            remove(path)


def report(size: int, names: Collection[str], small: Results, large: Results) -> str:
    ranked = sorted(large, key=lambda name: large[name].ratio)
    judged = [name for name in ranked if large[name].rival not in LIMITS]
    rows = [
        [
            f"`{name}`",
            seconds_text(large[name].seconds),
            f"{ratio_text(large[name])} {large[name].rival}".strip(),
            f"{small[name].seconds * 1000:.0f}",
            f"{ratio_text(small[name])} {small[name].rival}".strip(),
        ]
        for name in judged
    ]
    label = f"{size / 1e6:g} MB"
    met = [sum(each[name].ratio >= GOAL for name in judged) for each in (large, small)]
    whole = sum(small[name].ratio_of_processes >= GOAL for name in judged)
    parts = [
        f"Of {len(judged)} workloads, {met[0]} are at least {GOAL}x the fastest peer at {label},"
        f" and {met[1]} at 1 MB. If a peer's time includes starting Python, {whole} are at 1 MB.\n",
        markdown(["Workload", f"{label}, s", "Fastest peer", "1 MB, ms", "Fastest peer"], rows),
    ]
    for program in LIMITS:
        if own := [f"`{n}` {ratio_text(large[n])}" for n in ranked if large[n].rival == program]:
            parts.append(f"With no peer, against `{program}` at {label}: {', '.join(own)}.\n")
    if missing := [f"`{name}`" for name in names if name not in large]:
        parts.append(f"No figure: {', '.join(missing)}.\n")
    return "\n".join(parts)


def run(bench: Bench, plan: Plan, only: Collection[str] = ()) -> str:
    """The small runs show which inputs each workload needs, so no large one is kept too long."""
    cells = {name: cell for name, cell in every_cell().items() if name in only or not only}
    bench = dataclasses.replace(bench, data=bench.work / "inputs")
    bench.data.mkdir()
    plan = dataclasses.replace(plan, slow_rounds=0)
    small_plan = dataclasses.replace(plan, rounds=SMALL_ROUNDS, warm_up=True)
    small: Results = {}
    large: Results = {}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):  # the figures so far are still reported
        small.update(results(Judge(dataclasses.replace(bench, size=SMALL), small_plan), cells))
        peers_first = sorted(small, key=lambda name: small[name].rival in LIMITS)
        for name, result in results(Judge(bench, plan), {n: cells[n] for n in peers_first}):
            large[name] = result
            remove_unneeded(bench, [small[each] for each in small if each not in large])
    return report(bench.size, cells, small, large)
