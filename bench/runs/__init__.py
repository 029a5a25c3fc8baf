"""Measurements that are more than one race between engines. Each gives its own Markdown."""

from collections.abc import Callable

from bench.frame.model import Bench
from bench.frame.timing import Plan
from bench.runs import (
    clusters,
    limits,
    many_cores,
    matrix,
    other_queries,
    partitions,
    queries,
    scaling,
    slurm,
    sqoop,
    yarn,
)

RUNS: dict[str, Callable[[Bench, Plan], str]] = {
    "matrix": matrix.run,
    "scaling": scaling.run,
    **many_cores.RUNS,
    "startup": limits.startup,
    "memory": limits.memory,
    "warehouse-start": partitions.run,
    "s3": clusters.s3,
    "hdfs": clusters.hdfs,
    "slurm": slurm.run,
    **sqoop.RUNS,
    "yarn": yarn.run,
    "other-queries": other_queries.run,
    **queries.RUNS,
}
