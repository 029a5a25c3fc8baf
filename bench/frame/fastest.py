"""Finds a workload's fastest peer with as few runs as it can."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from bench.frame.engines import LIMITS, OURS
from bench.frame.model import Bench, BenchError, Command, Workload
from bench.frame.timing import (
    OutOfMemoryError,
    Plan,
    TooSlowError,
    commands_of,
    digest,
    prepare_page_cache,
    time_both_ways,
    time_once,
)

LEAST_LIMIT = 0.2  # seconds; a shorter run is not worth stopping, so all are checked at 1 MB


@dataclass(frozen=True)
class Result:
    seconds: float  # ours
    rival: str
    ratio: float  # infinite if every peer ran out of memory
    ratio_of_processes: float  # with Python's start
    inputs: set[Path]


@dataclass
class Run:
    """A peer's command, whose times serve every workload that has it."""

    command: Command
    times: list[float] = field(default_factory=list)  # none if it did not finish
    whole: float = math.inf  # the first time, with Python's start
    digest: str = ""


@dataclass(frozen=True)
class Judge:
    bench: Bench
    plan: Plan
    runs: dict[str, Run] = field(default_factory=dict)

    def first_run(self, workload: Workload, command: Command, to_beat: float) -> Run:
        key = repr((command, workload.any_order, workload.normalise))
        if key not in self.runs:
            run = Run(command)
            try:
                limit = to_beat if to_beat > LEAST_LIMIT else math.inf
                seconds, run.whole = time_both_ways(self.bench, command, limit=limit)
                run.times.append(seconds)
                run.digest = digest(self.bench, workload)
            except (OutOfMemoryError, TooSlowError):
                pass
            self.runs[key] = run
        return self.runs[key]

    def result(self, workload: Workload) -> Result:
        """Each peer runs once, and is stopped when another has been quicker. Only the fastest has
        more rounds. A plain program runs only if there is no peer."""
        commands = commands_of(self.bench, workload, self.plan)
        inputs = {path for _, asked_for in commands.values() for path in asked_for}
        ours, _ = commands.pop("mrjob")
        others = [name for name in commands if name not in OURS]
        rivals = [name for name in others if name not in LIMITS] or others

        prepare_page_cache(self.bench, inputs)
        if self.plan.warm_up:
            time_once(self.bench, ours)
        seconds = median(time_once(self.bench, ours) for _ in range(self.plan.rounds))
        expected = digest(self.bench, workload)

        fastest, best, to_beat, whole = "", None, math.inf, math.inf
        for name in rivals:
            run = self.first_run(workload, commands[name][0], to_beat)
            if run.times and run.digest != expected:
                raise BenchError(f"{name} and mrjob disagree")
            if run.times and run.times[0] < to_beat:
                fastest, best, to_beat = name, run, run.times[0]
            whole = min(whole, run.whole)
        while best and len(best.times) < self.plan.rounds:
            best.times.append(time_once(self.bench, best.command))
        theirs = median(best.times) if best else math.inf
        return Result(seconds, fastest, theirs / seconds, whole / seconds, inputs)
