"""Times mrjob against its peers and prints the figures as Markdown."""

import argparse
import fnmatch
import os
import sys
import tempfile
from pathlib import Path

from bench.frame import report
from bench.frame.chart import chart
from bench.frame.model import ROOT, Bench, BenchError
from bench.frame.timing import Plan, measure
from bench.runs import RUNS, matrix
from bench.workloads import core, discover

SLOW_HELP = "the same for JVM peers and any run over 20 s; 0 leaves those peers out (default: 1)"


def byte_count(text: str) -> int:
    units = {"K": 10**3, "M": 10**6, "G": 10**9}
    unit = units.get(text[-1:].upper())
    return round(float(text[:-1]) * unit) if unit else int(text)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments(workloads: list[str]) -> argparse.Namespace:
    groups = {"core": [workload.name for workload in core.WORKLOADS]}
    known = [*workloads, *RUNS]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help=f"core by default; patterns, or: {' '.join([*groups, *known])}")
    add("--size", type=byte_count, default="1G", help="of each input, such as 200M (default: 1G)")
    add("--seed", type=int, default=1)
    add("--rounds", type=positive, default=3, help="timed runs of each engine (default: 3)")
    add("--slow-rounds", type=int, default=1, help=SLOW_HELP)
    add("--no-warm-up", action="store_true")
    add("--peers", help="such as duckdb,sort,hadoop,spark, or none (default: all)")
    add("--data", type=Path, default=cache / "mrjob-dev" / "data", help="where inputs are kept")
    add("--build", type=Path, default=ROOT / "build", help="a build folder or an installed prefix")
    add("--chart", type=Path, help="also draws the workloads' times into this SVG file")
    add("--prepare", action="store_true", help="only make mrjob's inputs")
    options = parser.parse_args()
    chosen = []
    for pattern in options.names or ["core"]:
        matches = groups.get(pattern) or fnmatch.filter(known, pattern)
        chosen += matches or parser.error(f"no workload matches {pattern}")
    options.names = list(dict.fromkeys(chosen))
    return options


def main() -> None:
    workloads = discover()
    options = parse_arguments(list(workloads))
    peers = options.peers.split(",") if options.peers else None
    plan = Plan(peers, options.rounds, options.slow_rounds, not options.no_warm_up)
    chosen = [workloads[name] for name in options.names if name in workloads]
    options.data.mkdir(parents=True, exist_ok=True)
    data = options.data.resolve()
    with tempfile.TemporaryDirectory(prefix="work-", dir=data) as work:
        bench = Bench(options.build.resolve(), data, Path(work), options.size, options.seed)
        if options.prepare:
            for workload in chosen:
                next(iter(workload.engines.values()))(bench)
            return
        if "matrix" in options.names:  # any other names choose among its workloads
            only = [name for name in options.names if name != "matrix"]
            print(matrix.run(bench, plan, only), flush=True)
            return
        results = {}
        try:
            for workload in chosen:
                results[workload.name] = measure(bench, workload, plan)
        finally:  # a failure or Ctrl-C keeps the figures so far
            if results:
                print(report.comparison(results), flush=True)
        if options.chart and results:
            options.chart.write_text(chart(results))
        for name in options.names:
            if name in RUNS:
                print(RUNS[name](bench, plan))


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
