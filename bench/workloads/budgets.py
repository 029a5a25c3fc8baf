"""The core workloads with little memory, one worker, or many reducers."""

from bench.frame.engines import gnu_sort, mrjob
from bench.frame.model import Workload
from bench.workloads.core import CORE


def limited(name: str, label: str, option: str, megabytes: int = 0, threads: int = 0) -> Workload:
    """The peers get the same limit."""
    work = CORE[name]
    engines = {
        "mrjob": lambda b: mrjob(b, option, *work.job, work.rows.source(b)),
        **work.query.peers(work.rows, megabytes=megabytes, threads=threads),
    }
    if megabytes and work.is_sort:
        engines["sort"] = lambda b: gnu_sort(b, work.rows.source(b), f"{megabytes}M")
    return Workload(f"{label}-{name}", engines, any_order="reducers" in option)


WORKLOADS = [
    *(limited(name, "256M", "--memory=256M", megabytes=256) for name in CORE),
    *(limited(name, "64M", "--memory=64M", megabytes=64) for name in ("wordcount", "sort")),
    *(limited(name, "one-worker", "--workers=1", threads=1) for name in ("wordcount", "sort")),
    *(limited(name, "1000-reducers", "--reducers=1000") for name in ("wordcount", "sort")),
]
